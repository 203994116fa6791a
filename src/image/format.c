/* The table of pixel formats. */
#include <pixlane/image.h>

#include "base/checked.h"
#include "base/error.h"
#include "base/text.h"

#define TYPED_FORMAT(name, model, type, planes, count, bytes, bits, shift, ...)              \
    {                                                                                        \
        sizeof(pxl_format_info), name, PXL_MODEL_##model, planes, count, bytes, bits, shift, \
            (count) % 2 == 0, {__VA_ARGS__}, type                                            \
    }
#define FORMAT(name, model, planes, count, bytes, ...)                                             \
    TYPED_FORMAT(name, model, (bytes) == 1 ? PXL_SAMPLE_U8 : PXL_SAMPLE_U16, planes, count, bytes, \
                 __VA_ARGS__)
/* clang-format off */
#define AT(offset, step) {0, offset, step, 0, 0}
#define PLANE(plane, bytes) {plane, 0, bytes, 0, 0}
#define PLANAR_YUV(name, bytes, bits, x, y) \
    FORMAT(name, YUV, 3, 3, bytes, bits, 0, PLANE(0, bytes), {1, 0, bytes, x, y}, {2, 0, bytes, x, y})
#define SEMI_PLANAR(name, bytes, bits, shift, cb, cr) \
    FORMAT(name, YUV, 2, 3, bytes, bits, shift, PLANE(0, bytes), \
           {1, cb, 2 * (bytes), 1, 1}, {1, cr, 2 * (bytes), 1, 1})
#define PACKED_YUV(name, y, cb, cr) \
    FORMAT(name, YUV, 1, 3, 1, 8, 0, AT(y, 2), {0, cb, 4, 1, 0}, {0, cr, 4, 1, 0})
#define NTH(index, count, bytes) \
    AT((index) < (count) ? (index) * (bytes) : 0, (index) < (count) ? (count) * (bytes) : 0)
#define INTERLEAVED(name, model, count, type, bytes) \
    TYPED_FORMAT(name, model, PXL_SAMPLE_##type, 1, count, bytes, 8 * (bytes), 0, \
                 NTH(0, count, bytes), NTH(1, count, bytes), NTH(2, count, bytes), NTH(3, count, bytes))
/* clang-format on */

