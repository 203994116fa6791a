#include "io/plain_rows.h"

#include "base/platform.h"
#include "io/frame.h"

#include <math.h>
#include <string.h>

#define INLINE static inline __attribute__((always_inline))
#define EXPONENT_BITS 0x7f800000

typedef struct row {
    const uint8_t *from;
    size_t count;
    pxl_sample_type type;
    /* For stretching. */
    uint8_t *to;
    bool gives_words;
    pxl_interval shown;
} row;

/* clang-format off */
#define CALL_FOR_TYPE(type, function, ...)                                        \
    do {                                                                          \
        if ((type) == PXL_SAMPLE_U8) function(__VA_ARGS__, PXL_SAMPLE_U8);        \
        else if ((type) == PXL_SAMPLE_U16) function(__VA_ARGS__, PXL_SAMPLE_U16); \
        else if ((type) == PXL_SAMPLE_I16) function(__VA_ARGS__, PXL_SAMPLE_I16); \
        else if ((type) == PXL_SAMPLE_U32) function(__VA_ARGS__, PXL_SAMPLE_U32); \
        else if ((type) == PXL_SAMPLE_I32) function(__VA_ARGS__, PXL_SAMPLE_I32); \
        else function(__VA_ARGS__, PXL_SAMPLE_F32);                               \
    } while (0)
/* clang-format on */

bool pxl_has_plain_rows(const pxl_image_desc *layout)
{
    const pxl_format_info *format = pxl_format_describe(layout->format);
    return layout->range == PXL_RANGE_FULL && !format->has_alpha &&
           layout->format == pxl_format_of(format->component_count, format->sample_type);
}

static row row_of(const pxl_image_desc *layout, uint64_t y)
{
    const pxl_format_info *format = pxl_format_describe(layout->format);
    return (row){pxl_row(layout, 0, y), layout->width * format->component_count,
                 .type = format->sample_type};
}

/* A sample's bits, widened by its sign. Rows need not be aligned. */
INLINE int32_t bits_at(const uint8_t *samples, size_t i, pxl_sample_type type)
{
    if (type == PXL_SAMPLE_U8)
        return samples[i];
    if (type <= PXL_SAMPLE_I16) {
        uint16_t half;
        memcpy(&half, samples + i * sizeof half, sizeof half);
        return type == PXL_SAMPLE_I16 ? (int16_t)half : half;
    }
    int32_t word;
    memcpy(&word, samples + i * sizeof word, sizeof word);
    return word;
}

INLINE double value_of(int32_t bits, pxl_sample_type type)
{
    float real;
    memcpy(&real, &bits, sizeof real);
    if (type == PXL_SAMPLE_U32)
        return (double)(bits ^ INT32_MIN) - INT32_MIN;
    return type == PXL_SAMPLE_F32 ? (double)real : (double)bits;
}

INLINE void stretch_to(const row *own, bool gives_words, pxl_sample_type type)
{
    const uint8_t *restrict from = own->from;
    uint8_t *restrict to = own->to;
    const size_t count = own->count;
    const double low = own->shown.low;
    const double reciprocal = 1 / (own->shown.high - low);
    const double most = gives_words ? UINT16_MAX : UINT8_MAX;
    for (size_t i = 0; i < count; i++) {
        const double value = (value_of(bits_at(from, i, type), type) - low) * reciprocal;
        const double raised = value * most + PXL_ROUNDING_HALF;
        const double above = raised > 0 ? raised : 0;
        const uint16_t sample = (uint16_t)(int32_t)(above < most ? above : most);
        if (gives_words)
            memcpy(to + i * sizeof sample, &sample, sizeof sample);
        else
            to[i] = (uint8_t)sample;
    }
}

INLINE void stretch(const row *own)
{
    if (own->gives_words)
        CALL_FOR_TYPE(own->type, stretch_to, own, true);
    else
        CALL_FOR_TYPE(own->type, stretch_to, own, false);
}

static PXL_TARGET_AVX2 void stretch_with_avx2(const row *own)
{
    stretch(own);
}

void pxl_stretch_row(const pxl_image_desc *from, uint64_t y, pxl_interval shown,
                     const pxl_image_desc *to)
{
    row own = row_of(from, y);
    own.to = pxl_row(to, 0, y);
    own.gives_words = row_of(to, y).type == PXL_SAMPLE_U16;
    own.shown = shown;
    if (pxl_has_avx2())
        stretch_with_avx2(&own);
    else
        stretch(&own);
}

/* Signed numbers in the order of the samples, and the same way back. */
INLINE int32_t key_of(int32_t bits, pxl_sample_type type)
{
    if (type == PXL_SAMPLE_F32)
        return bits < 0 ? bits ^ INT32_MAX : bits;
    return type == PXL_SAMPLE_U32 ? bits ^ INT32_MIN : bits;
}

INLINE void widen_by(const row *own, pxl_interval *extremes, pxl_sample_type type)
{
    int32_t least = INT32_MAX;
    int32_t most = INT32_MIN;
    for (size_t i = 0; i < own->count; i++) {
        const int32_t bits = bits_at(own->from, i, type);
        const int32_t unless = -(type == PXL_SAMPLE_F32 && (bits & EXPONENT_BITS) == EXPONENT_BITS);
        const int32_t key = key_of(bits, type) & ~unless;
        const int32_t low = key | (INT32_MAX & unless);
        const int32_t high = key | (INT32_MIN & unless);
        least = low < least ? low : least;
        most = high > most ? high : most;
    }
    if (least > most)
        return;
    extremes->low = fmin(extremes->low, value_of(key_of(least, type), type));
    extremes->high = fmax(extremes->high, value_of(key_of(most, type), type));
}

static PXL_TARGET_AVX2 void widen_with_avx2(const row *own, pxl_interval *extremes)
{
    CALL_FOR_TYPE(own->type, widen_by, own, extremes);
}

void pxl_widen_by_row(const pxl_image_desc *layout, uint64_t y, pxl_interval *extremes)
{
    const row own = row_of(layout, y);
    if (pxl_has_avx2())
        widen_with_avx2(&own, extremes);
    else
        CALL_FOR_TYPE(own.type, widen_by, &own, extremes);
}
