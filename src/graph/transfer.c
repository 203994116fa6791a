/* Moving tiles between stores and the device.
 *
 * External pixels go in bands through a few pinned chunks, so that the host reads or writes one
 * while another is on the bus, and holds little however large a tile is. */
#include "graph/store.h"

#include "graph/kernels/interface.h"

#define CHUNK_BYTES (4 << 20)
/* A sweep's coordinates have 31 bits. */
#define LONGEST_SHIFTED_ROW (UINT64_C(1) << 32)

extern const pxl_module pxl_tiler_module;

/* A walk over an image in bands of at most a chunk: slices, or else rows, or else parts of one. */
typedef struct bands {
    uint64_t whole[3];
    uint64_t sides[3];
    uint64_t count;
} bands;

static bands bands_of(const pxl_image *image)
{
    bands cut = {.whole = {image->width, image->height, image->depth}, .count = 1};
    uint64_t pixels = CHUNK_BYTES / pxl_format_row_bytes(image->format, 0, 1);
    for (unsigned axis = 0; axis < 3; axis++) {
        cut.sides[axis] = pxl_max(pxl_min(pixels, cut.whole[axis]), 1);
        cut.count *= pxl_divide_up(cut.whole[axis], cut.sides[axis]);
        pixels /= cut.whole[axis];
    }
    return cut;
}

static pxl_image band_of(const bands *cut, const pxl_image *image, uint64_t index)
{
    pxl_region region;
    for (unsigned axis = 0; axis < 3; axis++) {
        const uint64_t count = pxl_divide_up(cut->whole[axis], cut->sides[axis]);
        region.origin[axis] = index % count * cut->sides[axis];
        region.size[axis] = pxl_min(cut->sides[axis], cut->whole[axis] - region.origin[axis]);
        index /= count;
    }
    return pxl_image_part(image, &region);
}

/* The next chunk, once it is free, as an image like `band`. */
static pxl_status take_chunk(pxl_workspace *workspace, const pxl_image *band, pxl_chunk **chunk,
                             pxl_image *image)
{
    *chunk = &workspace->chunks[workspace->next_chunk++ % PXL_CHUNKS];
    PXL_TRY(pxl_event_wait(&(*chunk)->copied));
    PXL_TRY(
        pxl_buffer_reserve(workspace->device, PXL_MEMORY_PINNED, CHUNK_BYTES, &(*chunk)->buffer));
    *image = pxl_image_like_in(band, (*chunk)->buffer);
    return PXL_OK;
}

static pxl_status upload_band(pxl_workspace *workspace, pxl_queue *queue, const pxl_image *to,
                              const pxl_image *from)
{
    pxl_chunk *chunk;
    pxl_image between;
    PXL_TRY(take_chunk(workspace, from, &chunk, &between));
    PXL_TRY(pxl_external_move(from, &between, false));
    PXL_TRY(pxl_queue_copy_image(queue, to, &between));
    return pxl_queue_record(queue, PXL_SLEEPING, &chunk->copied);
}

static pxl_status read_external(pxl_workspace *workspace, pxl_queue *queue, const pxl_image *to,
                                const pxl_image *from)
{
    const bands cut = bands_of(from);
    for (uint64_t i = 0; i < cut.count; i++) {
        const pxl_image to_band = band_of(&cut, to, i);
        const pxl_image from_band = band_of(&cut, from, i);
        if (i > 0)
            PXL_TRY(pxl_workspace_poll(workspace));
        PXL_TRY(workspace->is_cpu ? pxl_external_move(&from_band, &to_band, false)
                                  : upload_band(workspace, queue, &to_band, &from_band));
    }
    return PXL_OK;
}

/* A band on its way to the host. */
typedef struct download {
    pxl_image image;
    pxl_chunk *chunk; /* null on the CPU, where it is there already */
} download;

