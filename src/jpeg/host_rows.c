#include "jpeg/host_rows.h"

#include "base/checked.h"

#include <string.h>

#define INLINED static inline __attribute__((always_inline))

/* In scratch, each `stride` bytes long: the rows of all three components; the two rows of Cb and of
 * Cr that are being downsampled; then, in 16 bits, the three input components of one row. */
enum {
    FULL_CHROMA_ROWS = 3 * PXL_JPEG_MOST_MCU_ROWS,
    INPUT_ROWS = FULL_CHROMA_ROWS + 4,
    SCRATCH_ROWS = INPUT_ROWS + 6,
};

static size_t stride_of(const pxl_jpeg_frame *frame)
{
    return pxl_round_up(frame->image.width, 64) + 64;
}

size_t pxl_jpeg_rows_scratch_bytes(const pxl_jpeg_frame *frame)
{
    return SCRATCH_ROWS * stride_of(frame);
}

static uint8_t *row_of(const pxl_jpeg_frame *frame, unsigned component, size_t row)
{
    const pxl_component *where = &frame->format->components[component];
    const pxl_plane *plane = &frame->image.planes[where->plane];
    return plane->buffer.host + pxl_plane_offset(plane, pxl_min(row, plane->rows - 1)) +
           where->offset;
}

static void pad(uint8_t *row, size_t count, size_t padded)
{
    memset(row + count, row[count - 1], padded - count);
}

static void point_at_planes(const pxl_jpeg_frame *frame, uint32_t mcu_row, uint8_t *scratch,
                            pxl_jpeg_rows *rows)
{
    for (size_t component = 0; component < (frame->has_chroma ? 3 : 1); component++) {
        const size_t width = frame->image.planes[component].row_bytes;
        const size_t height = component ? 8 : 8U << frame->shift_y;
        for (size_t y = 0; y < height; y++) {
            uint8_t *row = row_of(frame, component, mcu_row * height + y);
            if (width % 8 != 0) {
                uint8_t *copy =
                    scratch + (component * PXL_JPEG_MOST_MCU_ROWS + y) * stride_of(frame);
                row = memcpy(copy, row, width);
                pad(row, width, pxl_round_up(width, 8));
            }
            rows->of[component][y] = row;
        }
    }
}

INLINED void unpack_bytes(uint16_t *restrict to, const uint8_t *restrict from, size_t count,
                          size_t step)
{
    for (size_t i = 0; i < count; i++)
        to[i] = from[i * step];
}

INLINED void unpack_words(uint16_t *restrict to, const uint8_t *restrict from, size_t count,
                          size_t step, const pxl_format_info *format)
{
    const unsigned shift = format->bit_shift;
    const unsigned most = (1U << format->bits) - 1;
    for (size_t i = 0; i < count; i++) {
        const unsigned sample = (unsigned)(from[i * step] | from[i * step + 1] << 8) >> shift;
        to[i] = (uint16_t)(sample < most ? sample : most);
    }
}

/* Each step is spelt out, since a loop vectorises only when it is a constant. */
INLINED void unpack(uint16_t *to, const pxl_jpeg_frame *frame, unsigned component, size_t y)
{
    const pxl_format_info *format = frame->format;
    const pxl_component *where = &format->components[component];
    const uint8_t *from = row_of(frame, component, y >> where->shift_y);
    const size_t count = pxl_divide_up(frame->image.width, 1U << where->shift_x);
    if (format->sample_bytes == 2 && where->step == 2)
        unpack_words(to, from, count, 2, format);
    else if (format->sample_bytes == 2)
        unpack_words(to, from, count, 4, format);
    else if (where->step == 1)
        unpack_bytes(to, from, count, 1);
    else if (where->step == 2)
        unpack_bytes(to, from, count, 2);
    else if (where->step == 3)
        unpack_bytes(to, from, count, 3);
    else
        unpack_bytes(to, from, count, 4);
}

INLINED uint8_t to_byte(int32_t sum)
{
    const int32_t whole = sum >> 16;
    return (uint8_t)(whole < 0 ? 0 : whole > 255 ? 255 : whole);
}

/* `repeat` outputs share each sample of the second and third inputs. */
INLINED void combine(uint8_t *restrict to, const uint16_t *restrict inputs, size_t stride,
                     const i32 *weights, size_t count, size_t repeat)
{
    const int32_t w0 = weights[0];
    const int32_t w1 = weights[1];
    const int32_t w2 = weights[2];
    const int32_t w3 = weights[3];
    for (size_t i = 0; i < count; i++) {
        const int32_t shared = w1 * inputs[stride + i] + w2 * inputs[2 * stride + i] + w3;
        for (size_t j = 0; j < repeat; j++)
            to[i * repeat + j] = to_byte(w0 * inputs[i * repeat + j] + shared);
    }
}

