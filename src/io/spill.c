#include "io/spill.h"

#include "base/file_region.h"
#include "io/frame.h"
#include "io/random_access.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MOST_IN_MEMORY ((size_t)8 << 20)

typedef struct spilt_image {
    int descriptor;
    pxl_image_desc shape;
} spilt_image;

static pxl_status check(int error)
{
    return error ? PXL_FAIL(PXL_ERROR_IO, PXL_TEMPORARY_FAULT(error)) : PXL_OK;
}

static pxl_status move(const void *user, uint64_t offset, uint8_t *bytes, uint64_t size,
                       bool writes)
{
    const int descriptor = *(const int *)user;
    return check(writes ? pxl_write_at(descriptor, bytes, size, offset)
                        : pxl_read_at(descriptor, bytes, size, offset));
}

static pxl_status append_to_memory(pxl_spill *spill, const void *bytes, size_t size)
{
    if (spill->size + size > spill->capacity) {
        const size_t capacity = pxl_min(2 * (spill->size + size), MOST_IN_MEMORY);
        uint8_t *grown = realloc(spill->memory, capacity);
        if (!grown)
            return PXL_OUT_OF_MEMORY("a table");
        spill->memory = grown;
        spill->capacity = capacity;
    }
    memcpy(spill->memory + spill->size, bytes, size);
    spill->size += size;
    return PXL_OK;
}

pxl_status pxl_spill_append(pxl_spill *spill, const void *bytes, size_t size)
{
    const size_t fitting = pxl_min(size, MOST_IN_MEMORY - pxl_min(spill->size, MOST_IN_MEMORY));
    if (fitting > 0)
        PXL_TRY(append_to_memory(spill, bytes, fitting));
    if (fitting == size)
        return PXL_OK;
    if (!spill->has_file)
        PXL_TRY(check(pxl_open_temporary(&spill->descriptor)));
    spill->has_file = true;
    PXL_TRY(move(&spill->descriptor, spill->size - MOST_IN_MEMORY, (uint8_t *)bytes + fitting,
                 size - fitting, true));
    spill->size += size - fitting;
    return PXL_OK;
}

pxl_status pxl_spill_read(const pxl_spill *spill, uint64_t offset, void *bytes, size_t size)
{
    const size_t held = pxl_min(size, MOST_IN_MEMORY - pxl_min(offset, MOST_IN_MEMORY));
    if (held > 0)
        memcpy(bytes, spill->memory + offset, held);
    return move(&spill->descriptor, offset + held - MOST_IN_MEMORY, (uint8_t *)bytes + held,
                size - held, false);
}

void pxl_spill_clear(pxl_spill *spill)
{
    if (spill->has_file)
        close(spill->descriptor);
    free(spill->memory);
    *spill = (pxl_spill){0};
}

static pxl_status move_region(const spilt_image *self, const pxl_region *region,
                              const pxl_image_desc *part, bool writes)
{
    const uint64_t pitch = pxl_format_row_bytes(part->format, 0, self->shape.width);
    const pxl_image_in_file file = {0, pitch, pitch * self->shape.height, move, &self->descriptor};
    return pxl_move_region(&file, region, part, writes);
}

static pxl_status read_region(void *user, const pxl_region *region, const pxl_image_desc *part)
{
    return move_region(user, region, part, false);
}

static pxl_status write_region(void *user, const pxl_region *region, const pxl_image_desc *part)
{
    return move_region(user, region, part, true);
}

static void release_image(void *user)
{
    spilt_image *self = user;
    if (self->descriptor >= 0)
        close(self->descriptor);
    free(self);
}

pxl_status pxl_spill_image(const pxl_image_desc *shape, pxl_image **image)
{
    spilt_image *self = malloc(sizeof *self);
    if (!self)
        return PXL_OUT_OF_MEMORY("an image");
    *self = (spilt_image){-1, *shape};
    const pxl_external external = {sizeof external, read_region, write_region, release_image, self};
    pxl_status status = check(pxl_open_temporary(&self->descriptor));
    if (status == PXL_OK)
        status = pxl_image_wrap_external(shape, &external, image);
    if (status != PXL_OK)
        release_image(self);
    return status;
}
