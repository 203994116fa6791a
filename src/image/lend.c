/* The caller's buffers, registered with a device for as long as their image lasts. */
#include "image/lend.h"

#include "base/checked.h"
#include "base/sized_struct.h"
#include "base/text.h"
#include "device/cpu/pool.h"
#include "device/staging.h"

#include <inttypes.h>
#include <stdlib.h>

#define PAGE_BYTES 4096
/* Stands for the start of a descriptor while its image is laid out. */
#define UNMAPPED_BASE PAGE_BYTES
#define LARGEST_OFFSET (UINT64_C(1) << 60)

typedef struct lent_image {
    pxl_image image;
    pxl_registration registrations[PXL_MAX_PLANES];
    pxl_mapping mapping;
    char why[512];
} lent_image;

static void unregister_planes(lent_image *self)
{
    for (unsigned i = 0; i < PXL_MAX_PLANES; i++)
        pxl_unregister(self->image.device, &self->registrations[i]);
}

static void end_loan(pxl_image *image)
{
    lent_image *self = (lent_image *)image;
    unregister_planes(self);
    pxl_unmap(&self->mapping);
    pxl_device_close(&image->device);
    free(self);
}

static const lent_image *as_lent(const pxl_image *image)
{
    return image->destroy == end_loan ? (const lent_image *)image : NULL;
}

void pxl_lent_image_sync(const pxl_image *image, bool begins)
{
    if (as_lent(image))
        pxl_mapping_sync(&as_lent(image)->mapping, begins);
}

/* Planes that share or touch a page are registered as one, since drivers pin whole pages. */
static pxl_status register_planes(lent_image *self)
{
    uintptr_t starts[PXL_MAX_PLANES];
    uintptr_t ends[PXL_MAX_PLANES];
    unsigned count = 0;
    for (unsigned i = 0; i < self->image.plane_count; i++) {
        uintptr_t start = (uintptr_t)self->image.planes[i].buffer.host;
        uintptr_t end = start + self->image.planes[i].buffer.size;
        for (unsigned j = count; j-- > 0;) {
            if (start > ends[j] + PAGE_BYTES || starts[j] > end + PAGE_BYTES)
                continue;
            start = pxl_min(start, starts[j]);
            end = pxl_max(end, ends[j]);
            starts[j] = starts[--count];
            ends[j] = ends[count];
        }
        starts[count] = start;
        ends[count++] = end;
    }
    for (unsigned i = 0; i < count; i++)
        PXL_TRY(pxl_register(self->image.device, (void *)starts[i], ends[i] - starts[i],
                             &self->registrations[i]));
    return PXL_OK;
}

static pxl_status choose_path(lent_image *self, pxl_upload_path path)
{
    pxl_device *device = self->image.device;
    pxl_status status = PXL_OK;
    if (path != PXL_UPLOAD_NONE || pxl_device_pool(device)) {
        pxl_append(self->why, sizeof self->why, "it was lent for this path");
    } else if ((status = register_planes(self)) == PXL_OK) {
        path = PXL_UPLOAD_REGISTERED;
        pxl_append(self->why, sizeof self->why, "it is lent, and the driver has registered it");
    } else {
        path = PXL_UPLOAD_STAGED;
        pxl_append(self->why, sizeof self->why, "it could not be registered: %s", pxl_last_error());
        unregister_planes(self);
    }
    for (unsigned i = 0; i < self->image.plane_count; i++)
        self->image.planes[i].buffer.lent_for = path;
    return status == PXL_ERROR_DEVICE_LOST ? status : PXL_OK;
}

static pxl_status read_options(pxl_lend_options *ours, const pxl_lend_options *theirs)
{
    PXL_TRY(pxl_struct_read(ours, sizeof *ours, theirs, "pxl_lend_options"));
    if (ours->path && ours->path != PXL_UPLOAD_STAGED && ours->path != PXL_UPLOAD_PAGEABLE)
        return PXL_FAIL(PXL_ERROR_ARGUMENT, "only the staged and pageable paths can be forced");
    return PXL_OK;
}

static pxl_status begin_loan(pxl_device *device, const pxl_image_desc *desc, lent_image **lent)
{
    pxl_image *wrapped;
    PXL_TRY(pxl_image_import(NULL, desc, &wrapped));
    *lent = calloc(1, sizeof **lent);
    if (*lent) {
        (*lent)->image = *wrapped;
        (*lent)->image.device = pxl_device_retain(device);
        (*lent)->image.destroy = end_loan;
    }
    pxl_image_destroy(&wrapped);
    return *lent ? PXL_OK : PXL_OUT_OF_MEMORY("an image");
}

