#include "gl/formats.h"

#include "base/checked.h"

/* clang-format off */
#define FORMAT(internal, name, encoding, components, bits, type) \
    {"GL_" name, internal, GL_AS_##encoding, components, bits, GL_AS_##encoding == GL_AS_FLOAT, \
     PXL_SAMPLE_##type}
#define FAMILY(suffix, encoding, bits, type, r, rg, rgb, rgba) \
    FORMAT(r, "R" suffix, encoding, 1, bits, type), \
    FORMAT(rg, "RG" suffix, encoding, 2, bits, type), \
    FORMAT(rgb, "RGB" suffix, encoding, 3, bits, type), \
    FORMAT(rgba, "RGBA" suffix, encoding, 4, bits, type)
/* clang-format on */

static const gl_format formats[] = {
    FAMILY("8", FRACTION, 8, U8, 0x8229, 0x822B, 0x8051, 0x8058),
    FAMILY("16", FRACTION, 16, U16, 0x822A, 0x822C, 0x8054, 0x805B),
    FAMILY("16F", FLOAT, 16, F32, 0x822D, 0x822F, 0x881B, 0x881A),
    FAMILY("32F", FLOAT, 32, F32, 0x822E, 0x8230, 0x8815, 0x8814),
    FAMILY("8UI", UNSIGNED, 8, U8, 0x8232, 0x8238, 0x8D7D, 0x8D7C),
    FAMILY("16UI", UNSIGNED, 16, U16, 0x8234, 0x823A, 0x8D77, 0x8D76),
    FAMILY("32UI", UNSIGNED, 32, U32, 0x8236, 0x823C, 0x8D71, 0x8D70),
    FAMILY("8I", SIGNED, 8, I16, 0x8231, 0x8237, 0x8D8F, 0x8D8E),
    FAMILY("16I", SIGNED, 16, I16, 0x8233, 0x8239, 0x8D89, 0x8D88),
    FAMILY("32I", SIGNED, 32, I32, 0x8235, 0x823B, 0x8D83, 0x8D82),
    FORMAT(0x8C41, "SRGB8", SRGB, 3, 8, U8),
    FORMAT(0x8C43, "SRGB8_ALPHA8", SRGB, 4, 8, U8),
    FORMAT(0x8D62, "RGB565", FRACTION, 3, 5, U8),
    FORMAT(0x8057, "RGB5_A1", FRACTION, 4, 5, U8),
    FORMAT(0x8056, "RGBA4", FRACTION, 4, 4, U8),
    FORMAT(0x8059, "RGB10_A2", FRACTION, 4, 10, U16),
    FORMAT(0x8C3A, "R11F_G11F_B10F", FLOAT, 3, 11, F32),
    FORMAT(0x81A5, "DEPTH_COMPONENT16", DEPTH, 1, 16, F32),
    FORMAT(0x81A6, "DEPTH_COMPONENT24", DEPTH, 1, 24, F32),
    FORMAT(0x81A7, "DEPTH_COMPONENT32", DEPTH, 1, 32, F32),
    FORMAT(0x88F0, "DEPTH24_STENCIL8", DEPTH_STENCIL, 1, 24, F32),
    {"GL_DEPTH_COMPONENT32F", 0x8CAC, GL_AS_DEPTH, 1, 32, true, PXL_SAMPLE_F32},
    {"GL_DEPTH32F_STENCIL8", 0x8CAD, GL_AS_DEPTH_STENCIL, 1, 32, true, PXL_SAMPLE_F32},
};

_Static_assert(PXL_COUNT(formats) <= GL_MOST_FORMATS, "each format has a place for its shader");

/* The first OpenGL had a count of components in place of a format. */
static const struct unsized {
    unsigned internal;
    gl_encoding encoding;
    unsigned components;
} unsized[] = {
    {GL_RED, GL_AS_FRACTION, 1},
    {GL_RG, GL_AS_FRACTION, 2},
    {GL_RGB, GL_AS_FRACTION, 3},
    {3, GL_AS_FRACTION, 3},
    {GL_RGBA, GL_AS_FRACTION, 4},
    {4, GL_AS_FRACTION, 4},
    {GL_SRGB, GL_AS_SRGB, 3},
    {GL_SRGB_ALPHA, GL_AS_SRGB, 4},
    {GL_DEPTH_COMPONENT, GL_AS_DEPTH, 1},
    {GL_DEPTH_STENCIL, GL_AS_DEPTH_STENCIL, 1},
};

static bool stands_for(const struct unsized *loose, const gl_format *format)
{
    const gl_encoding encoding =
        format->encoding == GL_AS_FLOAT ? GL_AS_FRACTION : format->encoding;
    return loose->encoding == encoding && loose->components == format->components;
}

const gl_format *pxl_gl_format_find(unsigned internal, unsigned bits, bool is_float)
{
    const struct unsized *loose = NULL;
    for (size_t i = 0; i < PXL_COUNT(unsized); i++)
        if (unsized[i].internal == internal)
            loose = &unsized[i];
    for (const gl_format *format = formats; format < formats + PXL_COUNT(formats); format++)
        if (loose
                ? stands_for(loose, format) && format->bits == bits && format->is_float == is_float
                : format->internal == internal)
            return format;
    return NULL;
}

size_t pxl_gl_format_index(const gl_format *format)
{
    return format - formats;
}

unsigned pxl_gl_transfer_format(const gl_format *format)
{
    static const unsigned plain[] = {GL_RED, GL_RG, GL_RGB, GL_RGBA};
    static const unsigned integer[] = {GL_RED_INTEGER, GL_RG_INTEGER, GL_RGB_INTEGER,
                                       GL_RGBA_INTEGER};
    if (gl_is_depth(format))
        return GL_DEPTH_COMPONENT;
    return (format->encoding >= GL_AS_UNSIGNED ? integer : plain)[format->components - 1];
}

unsigned pxl_gl_transfer_type(const gl_format *format)
{
    static const unsigned types[] = {
        [PXL_SAMPLE_U8] = GL_UNSIGNED_BYTE, [PXL_SAMPLE_U16] = GL_UNSIGNED_SHORT,
        [PXL_SAMPLE_I16] = GL_SHORT,        [PXL_SAMPLE_U32] = GL_UNSIGNED_INT,
        [PXL_SAMPLE_I32] = GL_INT,          [PXL_SAMPLE_F32] = GL_FLOAT,
    };
    return types[format->sample_type];
}

bool pxl_gl_keeps_bits(const gl_format *format)
{
    return format->bits == pxl_format_describe(gl_image_format(format))->bits;
}
