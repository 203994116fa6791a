#include "graph/store.h"

#include "base/file_region.h"

#define VECTOR_BYTES 16

static bool is_aligned(const pxl_image *image)
{
    uint64_t bits = image->depth > 1 ? image->slice_pitch : 0;
    for (unsigned i = 0; i < image->plane_count; i++) {
        const pxl_plane *plane = &image->planes[i];
        bits |= pxl_buffer_address(image->device, plane->buffer) | pxl_magnitude(plane->pitch);
    }
    return bits % VECTOR_BYTES == 0;
}

/* Kernels reach past the end of a row. Beyond a caller's row, or a view's, may lie other pixels. */
static bool claim_padding(pxl_image *image)
{
    if (image->width % TILE_STEP == 0)
        return true;
    pxl_plane *plane = &image->planes[0];
    const uint64_t row_bytes =
        pxl_format_row_bytes(image->format, 0, pxl_round_up(image->width, TILE_STEP));
    const uint64_t slice_bytes = (uint64_t)plane->pitch * plane->rows;
    if (image->allocation.size == 0 || image->plane_count > 1 ||
        plane->pitch < (int64_t)row_bytes || image->slice_pitch < slice_bytes)
        return false;
    plane->buffer.size += row_bytes - plane->row_bytes;
    return true;
}

/* To the CPU's kernels, all that the host can reach is device memory. */
static void adopt_host_memory(pxl_device *cpu, pxl_image *image)
{
    image->device = cpu;
    image->memory = PXL_MEMORY_DEVICE;
    for (unsigned i = 0; i < image->plane_count; i++) {
        const pxl_buffer host = image->planes[i].buffer;
        image->planes[i].buffer = (pxl_buffer){
            .handle = host.host, .size = host.size, .host = host.host, .memory = PXL_MEMORY_DEVICE};
    }
}

pxl_status pxl_store_wrap(pxl_workspace *workspace, const pxl_image *image, pxl_store *store)
{
    store->shape = pxl_shape_of_image(image);
    store->place = PXL_PLACE_EXTERNAL;
    store->memory = (pxl_buffer){0};
    store->file = NULL;
    store->is_read_back = false;
    store->whole.box = pxl_whole_box(&store->shape);
    store->whole.count = 1;
    pxl_image *own = &store->whole.images[0];
    *own = *image;
    if (image->memory == PXL_MEMORY_EXTERNAL)
        return PXL_OK;
    PXL_TRY(pxl_image_check_reach(image, workspace->device));
    PXL_TRY(pxl_queue_await_image(&workspace->queues[0], image));
    own->has_stream = false;
    own->ready = NULL;
    if (workspace->is_cpu)
        adopt_host_memory(workspace->device, own);
    if (own->planes[0].buffer.host && !workspace->is_cpu)
        store->place = PXL_PLACE_HOST;
    else
        store->place = is_aligned(own) && claim_padding(own) ? PXL_PLACE_USABLE : PXL_PLACE_DEVICE;
    return PXL_OK;
}

pxl_status pxl_store_create_on_device(pxl_workspace *workspace, const pxl_shape *shape,
                                      pxl_store *store)
{
    const pxl_box box = pxl_whole_box(shape);
    *store = (pxl_store){.shape = *shape, .place = PXL_PLACE_USABLE};
    PXL_TRY(pxl_workspace_take(workspace, pxl_tile_bytes(shape, box), &store->memory));
    pxl_tile_place(&store->whole, shape, box, store->memory, NULL);
    return PXL_OK;
}

static pxl_status move_bytes(const void *user, uint64_t offset, uint8_t *bytes, uint64_t size,
                             bool writes)
{
    const pxl_store *store = user;
    char why[512];
    if (pxl_temporary_file_move(store->file, offset, bytes, size, writes, why, sizeof why))
        return PXL_OK;
    return PXL_FAIL(PXL_ERROR_IO,
                    "cannot %s a temporary file %s; set TMPDIR to a folder with more room, or "
                    "raise the memory limit",
                    writes ? "write" : "read", why);
}

/* A file holds each channel as further slices, with no padding. */
static pxl_status move_in_file(const pxl_store *store, const pxl_region *region,
                               const pxl_image_desc *part, bool writes)
{
    const pxl_image *whole = &store->whole.images[0];
    const uint64_t pitch = whole->planes[0].row_bytes;
    const pxl_image_in_file file = {0, pitch, pitch * whole->height, move_bytes, store};
    return pxl_move_region(&file, region, part, writes);
}

static pxl_status read_file(void *store, const pxl_region *region, const pxl_image_desc *part)
{
    return move_in_file(store, region, part, false);
}

static pxl_status write_file(void *store, const pxl_region *region, const pxl_image_desc *part)
{
    return move_in_file(store, region, part, true);
}

pxl_status pxl_store_create_in_file(const pxl_shape *shape, pxl_store *store)
{
    *store = (pxl_store){.shape = *shape, .place = PXL_PLACE_EXTERNAL};
    const pxl_format format = pxl_tile_format(shape);
    if (pxl_format_describe(format)->model == PXL_MODEL_YUV ||
        pxl_format_describe(format)->plane_count > 1)
        return PXL_FAIL(PXL_ERROR_UNSUPPORTED, "%s cannot wait in a file between two passes",
                        pxl_format_describe(format)->name);
    char why[512];
    store->file = pxl_temporary_file_create(why, sizeof why);
    if (!store->file)
        return PXL_FAIL(PXL_ERROR_IO,
                        "cannot make a temporary file %s; set TMPDIR to another folder, or raise "
                        "the memory limit",
                        why);
    pxl_tile_place(&store->whole, shape, pxl_whole_box(shape), (pxl_buffer){0}, NULL);
    for (unsigned i = 0; i < store->whole.count; i++) {
        pxl_image *image = &store->whole.images[i];
        image->memory = PXL_MEMORY_EXTERNAL;
        image->external = (pxl_external){.read = read_file, .write = write_file, .user = store};
        image->external_origin[2] = i * image->depth;
    }
    return PXL_OK;
}

void pxl_store_release(pxl_workspace *workspace, pxl_store *store)
{
    pxl_workspace_give_back(workspace, &store->memory);
    pxl_temporary_file_close(store->file);
    store->file = NULL;
}
