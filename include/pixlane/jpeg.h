/* The JPEG encoder. It writes baseline JFIF, byte for byte as libjpeg-turbo does with its accurate
 * integer DCT, on every device.
 *
 * It takes 8-bit grey, every 8-bit RGB format (alpha is ignored) and every YUV format. YUV that is
 * not full-range BT.601 is converted to it, since that is what JPEG means.
 *
 * One thread at a time may use an encoder. Any number of encoders may share a device. After any
 * failure but PXL_ERROR_DEVICE_LOST the encoder is still usable. */
#ifndef PIXLANE_JPEG_H
#define PIXLANE_JPEG_H

#include <pixlane/image.h>

#ifdef __cplusplus
extern "C" {
#endif

#define PXL_JPEG_MAX_SIDE 65500
#define PXL_JPEG_MAX_RESTART 65535
#define PXL_JPEG_MAX_IN_FLIGHT 256

typedef struct pxl_jpeg_encoder pxl_jpeg_encoder;

/* The default is the input's own for YUV, and 4:2:0 for RGB. A grey input always gives grey. */
typedef enum pxl_subsampling {
    PXL_SUBSAMPLING_DEFAULT = 0,
    PXL_SUBSAMPLING_444 = 1,
    PXL_SUBSAMPLING_422 = 2,
    PXL_SUBSAMPLING_420 = 3,
    PXL_SUBSAMPLING_GRAY = 4,
} pxl_subsampling;

/* A metadata segment, such as EXIF (0xE1) or a comment (0xFE). */
typedef struct pxl_jpeg_marker {
    uint32_t code;     /* 0xE0 to 0xEF, or 0xFE */
    pxl_bytes payload; /* what follows the length; at most 65,533 bytes */
} pxl_jpeg_marker;

/* Copied by each call, with all that it points to. A null pointer gives the defaults. */
typedef struct pxl_jpeg_options {
    size_t struct_size;
    int32_t quality; /* 1 to 100; by default 90 */
    pxl_subsampling subsampling;
    uint32_t restart_interval; /* MCUs between restart markers; by default there are none */
    bool optimize;             /* Huffman tables made for the image */
    pxl_bytes icc_profile;
    const pxl_jpeg_marker *markers; /* written in order, after JFIF's and before the profile */
    size_t marker_count;
} pxl_jpeg_options;

typedef struct pxl_jpeg_encoder_options {
    size_t struct_size;
    /* How many submissions may wait to be received. The default keeps the device busy. Each has an
     * equal share of the memory limit, and takes memory only once it is used. */
    uint32_t max_in_flight;
    /* This encoder's part of the device's memory limit; by default all of it. Set it when encoders
     * share a tight limit. */
    uint64_t memory_limit;
    pxl_progress_fn progress; /* of an image or a batch */
    void *progress_user;
} pxl_jpeg_encoder_options;

/* `options` may be null. */
PXL_API pxl_status pxl_jpeg_encoder_create(pxl_device *device,
                                           const pxl_jpeg_encoder_options *options,
                                           pxl_jpeg_encoder **encoder);

/* Waits until work in flight has let go of its images, and discards it. */
PXL_API void pxl_jpeg_encoder_destroy(pxl_jpeg_encoder **encoder);

/* Blocking calls. They need an encoder with nothing in flight.
 *
 * A file given as pxl_bytes belongs to the encoder, and stays valid until its next encode or
 * receive call; submitting does not disturb it. */

PXL_API pxl_status pxl_jpeg_encode(pxl_jpeg_encoder *encoder, const pxl_image *image,
                                   const pxl_jpeg_options *options, pxl_bytes *file);

/* Writes into the caller's host memory, and never past `capacity`. On PXL_ERROR_BUFFER_TOO_SMALL
 * the buffer is untouched and `size` is the capacity needed. */
PXL_API pxl_status pxl_jpeg_encode_into(pxl_jpeg_encoder *encoder, const pxl_image *image,
                                        const pxl_jpeg_options *options, void *buffer,
                                        size_t capacity, size_t *size);

/* Encodes `count` images of any mix of sizes and formats into `files[0..count)`. Small images share
 * launches, which is many times faster than one call each. All succeed or none does. */
PXL_API pxl_status pxl_jpeg_encode_batch(pxl_jpeg_encoder *encoder, pxl_image *const *images,
                                         size_t count, const pxl_jpeg_options *options,
                                         pxl_bytes *files);

/* Frames in flight. Submitting starts the work and returns, or gives PXL_FULL and does nothing.
 * Receiving waits for the oldest submission, or gives PXL_END if there is none. A submission that
 * fails is reported by its receive call and leaves the queue like any other. Work that is cut up to
 * stay under a display's watchdog is mostly done by the time that submitting returns.
 *
 * An image's memory must stay allocated and unchanged until its file has been received. The handle
 * of an image from pxl_image_wrap() or pxl_cuda_wrap() may be destroyed once it is submitted. */

PXL_API pxl_status pxl_jpeg_submit(pxl_jpeg_encoder *encoder, const pxl_image *image,
                                   const pxl_jpeg_options *options);
PXL_API pxl_status pxl_jpeg_submit_batch(pxl_jpeg_encoder *encoder, pxl_image *const *images,
                                         size_t count, const pxl_jpeg_options *options);

PXL_API pxl_status pxl_jpeg_receive(pxl_jpeg_encoder *encoder, pxl_bytes *file);

/* As pxl_jpeg_encode_into(). A file that does not fit stays first in the queue. */
PXL_API pxl_status pxl_jpeg_receive_into(pxl_jpeg_encoder *encoder, void *buffer, size_t capacity,
                                         size_t *size);

/* `count` must be that of the oldest submission. */
PXL_API pxl_status pxl_jpeg_receive_batch(pxl_jpeg_encoder *encoder, pxl_bytes *files,
                                          size_t count);

/* How many submissions wait to be received, and how many may. */
PXL_API size_t pxl_jpeg_in_flight(const pxl_jpeg_encoder *encoder);
PXL_API size_t pxl_jpeg_max_in_flight(const pxl_jpeg_encoder *encoder);

/* A size that this image's file cannot pass, whatever its pixels. Real files are far smaller. */
PXL_API pxl_status pxl_jpeg_bound(const pxl_image *image, const pxl_jpeg_options *options,
                                  uint64_t *size);

#ifdef __cplusplus
}
#endif

#endif
