#include "io/tiff/slot.h"

#include "base/file_region.h"
#include "base/pixel_bytes.h"
#include "io/random_access.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Short enough for a cancellation to be noticed soon. */
#define LONGEST_WRITE ((uint64_t)32 << 20)

typedef struct channel {
    pxl_tiff_slot *slot;
} channel;

struct pxl_tiff_slot {
    atomic_size_t references;
    atomic_bool is_closed;
    int descriptor; /* its own, since its images may outlive the sink */
    char path[PXL_PATH_SIZE];
    pxl_cancel cancel;
    pxl_image_desc shape;
    uint64_t offset;
    uint32_t channel_count;
    channel channels[];
};

static void release_slot(pxl_tiff_slot *slot)
{
    if (atomic_fetch_sub(&slot->references, 1) > 1)
        return;
    close(slot->descriptor);
    free(slot);
}

static void release_channel(void *user)
{
    release_slot(((channel *)user)->slot);
}

static pxl_status move_bytes(const void *user, uint64_t offset, uint8_t *bytes, uint64_t size,
                             bool writes)
{
    const pxl_tiff_slot *slot = user;
    if (!writes) {
        const int error = pxl_read_at(slot->descriptor, bytes, size, offset);
        return error ? PXL_FAIL(PXL_ERROR_IO, "cannot read %s back: %s", slot->path,
                                pxl_system_reason(error))
                     : PXL_OK;
    }
    for (uint64_t done = 0; done < size; done += LONGEST_WRITE) {
        PXL_TRY(pxl_cancel_check(&slot->cancel));
        const int error = pxl_write_at(slot->descriptor, bytes + done,
                                       pxl_min(size - done, LONGEST_WRITE), offset + done);
        if (error)
            return pxl_write_failure(slot->path, error);
    }
    return PXL_OK;
}

static pxl_status move_region(const channel *self, const pxl_region *region,
                              const pxl_image_desc *part, bool writes)
{
    const pxl_tiff_slot *slot = self->slot;
    const pxl_image_desc *shape = &slot->shape;
    const uint64_t pitch = pxl_format_row_bytes(shape->format, 0, shape->width);
    const uint64_t page_bytes = pitch * shape->height;
    const pxl_image_in_file file = {slot->offset + (uint64_t)(self - slot->channels) * page_bytes,
                                    pitch, slot->channel_count * page_bytes, move_bytes, slot};
    return pxl_move_region(&file, region, part, writes);
}

static pxl_status read_region(void *user, const pxl_region *region, const pxl_image_desc *part)
{
    return move_region(user, region, part, false);
}

static pxl_status write_region(void *user, const pxl_region *region, const pxl_image_desc *part)
{
    const channel *self = user;
    if (self->slot->is_closed)
        return PXL_FAIL(PXL_ERROR_ARGUMENT, "that frame of %s has been written, and cannot change",
                        self->slot->path);
    return move_region(self, region, part, true);
}

pxl_status pxl_tiff_slot_create(const pxl_output_file *file, const pxl_image_desc *shape,
                                uint32_t channels, uint64_t offset, pxl_tiff_slot **slot)
{
    const uint64_t end = pxl_add(offset, pxl_multiply(pxl_pixel_bytes(shape), channels));
    if (end > INT64_MAX / 2)
        return pxl_write_failure(file->path, EFBIG);
    if (ftruncate(file->descriptor, (off_t)end) != 0)
        return pxl_write_failure(file->path, errno);
    const int descriptor = fcntl(file->descriptor, F_DUPFD_CLOEXEC, 0);
    if (descriptor < 0)
        return pxl_write_failure(file->path, errno);
    pxl_tiff_slot *made = *slot = calloc(1, sizeof *made + channels * sizeof(channel));
    if (!made) {
        close(descriptor);
        return PXL_OUT_OF_MEMORY("writing TIFF");
    }
    atomic_init(&made->references, 1);
    made->descriptor = descriptor;
    memcpy(made->path, file->path, sizeof made->path);
    made->cancel = file->cancel;
    made->shape = *shape;
    made->offset = offset;
    made->channel_count = channels;
    for (uint32_t i = 0; i < channels; i++)
        made->channels[i].slot = made;
    return PXL_OK;
}

pxl_status pxl_tiff_slot_image(pxl_tiff_slot *slot, uint32_t index, pxl_image **image)
{
    const pxl_external external = {sizeof external, read_region, write_region, release_channel,
                                   &slot->channels[index]};
    PXL_TRY(pxl_image_wrap_external(&slot->shape, &external, image));
    atomic_fetch_add(&slot->references, 1);
    return PXL_OK;
}

void pxl_tiff_slot_close(pxl_tiff_slot **slot)
{
    if (!*slot)
        return;
    (*slot)->is_closed = true;
    release_slot(*slot);
    *slot = NULL;
}