static const pxl_format_info formats[] = {
    [PXL_FORMAT_GRAY8] = FORMAT("gray", GRAY, 1, 1, 1, 8, 0, AT(0, 1)),
    [PXL_FORMAT_GRAY16] = FORMAT("gray16le", GRAY, 1, 1, 2, 16, 0, AT(0, 2)),
    [PXL_FORMAT_GRAY_ALPHA8] = FORMAT("ya8", GRAY, 1, 2, 1, 8, 0, AT(0, 2), AT(1, 2)),
    [PXL_FORMAT_GRAY_ALPHA16] = FORMAT("ya16le", GRAY, 1, 2, 2, 16, 0, AT(0, 4), AT(2, 4)),
    [PXL_FORMAT_RGB8] = FORMAT("rgb24", RGB, 1, 3, 1, 8, 0, AT(0, 3), AT(1, 3), AT(2, 3)),
    [PXL_FORMAT_BGR8] = FORMAT("bgr24", RGB, 1, 3, 1, 8, 0, AT(2, 3), AT(1, 3), AT(0, 3)),
    [PXL_FORMAT_RGBA8] = FORMAT("rgba", RGB, 1, 4, 1, 8, 0, AT(0, 4), AT(1, 4), AT(2, 4), AT(3, 4)),
    [PXL_FORMAT_BGRA8] = FORMAT("bgra", RGB, 1, 4, 1, 8, 0, AT(2, 4), AT(1, 4), AT(0, 4), AT(3, 4)),
    [PXL_FORMAT_RGB16] = FORMAT("rgb48le", RGB, 1, 3, 2, 16, 0, AT(0, 6), AT(2, 6), AT(4, 6)),
    [PXL_FORMAT_RGBA16] =
        FORMAT("rgba64le", RGB, 1, 4, 2, 16, 0, AT(0, 8), AT(2, 8), AT(4, 8), AT(6, 8)),
    [PXL_FORMAT_RGBP8] = FORMAT("rgbp", RGB, 3, 3, 1, 8, 0, PLANE(0, 1), PLANE(1, 1), PLANE(2, 1)),
    [PXL_FORMAT_GBRP8] = FORMAT("gbrp", RGB, 3, 3, 1, 8, 0, PLANE(2, 1), PLANE(0, 1), PLANE(1, 1)),
    [PXL_FORMAT_YUV420P] = PLANAR_YUV("yuv420p", 1, 8, 1, 1),
    [PXL_FORMAT_YUV422P] = PLANAR_YUV("yuv422p", 1, 8, 1, 0),
    [PXL_FORMAT_YUV444P] = PLANAR_YUV("yuv444p", 1, 8, 0, 0),
    [PXL_FORMAT_YUV420P10] = PLANAR_YUV("yuv420p10le", 2, 10, 1, 1),
    [PXL_FORMAT_YUV422P10] = PLANAR_YUV("yuv422p10le", 2, 10, 1, 0),
    [PXL_FORMAT_YUV444P10] = PLANAR_YUV("yuv444p10le", 2, 10, 0, 0),
    [PXL_FORMAT_NV12] = SEMI_PLANAR("nv12", 1, 8, 0, 0, 1),
    [PXL_FORMAT_NV21] = SEMI_PLANAR("nv21", 1, 8, 0, 1, 0),
    [PXL_FORMAT_P010] = SEMI_PLANAR("p010le", 2, 10, 6, 0, 2),
    [PXL_FORMAT_UYVY] = PACKED_YUV("uyvy422", 1, 0, 2),
    [PXL_FORMAT_YUYV] = PACKED_YUV("yuyv422", 0, 1, 3),
    [PXL_FORMAT_YVYU] = PACKED_YUV("yvyu422", 0, 3, 1),
    [PXL_FORMAT_VYUY] = PACKED_YUV("vyuy422", 1, 2, 0),
    [PXL_FORMAT_GRAY_I16] = INTERLEAVED("grays16le", GRAY, 1, I16, 2),
    [PXL_FORMAT_GRAY_U32] = INTERLEAVED("gray32le", GRAY, 1, U32, 4),
    [PXL_FORMAT_GRAY_I32] = INTERLEAVED("grays32le", GRAY, 1, I32, 4),
    [PXL_FORMAT_GRAY_F32] = INTERLEAVED("grayf32le", GRAY, 1, F32, 4),
    [PXL_FORMAT_GRAY_ALPHA_I16] = INTERLEAVED("yas16le", GRAY, 2, I16, 2),
    [PXL_FORMAT_GRAY_ALPHA_U32] = INTERLEAVED("ya32le", GRAY, 2, U32, 4),
    [PXL_FORMAT_GRAY_ALPHA_I32] = INTERLEAVED("yas32le", GRAY, 2, I32, 4),
    [PXL_FORMAT_GRAY_ALPHA_F32] = INTERLEAVED("yaf32le", GRAY, 2, F32, 4),
    [PXL_FORMAT_RGB_I16] = INTERLEAVED("rgbs16le", RGB, 3, I16, 2),
    [PXL_FORMAT_RGB_U32] = INTERLEAVED("rgb96le", RGB, 3, U32, 4),
    [PXL_FORMAT_RGB_I32] = INTERLEAVED("rgbs32le", RGB, 3, I32, 4),
    [PXL_FORMAT_RGB_F32] = INTERLEAVED("rgbf32le", RGB, 3, F32, 4),
    [PXL_FORMAT_RGBA_I16] = INTERLEAVED("rgbas16le", RGB, 4, I16, 2),
    [PXL_FORMAT_RGBA_U32] = INTERLEAVED("rgba128le", RGB, 4, U32, 4),
    [PXL_FORMAT_RGBA_I32] = INTERLEAVED("rgbas32le", RGB, 4, I32, 4),
    [PXL_FORMAT_RGBA_F32] = INTERLEAVED("rgbaf32le", RGB, 4, F32, 4),
};