/* Converts one row of the image, leaving chroma at the input's width. */
INLINED void convert_row(const pxl_jpeg_frame *frame, size_t y, uint16_t *inputs, uint8_t *luma,
                         uint8_t *cb, uint8_t *cr)
{
    const size_t stride = stride_of(frame);
    const size_t width = frame->image.width;
    const size_t padded = pxl_round_up(width, 16);
    const bool is_half = frame->format->components[1].shift_x;
    const size_t chroma_width = is_half ? (width + 1) / 2 : width;
    const jpeg_color *color = pxl_jpeg_color(&frame->image);
    for (unsigned i = 0; i < pxl_min(frame->format->component_count, 3); i++)
        unpack(inputs + i * stride, frame, i, y);
    if (is_half)
        combine(luma, inputs, stride, color->weights[0], chroma_width, 2);
    else
        combine(luma, inputs, stride, color->weights[0], width, 1);
    pad(luma, width, padded);
    for (unsigned i = 1; i < 3 && cb; i++) {
        combine(i == 1 ? cb : cr, inputs, stride, color->weights[i], chroma_width, 1);
        pad(i == 1 ? cb : cr, chroma_width, padded);
    }
}

/* `top` and `bottom` are the same row unless the height is being halved. */
INLINED void resample(uint8_t *restrict to, const uint8_t *top, const uint8_t *bottom,
                      const pxl_jpeg_frame *frame)
{
    const size_t count = (size_t)frame->mcus_per_row * 8;
    const unsigned from_shift = frame->format->components[1].shift_x;
    /* Summing one row twice, 0 and 2 are the biases 0 and 1 of halving in width alone. */
    const unsigned even_bias = frame->shift_y;
    if (from_shift < frame->shift_x)
        for (size_t x = 0; x < count; x++)
            to[x] = (uint8_t)((top[2 * x] + top[2 * x + 1] + bottom[2 * x] + bottom[2 * x + 1] +
                               (x % 2 ? 2 : even_bias)) >>
                              2);
    else if (from_shift == frame->shift_x)
        for (size_t x = 0; x < count; x++)
            to[x] = (uint8_t)((top[x] + bottom[x] + 1) >> 1);
    else
        for (size_t x = 0; x < count / 2; x++)
            to[2 * x] = to[2 * x + 1] = top[x];
}

INLINED void convert_rows(const pxl_jpeg_frame *frame, uint32_t mcu_row, uint8_t *scratch,
                          pxl_jpeg_rows *rows)
{
    const size_t stride = stride_of(frame);
    const size_t down = 1U << frame->shift_y;
    const size_t top = (size_t)mcu_row * 8 * down;
    const size_t last = frame->image.height - 1;
    uint8_t *chroma = scratch + FULL_CHROMA_ROWS * stride;
    uint16_t *inputs = (uint16_t *)(scratch + INPUT_ROWS * stride);
    /* Grey input fills only the first. */
    memset(inputs, 0, 3 * stride * sizeof *inputs);
    /* Both rows of a pair have the same chroma when the input's height is already halved. */
    const size_t chroma_rows =
        frame->has_chroma ? (frame->format->components[1].shift_y ? 1 : down) : 0;
    for (size_t y = 0; y < 8; y++) {
        const bool is_past_end = top + y * down > last;
        for (size_t i = 0; i < down; i++) {
            uint8_t **luma = &rows->of[0][y * down + i];
            *luma = is_past_end ? luma[-1] : scratch + (y * down + i) * stride;
            if (!is_past_end)
                convert_row(frame, pxl_min(top + y * down + i, last), inputs, *luma,
                            i < chroma_rows ? chroma + i * stride : NULL,
                            chroma + (2 + i) * stride);
        }
        for (size_t component = 1; component < 3 && frame->has_chroma; component++) {
            const uint8_t *full = chroma + 2 * (component - 1) * stride;
            uint8_t **row = &rows->of[component][y];
            *row =
                is_past_end ? row[-1] : scratch + (component * PXL_JPEG_MOST_MCU_ROWS + y) * stride;
            if (!is_past_end)
                resample(*row, full, full + (chroma_rows - 1) * stride, frame);
        }
    }
}

static PXL_TARGET_AVX2 void convert_rows_avx2(const pxl_jpeg_frame *frame, uint32_t mcu_row,
                                              uint8_t *scratch, pxl_jpeg_rows *rows)
{
    convert_rows(frame, mcu_row, scratch, rows);
}

void pxl_jpeg_make_rows(const pxl_jpeg_frame *frame, uint32_t mcu_row, uint8_t *scratch,
                        pxl_jpeg_rows *rows)
{
    if (pxl_jpeg_is_ready(frame))
        point_at_planes(frame, mcu_row, scratch, rows);
    else if (pxl_has_avx2())
        convert_rows_avx2(frame, mcu_row, scratch, rows);
    else
        convert_rows(frame, mcu_row, scratch, rows);
}
