#include "io/tiff/samples.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

/* So that each caller's constant size makes a loop of its own. */
#define SPECIALISED static inline __attribute__((always_inline))

SPECIALISED uint64_t load(const uint8_t *bytes, size_t size, bool is_swapped)
{
    if (size == 2) {
        uint16_t word;
        memcpy(&word, bytes, sizeof word);
        return is_swapped ? __builtin_bswap16(word) : word;
    }
    uint64_t value = 0;
    memcpy(&value, bytes, size);
    return !is_swapped || size == 1 ? value
           : size == 4              ? __builtin_bswap32((uint32_t)value)
                                    : __builtin_bswap64(value);
}

SPECIALISED uint64_t load_nth(const pxl_sample_run *run, uint64_t i, size_t size)
{
    return load(run->from + (run->first + i * run->from_step) * size, size, run->is_swapped);
}

SPECIALISED void store_nth(const pxl_sample_run *run, uint64_t i, size_t size, uint32_t value)
{
    memcpy(run->to + i * run->to_step * size, &value, size);
}

SPECIALISED void copy_samples(pxl_sample_run run, size_t size)
{
    const uint8_t *from = run.from + run.first * size;
    if (run.from_step != 1 || run.to_step != 1) {
        for (uint64_t i = 0; i < run.count; i++)
            store_nth(&run, i, size, (uint32_t)load_nth(&run, i, size));
        return;
    }
    if (from != run.to)
        memcpy(run.to, from, run.count * size);
    for (uint64_t i = 0; size > 1 && run.is_swapped && i < run.count; i++) {
        const uint32_t value = (uint32_t)load(run.to + i * size, size, true);
        memcpy(run.to + i * size, &value, size);
    }
}

/* Samples that are not whole bytes begin at the top bit, in either byte order. */
static inline uint32_t load_packed(const pxl_sample_run *run, uint64_t i, unsigned bits)
{
    const uint64_t start = (run->first + i * run->from_step) * bits;
    const uint64_t end = start + bits;
    uint32_t window = 0;
    for (uint64_t byte = start / 8; byte * 8 < end; byte++)
        window = window << 8 | run->from[byte];
    return window >> (7 - (end - 1) % 8) & ((1U << bits) - 1);
}

SPECIALISED void unpack(pxl_sample_run run, unsigned bits, size_t size)
{
    for (uint64_t i = 0; i < run.count; i++)
        store_nth(&run, i, size, load_packed(&run, i, bits));
}