static pxl_status begin_download(pxl_workspace *workspace, pxl_queue *queue, pxl_image band,
                                 download *begun)
{
    *begun = (download){band, NULL};
    if (workspace->is_cpu)
        return PXL_OK;
    PXL_TRY(take_chunk(workspace, &band, &begun->chunk, &begun->image));
    PXL_TRY(pxl_queue_copy_image(queue, &begun->image, &band));
    return pxl_queue_record(queue, PXL_SLEEPING, &begun->chunk->copied);
}

static pxl_status write_external(pxl_workspace *workspace, pxl_queue *queue, const pxl_image *to,
                                 const pxl_image *from)
{
    const bands cut = bands_of(to);
    download downloads[2];
    PXL_TRY(begin_download(workspace, queue, band_of(&cut, from, 0), &downloads[0]));
    for (uint64_t i = 0; i < cut.count; i++) {
        if (i + 1 < cut.count) {
            PXL_TRY(pxl_workspace_poll(workspace));
            PXL_TRY(begin_download(workspace, queue, band_of(&cut, from, i + 1),
                                   &downloads[(i + 1) % 2]));
        }
        const download *arrived = &downloads[i % 2];
        const pxl_image to_band = band_of(&cut, to, i);
        if (arrived->chunk)
            PXL_TRY(pxl_event_wait(&arrived->chunk->copied));
        PXL_TRY(pxl_external_move(&to_band, &arrived->image, true));
    }
    return PXL_OK;
}

static shifted_rows rows_of(const pxl_queue *queue, const pxl_image *image, unsigned index)
{
    const pxl_plane *plane = &image->planes[index];
    return (shifted_rows){(i64)pxl_plane_offset(plane, 0), plane->pitch, (i64)image->slice_pitch,
                          (i64)(pxl_buffer_address(queue->device, plane->buffer) % 16)};
}

static pxl_status copy_image(pxl_workspace *workspace, pxl_queue *queue, const pxl_image *to,
                             const pxl_image *from)
{
    if (to->memory != PXL_MEMORY_DEVICE || from->memory != PXL_MEMORY_DEVICE ||
        to->planes[0].row_bytes > LONGEST_SHIFTED_ROW || workspace->prefers_rows)
        return pxl_queue_copy_image(queue, to, from);
    for (unsigned i = 0; i < to->plane_count; i++) {
        const pxl_plane *plane = &to->planes[i];
        const pxl_box words = {.to = {(int64_t)pxl_divide_up(plane->row_bytes + 15, 4),
                                      (int64_t)plane->rows, (int64_t)to->depth}};
        uint64_t groups;
        const shift_params params = {pxl_sweep_of(words, &groups), rows_of(queue, from, i),
                                     rows_of(queue, to, i), (i64)plane->row_bytes};
        PXL_TRY(pxl_work_launch(&(pxl_work){.queue = queue}, &pxl_tiler_module, "shift_rows",
                                groups,
                                (pxl_launch){.params = &params,
                                             .params_size = sizeof params,
                                             .buffers = {from->planes[i].buffer, plane->buffer}}));
    }
    return PXL_OK;
}

pxl_status pxl_store_load(pxl_workspace *workspace, pxl_queue *queue, const pxl_store *store,
                          const pxl_tile *tile)
{
    pxl_tile part;
    pxl_tile_part(&part, &store->whole, tile->box);
    for (unsigned i = 0; i < tile->count; i++)
        PXL_TRY(store->place == PXL_PLACE_EXTERNAL
                    ? read_external(workspace, queue, &tile->images[i], &part.images[i])
                    : copy_image(workspace, queue, &tile->images[i], &part.images[i]));
    return PXL_OK;
}

pxl_status pxl_store_save(pxl_workspace *workspace, pxl_queue *queue, const pxl_store *store,
                          const pxl_tile *tile)
{
    pxl_tile part;
    pxl_tile_part(&part, &store->whole, tile->box);
    for (unsigned i = 0; i < tile->count; i++)
        PXL_TRY(store->place == PXL_PLACE_EXTERNAL
                    ? write_external(workspace, queue, &part.images[i], &tile->images[i])
                    : copy_image(workspace, queue, &part.images[i], &tile->images[i]));
    return store->is_read_back ? pxl_queue_finish(queue) : PXL_OK;
}
