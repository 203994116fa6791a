#include "io/orientation.h"

#include "base/checked.h"
#include "base/error.h"

/* Transposing in tiles keeps both images in the cache. */
#define TILE 64

static const pxl_exif_turn turns[9] = {
    [2] = {false, true, false}, [3] = {false, true, true}, [4] = {false, false, true},
    [5] = {true, false, false}, [6] = {true, false, true}, [7] = {true, true, true},
    [8] = {true, true, false},
};

pxl_exif_turn pxl_turn_of_orientation(unsigned orientation)
{
    return turns[orientation];
}

void pxl_copy_turned(const pxl_image_desc *to, const pxl_image_desc *from, pxl_exif_turn turn)
{
    const int64_t size = (int64_t)pxl_format_row_bytes(from->format, 0, 1);
    const uint8_t *corner = pxl_row(from, 0, turn.flip_y ? from->height - 1 : 0) +
                            (turn.flip_x ? (int64_t)from->width - 1 : 0) * size;
    const int64_t along = turn.flip_x ? -size : size;
    const int64_t down = turn.flip_y ? -from->pitches[0] : from->pitches[0];
    const int64_t step_x = turn.transpose ? down : along;
    const int64_t step_y = turn.transpose ? along : down;

    for (int64_t left = 0; left < (int64_t)to->width; left += TILE) {
        const int64_t right = (int64_t)pxl_min(left + TILE, to->width);
        for (int64_t y = 0; y < (int64_t)to->height; y++) {
            uint8_t *row = pxl_row(to, 0, y);
            for (int64_t x = left; x < right; x++)
                for (int64_t byte = 0; byte < size; byte++)
                    row[x * size + byte] = corner[y * step_y + x * step_x + byte];
        }
    }
}

pxl_status pxl_turn_upright(pxl_frame **frame)
{
    pxl_frame *stored = *frame;
    const unsigned orientation = pxl_metadata_take_orientation(&stored->facts.metadata);
    if (orientation == 1)
        return PXL_OK;
    pxl_image_desc request = stored->request;
    request.memory = PXL_MEMORY_HOST;
    if (turns[orientation].transpose) {
        request.width = stored->request.height;
        request.height = stored->request.width;
    }
    PXL_TRY(pxl_frame_pool_take(stored->pool, NULL, &request, frame));
    pxl_copy_turned(&(*frame)->layout, &stored->layout, turns[orientation]);
    (*frame)->facts = stored->facts;
    stored->facts.metadata = (pxl_photo_metadata){0};
    pxl_frame_release(&stored);
    return PXL_OK;
}