static const struct alias {
    const char *name;
    pxl_format format;
    pxl_range range;
} aliases[] = {
    {"yuvj420p", PXL_FORMAT_YUV420P, PXL_RANGE_FULL},
    {"yuvj422p", PXL_FORMAT_YUV422P, PXL_RANGE_FULL},
    {"yuvj444p", PXL_FORMAT_YUV444P, PXL_RANGE_FULL},
    {"i420", PXL_FORMAT_YUV420P, 0},
    {"iyuv", PXL_FORMAT_YUV420P, 0},
    {"yu12", PXL_FORMAT_YUV420P, 0},
    {"i422", PXL_FORMAT_YUV422P, 0},
    {"i444", PXL_FORMAT_YUV444P, 0},
    {"yuv420p10", PXL_FORMAT_YUV420P10, 0},
    {"yuv422p10", PXL_FORMAT_YUV422P10, 0},
    {"yuv444p10", PXL_FORMAT_YUV444P10, 0},
    {"p010", PXL_FORMAT_P010, 0},
    {"uyvy", PXL_FORMAT_UYVY, 0},
    {"yuyv", PXL_FORMAT_YUYV, 0},
    {"yuy2", PXL_FORMAT_YUYV, 0},
    {"yvyu", PXL_FORMAT_YVYU, 0},
    {"vyuy", PXL_FORMAT_VYUY, 0},
    {"grey", PXL_FORMAT_GRAY8, 0},
    {"gray8", PXL_FORMAT_GRAY8, 0},
    {"y8", PXL_FORMAT_GRAY8, 0},
    {"y800", PXL_FORMAT_GRAY8, 0},
    {"gray16", PXL_FORMAT_GRAY16, 0},
    {"y16", PXL_FORMAT_GRAY16, 0},
    {"rgb", PXL_FORMAT_RGB8, 0},
    {"bgr", PXL_FORMAT_BGR8, 0},
    {"rgb48", PXL_FORMAT_RGB16, 0},
    {"rgba64", PXL_FORMAT_RGBA16, 0},
    {"gray32", PXL_FORMAT_GRAY_U32, 0},
    {"grayf32", PXL_FORMAT_GRAY_F32, 0},
    {"rgbf32", PXL_FORMAT_RGB_F32, 0},
    {"rgbaf32", PXL_FORMAT_RGBA_F32, 0},
};

const pxl_format_info *pxl_format_describe(pxl_format format)
{
    return format != PXL_FORMAT_NONE && (size_t)format < PXL_COUNT(formats) ? &formats[format]
                                                                            : NULL;
}

pxl_format pxl_format_of(unsigned components, pxl_sample_type type)
{
    /* The first of each kind has its components in order, in one plane. */
    for (size_t i = 1; i < PXL_COUNT(formats); i++)
        if (formats[i].component_count == components && formats[i].sample_type == type)
            return (pxl_format)i;
    return PXL_FORMAT_NONE;
}

const char *pxl_sample_type_name(pxl_sample_type type)
{
    static const char *const names[] = {NULL, "u8", "u16", "i16", "u32", "i32", "f32"};
    return (size_t)type < PXL_COUNT(names) ? names[type] : NULL;
}

pxl_status pxl_format_parse(const char *name, pxl_format *format, pxl_range *range)
{
    PXL_REQUIRE(name);
    PXL_REQUIRE(format);
    pxl_suggestion suggestion = {.wanted = name};
    for (size_t i = 1; i < PXL_COUNT(formats) + PXL_COUNT(aliases); i++) {
        const struct alias entry = i < PXL_COUNT(formats)
                                       ? (struct alias){formats[i].name, (pxl_format)i, 0}
                                       : aliases[i - PXL_COUNT(formats)];
        if (pxl_same_name(name, entry.name)) {
            *format = entry.format;
            if (range)
                *range = entry.range;
            return PXL_OK;
        }
        pxl_suggestion_offer(&suggestion, entry.name);
    }
    if (suggestion.best)
        return PXL_FAIL(PXL_ERROR_ARGUMENT, "unknown pixel format '%s'; did you mean '%s'?", name,
                        suggestion.best);
    char known[1024] = "";
    for (size_t i = 1; i < PXL_COUNT(formats); i++)
        pxl_append(known, sizeof known, "%s%s", i > 1 ? ", " : "", formats[i].name);
    return PXL_FAIL(PXL_ERROR_ARGUMENT, "unknown pixel format '%s'; the formats are %s", name,
                    known);
}

uint64_t pxl_format_row_bytes(pxl_format format, unsigned plane, uint64_t width)
{
    const pxl_format_info *info = pxl_format_describe(format);
    uint64_t bytes = 0;
    for (unsigned i = 0; info && i < info->component_count; i++) {
        const pxl_component *component = &info->components[i];
        const uint64_t samples = pxl_divide_up(width, 1U << component->shift_x);
        if (component->plane == plane)
            bytes = pxl_max(bytes, pxl_multiply(samples, component->step));
    }
    return bytes;
}

uint64_t pxl_format_rows(pxl_format format, unsigned plane, uint64_t height)
{
    const pxl_format_info *info = pxl_format_describe(format);
    for (unsigned i = 0; info && i < info->component_count; i++)
        if (info->components[i].plane == plane)
            return pxl_divide_up(height, 1U << info->components[i].shift_y);
    return 0;
}