static pxl_status conclude(lent_image *lent, pxl_status status, pxl_image **image)
{
    if (status == PXL_OK)
        *image = &lent->image;
    else
        end_loan(&lent->image);
    return status;
}

pxl_status pxl_image_lend(pxl_device *device, const pxl_image_desc *desc,
                          const pxl_lend_options *options, pxl_image **image)
{
    PXL_REQUIRE(image);
    *image = NULL;
    PXL_REQUIRE(device);
    PXL_REQUIRE(desc);
    pxl_lend_options given;
    lent_image *lent;
    PXL_TRY(read_options(&given, options));
    PXL_TRY(begin_loan(device, desc, &lent));
    return conclude(lent, choose_path(lent, given.path), image);
}

static pxl_status map_planes(lent_image *self, int descriptor)
{
    pxl_image *image = &self->image;
    uint64_t start = UINT64_MAX;
    uint64_t end = 0;
    for (unsigned i = 0; i < image->plane_count; i++) {
        const pxl_buffer *buffer = &image->planes[i].buffer;
        start = pxl_min(start, (uintptr_t)buffer->host - UNMAPPED_BASE);
        end = pxl_max(end, (uintptr_t)buffer->host - UNMAPPED_BASE + buffer->size);
    }
    char why[256];
    uint8_t *first = pxl_map(descriptor, start, end - start, &self->mapping, why, sizeof why);
    if (!first)
        return PXL_FAIL(PXL_ERROR_ARGUMENT,
                        "cannot map bytes %" PRIu64 " to %" PRIu64 " of descriptor %d: %s", start,
                        end, descriptor, why);
    for (unsigned i = 0; i < image->plane_count; i++) {
        pxl_buffer *buffer = &image->planes[i].buffer;
        buffer->host = first + ((uintptr_t)buffer->host - UNMAPPED_BASE - start);
    }
    return PXL_OK;
}

pxl_status pxl_image_lend_descriptor(pxl_device *device, int descriptor, const pxl_image_desc *desc,
                                     const pxl_lend_options *options, pxl_image **image)
{
    PXL_REQUIRE(image);
    *image = NULL;
    PXL_REQUIRE(device);
    PXL_REQUIRE(desc);
    pxl_lend_options given;
    pxl_image_desc placed;
    PXL_TRY(read_options(&given, options));
    PXL_TRY(pxl_struct_read(&placed, sizeof placed, desc, "pxl_image_desc"));
    placed.struct_size = sizeof placed;
    for (unsigned i = 0; i < PXL_MAX_PLANES; i++) {
        if (placed.planes[i] || placed.pitches[i] < 0 || given.offsets[i] > LARGEST_OFFSET)
            return PXL_FAIL(PXL_ERROR_ARGUMENT,
                            "an image in a descriptor has offsets below 2^60, and no planes or "
                            "negative pitches");
        if (i == 0 || given.offsets[i])
            placed.planes[i] = (void *)(uintptr_t)(UNMAPPED_BASE + given.offsets[i]);
    }
    lent_image *lent;
    PXL_TRY(begin_loan(device, &placed, &lent));
    const pxl_status status = map_planes(lent, descriptor);
    return conclude(lent, status == PXL_OK ? choose_path(lent, given.path) : status, image);
}

static const struct {
    const char *name;
    const char *why;
} paths[] = {
    [PXL_UPLOAD_NONE] = {"none", "the device can read it where it is"},
    [PXL_UPLOAD_PINNED] = {"pinned", "its memory is pinned"},
    [PXL_UPLOAD_REGISTERED] = {"registered", "it is lent"},
    [PXL_UPLOAD_STAGED] = {"staged", "its memory is neither pinned nor lent"},
    [PXL_UPLOAD_PAGEABLE] = {"pageable", "it is too small to gain from staging"},
};

pxl_upload_path pxl_upload_path_of(const pxl_image *image, pxl_device *device, const char **why)
{
    const pxl_upload_path path = image && device && image->memory != PXL_MEMORY_EXTERNAL
                                     ? pxl_path_from(device, image->planes[0].buffer)
                                     : PXL_UPLOAD_NONE;
    if (why)
        *why = path != PXL_UPLOAD_NONE && as_lent(image) ? as_lent(image)->why : paths[path].why;
    return path;
}

const char *pxl_upload_path_name(pxl_upload_path path)
{
    return (size_t)path < PXL_COUNT(paths) ? paths[path].name : NULL;
}