static uint32_t bits_of(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static uint32_t widen_half(uint32_t half)
{
    const uint32_t exponent = half >> 10 & 31;
    const uint32_t fraction = half & 1023;
    const uint32_t magnitude = exponent == 0
                                   ? bits_of((float)fraction * 0x1p-24F)
                                   : (exponent == 31 ? 255 : exponent + 112) << 23 | fraction << 13;
    return (half & 0x8000) << 16 | magnitude;
}

static pxl_status narrow_doubles(pxl_sample_run run)
{
    for (uint64_t i = 0; i < run.count; i++) {
        const uint64_t bits = load_nth(&run, i, 8);
        double value;
        memcpy(&value, &bits, sizeof value);
        if (isinf((float)value) && !isinf(value))
            return PXL_FAIL(PXL_ERROR_UNSUPPORTED,
                            "it has an f64 sample too large for f32, as which they are read; "
                            "rescale it first");
        store_nth(&run, i, 4, bits_of((float)value));
    }
    return PXL_OK;
}

static pxl_status narrow_integers(pxl_sample_run run, bool is_signed)
{
    for (uint64_t i = 0; i < run.count; i++) {
        const uint64_t value = load_nth(&run, i, 8);
        const bool is_negative = is_signed && value > INT64_MAX;
        if (value + (is_signed ? UINT64_C(1) << 31 : 0) > UINT32_MAX)
            return PXL_FAIL(PXL_ERROR_UNSUPPORTED,
                            "its %c64 sample %s%" PRIu64 " does not fit %c32, as which they are "
                            "read; rescale or renumber it first",
                            "ui"[is_signed], is_negative ? "-" : "",
                            is_negative ? 0 - value : value, "ui"[is_signed]);
        store_nth(&run, i, 4, (uint32_t)value);
    }
    return PXL_OK;
}

static unsigned bytes_of_type(const pxl_tiff_form *form)
{
    return form->type == PXL_SAMPLE_U8 ? 1 : form->type <= PXL_SAMPLE_I16 ? 2 : 4;
}

bool pxl_tiff_is_native(const pxl_tiff_form *form)
{
    return form->color != PXL_TIFF_PALETTE && form->bits == 8 * bytes_of_type(form);
}

static void widen(const pxl_tiff_form *form, pxl_sample_run run)
{
    if (form->sample_format == SAMPLEFORMAT_IEEEFP)
        for (uint64_t i = 0; i < run.count; i++)
            store_nth(&run, i, 4, widen_half((uint32_t)load_nth(&run, i, 2)));
    else if (form->sample_format == SAMPLEFORMAT_INT)
        for (uint64_t i = 0; i < run.count; i++)
            store_nth(&run, i, 2, ((uint32_t)load_nth(&run, i, 1) ^ 0x80) - 0x80);
    else if (form->bits < 8)
        unpack(run, form->bits, 1);
    else
        unpack(run, form->bits, 2);
}

pxl_status pxl_tiff_convert(const pxl_tiff_form *form, const pxl_sample_run *run)
{
    if (form->bits == 64)
        return form->type == PXL_SAMPLE_F32 ? narrow_doubles(*run)
                                            : narrow_integers(*run, form->type == PXL_SAMPLE_I32);
    if (!pxl_tiff_is_native(form))
        widen(form, *run);
    else if (form->bits == 8)
        copy_samples(*run, 1);
    else if (form->bits == 16)
        copy_samples(*run, 2);
    else
        copy_samples(*run, 4);
    return PXL_OK;
}

void pxl_tiff_look_up(const pxl_tiff_form *form, const pxl_tiff_palette *palette,
                      const pxl_sample_run *run)
{
    for (uint64_t i = 0; i < run->count; i++) {
        const uint64_t index =
            form->bits == 16 ? load_nth(run, i, 2) : load_packed(run, i, form->bits);
        for (unsigned color = 0; color < 3; color++)
            run->to[3 * i + color] = (uint8_t)(palette->colors[color][index] >> palette->shift);
    }
}

static void unmultiply_floats(uint8_t *pixel, unsigned colors)
{
    float values[4];
    memcpy(values, pixel, (colors + 1) * sizeof *values);
    for (unsigned color = 0; color < colors && values[colors] > 0; color++)
        values[color] /= values[colors];
    memcpy(pixel, values, colors * sizeof *values);
}

SPECIALISED void unmultiply_integers(uint8_t *pixel, unsigned colors, size_t size, uint64_t full)
{
    const uint64_t alpha = load(pixel + colors * size, size, false);
    for (unsigned color = 0; color < colors && alpha > 0 && alpha < full; color++) {
        const uint64_t stored = load(pixel + color * size, size, false);
        const uint64_t value = pxl_min((stored * full + alpha / 2) / alpha, full);
        memcpy(pixel + color * size, &value, size);
    }
}

void pxl_tiff_unmultiply(const pxl_tiff_form *form, uint8_t *pixels, uint64_t count)
{
    const unsigned colors = form->components - 1U;
    for (uint64_t i = 0; i < count; i++) {
        uint8_t *pixel = pixels + i * form->components * bytes_of_type(form);
        if (form->type == PXL_SAMPLE_F32)
            unmultiply_floats(pixel, colors);
        else if (form->type == PXL_SAMPLE_U8)
            unmultiply_integers(pixel, colors, 1, (1U << form->bits) - 1);
        else if (form->type == PXL_SAMPLE_U16)
            unmultiply_integers(pixel, colors, 2, (1U << form->bits) - 1);
    }
}
