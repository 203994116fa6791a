/* Pixel formats and images. An image's description never changes, so any number of threads may
 * read one image; writing its pixels meanwhile is the caller's race. */
#ifndef PIXLANE_IMAGE_H
#define PIXLANE_IMAGE_H

#include <pixlane/device.h>

#ifdef __cplusplus
extern "C" {
#endif

#define PXL_MAX_PLANES 4
#define PXL_MAX_SIDE 0x7fffffff

/* Later releases may add values to this and to the other enumerations here. */
typedef enum pxl_sample_type {
    PXL_SAMPLE_NONE = 0,
    PXL_SAMPLE_U8 = 1,
    PXL_SAMPLE_U16 = 2,
    PXL_SAMPLE_I16 = 3,
    PXL_SAMPLE_U32 = 4,
    PXL_SAMPLE_I32 = 5,
    PXL_SAMPLE_F32 = 6,
} pxl_sample_type;

/* Letters are in memory order, and samples are little-endian. With an odd width or height,
 * subsampled planes and packed pairs are rounded up. */
typedef enum pxl_format {
    PXL_FORMAT_NONE = 0,
    PXL_FORMAT_GRAY8 = 1,
    PXL_FORMAT_GRAY16 = 2,
    PXL_FORMAT_GRAY_ALPHA8 = 3,
    PXL_FORMAT_GRAY_ALPHA16 = 4,
    PXL_FORMAT_RGB8 = 5,
    PXL_FORMAT_BGR8 = 6,
    PXL_FORMAT_RGBA8 = 7,
    PXL_FORMAT_BGRA8 = 8,
    PXL_FORMAT_RGB16 = 9,
    PXL_FORMAT_RGBA16 = 10,
    PXL_FORMAT_RGBP8 = 11, /* planes R, G, B, as in a CHW tensor */
    PXL_FORMAT_GBRP8 = 12, /* planes G, B, R, as in FFmpeg */
    PXL_FORMAT_YUV420P = 13,
    PXL_FORMAT_YUV422P = 14,
    PXL_FORMAT_YUV444P = 15,
    PXL_FORMAT_YUV420P10 = 16, /* 10 bits at the bottom of each word */
    PXL_FORMAT_YUV422P10 = 17,
    PXL_FORMAT_YUV444P10 = 18,
    PXL_FORMAT_NV12 = 19,
    PXL_FORMAT_NV21 = 20,
    PXL_FORMAT_P010 = 21, /* as NV12, with 10 bits at the top of each word */
    PXL_FORMAT_UYVY = 22,
    PXL_FORMAT_YUYV = 23,
    PXL_FORMAT_YVYU = 24,
    PXL_FORMAT_VYUY = 25,
    PXL_FORMAT_GRAY_I16 = 26,
    PXL_FORMAT_GRAY_U32 = 27,
    PXL_FORMAT_GRAY_I32 = 28,
    PXL_FORMAT_GRAY_F32 = 29,
    PXL_FORMAT_GRAY_ALPHA_I16 = 30,
    PXL_FORMAT_GRAY_ALPHA_U32 = 31,
    PXL_FORMAT_GRAY_ALPHA_I32 = 32,
    PXL_FORMAT_GRAY_ALPHA_F32 = 33,
    PXL_FORMAT_RGB_I16 = 34,
    PXL_FORMAT_RGB_U32 = 35,
    PXL_FORMAT_RGB_I32 = 36,
    PXL_FORMAT_RGB_F32 = 37,
    PXL_FORMAT_RGBA_I16 = 38,
    PXL_FORMAT_RGBA_U32 = 39,
    PXL_FORMAT_RGBA_I32 = 40,
    PXL_FORMAT_RGBA_F32 = 41,
} pxl_format;

typedef enum pxl_color_model {
    PXL_MODEL_GRAY = 0,
    PXL_MODEL_RGB = 1,
    PXL_MODEL_YUV = 2,
} pxl_color_model;

/* The default is BT.709 for limited-range YUV at least 1280 wide or more than 576 high, and BT.601
 * for all else. Only YUV has a matrix. */
typedef enum pxl_matrix {
    PXL_MATRIX_DEFAULT = 0,
    PXL_MATRIX_BT601 = 1,
    PXL_MATRIX_BT709 = 2,
    PXL_MATRIX_BT2020 = 3, /* non-constant luminance */
} pxl_matrix;

/* The default is limited for YUV, and full for grey and RGB. */
typedef enum pxl_range {
    PXL_RANGE_DEFAULT = 0,
    PXL_RANGE_LIMITED = 1,
    PXL_RANGE_FULL = 2,
} pxl_range;

/* Where one component's samples lie: sample x of a row starts at byte `offset + x * step`. */
typedef struct pxl_component {
    uint8_t plane;
    uint8_t offset;
    uint8_t step;
    uint8_t shift_x; /* log2 of the subsampling */
    uint8_t shift_y;
} pxl_component;

/* Owned by the library and constant. */
typedef struct pxl_format_info {
    size_t struct_size;
    const char *name; /* FFmpeg's, where it has one: "yuv420p", "rgb24" */
    pxl_color_model model;
    uint8_t plane_count;
    uint8_t component_count;
    uint8_t sample_bytes;
    uint8_t bits;      /* significant bits of a sample */
    uint8_t bit_shift; /* unused bits below them */
    bool has_alpha;
    pxl_component components[4]; /* grey, or R G B, or Y Cb Cr; then alpha */
    pxl_sample_type sample_type;
} pxl_format_info;

/* Null for a value that is no format. Formats are numbered from 1 without gaps. */
PXL_API const pxl_format_info *pxl_format_describe(pxl_format format);

/* Grey, grey with alpha, RGB or RGBA, for 1 to 4 components; otherwise PXL_FORMAT_NONE. */
PXL_API pxl_format pxl_format_of(unsigned components, pxl_sample_type type);

/* "u8", "u16", "i16", "u32", "i32" or "f32"; null for another value. */
PXL_API const char *pxl_sample_type_name(pxl_sample_type type);

/* Looks up a name or a usual alias ("I420", "YUY2") in any letter case. `range`, which may be null,
 * is set to full for the "yuvj" names and to the default for the others. */
PXL_API pxl_status pxl_format_parse(const char *name, pxl_format *format, pxl_range *range);

/* The bytes of pixels in one row of a plane, and its rows. Both are 0 for a plane that the format
 * lacks. Sides are at most PXL_MAX_SIDE. */
PXL_API uint64_t pxl_format_row_bytes(pxl_format format, unsigned plane, uint64_t width);
PXL_API uint64_t pxl_format_rows(pxl_format format, unsigned plane, uint64_t height);

typedef struct pxl_image pxl_image;

typedef enum pxl_memory {
    PXL_MEMORY_HOST = 0,
    PXL_MEMORY_PINNED = 1, /* host memory that the device reads at the speed of the bus */
    PXL_MEMORY_DEVICE = 2,
    PXL_MEMORY_EXTERNAL = 3, /* none of ours; see pxl_image_wrap_external() */
} pxl_memory;

/* What the samples stand for, which steps and file formats take into account. */
typedef enum pxl_kind {
    PXL_KIND_INTENSITY = 0,
    PXL_KIND_MASK = 1,   /* 0 is background, and all else foreground */
    PXL_KIND_LABELS = 2, /* 0 is background, and each other value an object */
} pxl_kind;

typedef struct pxl_image_desc {
    size_t struct_size;
    uint64_t width;
    uint64_t height;
    pxl_format format;
    pxl_matrix matrix;
    pxl_range range;
    pxl_memory memory;
    /* Each plane's top row, at any alignment. A null plane after the first follows straight after
     * the one before it. */
    void *planes[PXL_MAX_PLANES];
    /* Bytes from one row to the next; negative for bottom-up rows. Zero for the first plane means
     * no padding. Zero for a later plane means in proportion to the first (half of it, rounded up,
     * for the chroma of 4:2:0), as V4L2 has it. */
    int64_t pitches[PXL_MAX_PLANES];
    /* A stack has several slices, and a format with one plane. By default there is one slice. */
    uint64_t depth;
    uint64_t slice_pitch; /* bytes from one slice to the next; by default, those of its rows */
    pxl_kind kind;
    bool acquired;        /* only for pxl_image_describe() to set: it is an OpenGL attachment's */
    double pixel_size[3]; /* along x, y and z; 0 where it is not known */
    char unit[32];        /* of those, in UTF-8: "micron" */
} pxl_image_desc;

/* A box within an image, along x, y and z. */
typedef struct pxl_region {
    uint64_t origin[3];
    uint64_t size[3];
} pxl_region;

/* Allocates an image in `desc->memory`, in one piece, plane after plane. `planes` must be null and
 * `pitches` not negative. The pixels start undefined. `device` may be null for plain host memory.
 */
PXL_API pxl_status pxl_image_create(pxl_device *device, const pxl_image_desc *desc,
                                    pxl_image **image);

/* Describes the caller's host memory, without copying it; the memory must outlive the image.
 * Nothing is read before the first pixel or after the last. For CUDA memory see pixlane/cuda.h. */
PXL_API pxl_status pxl_image_wrap(const pxl_image_desc *desc, pxl_image **image);

/* Moves a region's pixels from or to `part`, which describes host memory of that region's size with
 * every default resolved. After a failure, set the message with pxl_set_error(). */
typedef pxl_status (*pxl_region_fn)(void *user, const pxl_region *region,
                                    const pxl_image_desc *part);

/* The functions are called on the thread that uses the image, with regions in any order, which may
 * overlap or come again. Any of them may be null. */
typedef struct pxl_external {
    size_t struct_size;
    pxl_region_fn read;
    pxl_region_fn write;
    void (*release)(void *user); /* when the image is destroyed */
    void *user;
} pxl_external;

/* An image that need not fit in any memory, such as one in a file. Pipelines, pxl_image_view() and
 * pxl_image_copy() take it. Its format is one that pxl_format_of() gives, and it has no planes or
 * pitches. After a failure, `release` is not called. */
PXL_API pxl_status pxl_image_wrap_external(const pxl_image_desc *desc, const pxl_external *external,
                                           pxl_image **image);

/* A region of an image as an image, with the same pixels; `image` must outlive it. Where chroma is
 * subsampled, the origin is even. */
PXL_API pxl_status pxl_image_view(const pxl_image *image, const pxl_region *region,
                                  pxl_image **view);

PXL_API void pxl_image_destroy(pxl_image **image);

/* Fills `desc` with every default resolved. In CUDA memory `planes` are device addresses, and in
 * OpenCL and external memory they are null. */
PXL_API pxl_status pxl_image_describe(const pxl_image *image, pxl_image_desc *desc);

/* Copies pixels between two images of one size and format, wherever each lives, and waits. */
PXL_API pxl_status pxl_image_copy(pxl_image *destination, const pxl_image *source);

#ifdef __cplusplus
}
#endif

#endif
