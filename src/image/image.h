/* Images as the layers above see them. */
#ifndef PXL_IMAGE_IMAGE_H
#define PXL_IMAGE_IMAGE_H

#include "device/device.h"

/* Rows of pixels in a buffer that runs from the lowest byte of any row to the highest. In a stack,
 * the rows are those of the first slice, and the buffer runs on to the end of the last. */
typedef struct pxl_plane {
    pxl_buffer buffer;
    uint64_t row_bytes;
    uint64_t rows;
    int64_t pitch;
} pxl_plane;

/* A plain copy of this struct is a view: it owns nothing, and lasts as long as the memory does. */
struct pxl_image {
    uint64_t width;
    uint64_t height;
    uint64_t depth;
    uint64_t slice_pitch;
    pxl_kind kind;
    double pixel_size[3];
    char unit[32];
    pxl_format format;
    pxl_matrix matrix;
    pxl_range range;
    pxl_memory memory;
    unsigned plane_count;
    pxl_plane planes[PXL_MAX_PLANES];
    pxl_device *device; /* null for plain host memory */
    bool has_stream;    /* the pixels are complete only once `stream` gets this far */
    void *stream;
    const pxl_event *ready;            /* or, if there is one, once this has happened */
    pxl_buffer allocation;             /* empty if the memory is the caller's */
    void (*destroy)(pxl_image *image); /* set where the struct is the start of a larger one */
    bool is_acquired;                  /* from OpenGL, whose release waits for `stream` */
    pxl_external external;
    uint64_t external_origin[3]; /* of a view */
};

/* Where a row starts in its plane's buffer. */
static inline uint64_t pxl_plane_offset(const pxl_plane *plane, uint64_t row)
{
    return plane->pitch < 0 ? (plane->rows - 1 - row) * (uint64_t)-plane->pitch
                            : row * (uint64_t)plane->pitch;
}

/* The plane that is made of `count` of these rows, from `first`. */
pxl_plane pxl_plane_band(const pxl_plane *plane, uint64_t first, uint64_t count);

/* The image that is made of a region, which has been checked. */
pxl_image pxl_image_part(const pxl_image *image, const pxl_region *region);

/* Checks a description, resolves it into `desc`, and fills in all but where the memory is. */
pxl_status pxl_image_lay_out(const pxl_image_desc *given, pxl_image_desc *desc, pxl_image *image);

/* Moves an image to the heap, for pxl_image_destroy() to free with its allocation. */
pxl_status pxl_image_give_handle(pxl_image *laid_out, pxl_image **image);

/* Reads or writes all of an external image, to or from one of its size in host memory. */
pxl_status pxl_external_move(const pxl_image *external, const pxl_image *in_memory, bool writes);

/* Refuses a stack, and an external image, on behalf of `user`: "the JPEG encoder". */
pxl_status pxl_image_check_picture(const pxl_image *image, const char *user);

/* Describes the caller's memory on a device, or on the host if `device` is null. */
pxl_status pxl_image_import(pxl_device *device, const pxl_image_desc *desc, pxl_image **image);

/* Refuses an image whose pixels neither `device` nor the host can read. */
pxl_status pxl_image_check_reach(const pxl_image *image, const pxl_device *device);

/* Makes later work on the queue wait for whatever produces the image. */
pxl_status pxl_queue_await_image(pxl_queue *queue, const pxl_image *image);

/* Between two images of one size and format that the queue's device or the host can reach. The
 * queue may be null if both are in host memory, and complete. */
pxl_status pxl_queue_copy_image(pxl_queue *queue, const pxl_image *to, const pxl_image *from);

#endif
