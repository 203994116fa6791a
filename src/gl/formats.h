/* OpenGL's internal formats, and the images that they become. */
#ifndef PXL_GL_FORMATS_H
#define PXL_GL_FORMATS_H

#include "gl/driver.h"

#define GL_MOST_FORMATS 64

/* What the stored bits stand for. */
typedef enum gl_encoding {
    GL_AS_FRACTION,
    GL_AS_SRGB,
    GL_AS_FLOAT,
    GL_AS_UNSIGNED,
    GL_AS_SIGNED,
    GL_AS_DEPTH,
    GL_AS_DEPTH_STENCIL,
} gl_encoding;

typedef struct gl_format {
    const char *name;
    unsigned internal;
    gl_encoding encoding;
    uint8_t components;
    uint8_t bits; /* of the first */
    bool is_float;
    pxl_sample_type sample_type;
} gl_format;

/* Null if it is unsupported. For an unsized format, the driver's choice of bits decides. */
const gl_format *pxl_gl_format_find(unsigned internal, unsigned bits, bool is_float);

/* Below GL_MOST_FORMATS. */
size_t pxl_gl_format_index(const gl_format *format);

static inline bool gl_is_depth(const gl_format *format)
{
    return format->encoding >= GL_AS_DEPTH;
}

static inline pxl_format gl_image_format(const gl_format *format)
{
    return pxl_format_of(format->components, format->sample_type);
}

/* The image's layout, as the `format` and `type` of glReadPixels() and glTexSubImage2D(). */
unsigned pxl_gl_transfer_format(const gl_format *format);
unsigned pxl_gl_transfer_type(const gl_format *format);

/* Whether the image's samples have as many bits as those that are stored. */
bool pxl_gl_keeps_bits(const gl_format *format);

#endif
