/* Getting frames onto a device at the speed of the bus.
 *
 * Every call that reads a host image takes the best of the paths below by itself, so encoding a
 * frame needs no uploader. Lending makes the caller's buffers fast; an uploader is for frames that
 * are wanted in device memory. */
#ifndef PIXLANE_UPLOAD_H
#define PIXLANE_UPLOAD_H

#include <pixlane/image.h>

#ifdef __cplusplus
extern "C" {
#endif

#define PXL_UPLOAD_MAX_FRAMES 256

typedef enum pxl_upload_path {
    PXL_UPLOAD_NONE = 0,       /* the device can already read it */
    PXL_UPLOAD_PINNED = 1,     /* straight from memory that was allocated for this */
    PXL_UPLOAD_REGISTERED = 2, /* straight from the caller's memory, which was lent */
    PXL_UPLOAD_STAGED = 3,     /* copied by several threads through a pinned ring */
    PXL_UPLOAD_PAGEABLE = 4,   /* left to the driver, which is slow for all but small images */
} pxl_upload_path;

/* The path that `image` takes to `device`. `why`, which may be null, gets a sentence that lasts as
 * long as the image. */
PXL_API pxl_upload_path pxl_upload_path_of(const pxl_image *image, pxl_device *device,
                                           const char **why);

/* "none", "pinned", "registered", "staged" or "pageable"; null for another value. */
PXL_API const char *pxl_upload_path_name(pxl_upload_path path);

/* Lending. A null pointer gives the default options. */

typedef struct pxl_lend_options {
    size_t struct_size;
    /* PXL_UPLOAD_STAGED or PXL_UPLOAD_PAGEABLE forces that path. By default the memory is
     * registered, or staged if the driver refuses it. */
    pxl_upload_path path;
    /* Where each plane starts in a descriptor. Zero after the first follows the plane before. */
    uint64_t offsets[PXL_MAX_PLANES];
} pxl_lend_options;

/* As pxl_image_wrap(), and registers the memory with the device until the image is destroyed. That
 * takes milliseconds, so lend each buffer once and use its image for every frame. The memory may be
 * read-only. Destroy the image after its last use has ended and before the memory is freed. */
PXL_API pxl_status pxl_image_lend(pxl_device *device, const pxl_image_desc *desc,
                                  const pxl_lend_options *options, pxl_image **image);

/* The same for a dma-buf, a memfd or any other descriptor that can be mapped; the caller may close
 * it afterwards. `desc->planes` must be null, and its pitches not negative. Only pxl_upload() makes
 * the calls that keep a dma-buf's caches in step. Not on Windows. */
PXL_API pxl_status pxl_image_lend_descriptor(pxl_device *device, int descriptor,
                                             const pxl_image_desc *desc,
                                             const pxl_lend_options *options, pxl_image **image);

/* An uploader carries one stream's frames, in order, beside those of other uploaders. One thread at
 * a time may use it. The images that it gives come from pools: pxl_image_destroy() hands them back,
 * from any thread, even after the uploader has been destroyed. */

typedef struct pxl_uploader pxl_uploader;

typedef struct pxl_uploader_options {
    size_t struct_size;
    /* The most device frames, and apart from those the most borrowed ones; by default 4. Each takes
     * memory only once it is needed. */
    uint32_t max_frames;
    uint32_t pitch_alignment; /* of device frames, in bytes; by default rows have no padding */
} pxl_uploader_options;

/* Says that a frame has been read, and may be overwritten. It is called on a thread of the
 * uploader's, in the order of the uploads, and must not call the uploader. Only finishing and
 * destroying wait for it, so hold no lock of its across those two. */
typedef void (*pxl_release_fn)(void *user);

/* `options` may be null. */
PXL_API pxl_status pxl_uploader_create(pxl_device *device, const pxl_uploader_options *options,
                                       pxl_uploader **uploader);

/* Finishes its uploads first. */
PXL_API void pxl_uploader_destroy(pxl_uploader **uploader);

/* A pinned frame to write into, with the size, format, colour and pitches of `desc`, or PXL_FULL if
 * the caller holds them all. It may be destroyed as soon as pxl_upload() has returned. */
PXL_API pxl_status pxl_uploader_borrow(pxl_uploader *uploader, const pxl_image_desc *desc,
                                       pxl_image **frame);

/* Starts copying `frame`, and gives the copy. Any pixlane call may use that at once, and the device
 * waits for it; for CUDA code see pxl_cuda_hand_over(). With all device frames in flight it waits
 * for the oldest, and if the caller holds them all it gives PXL_FULL. Bottom-up rows stay so.
 *
 * `frame` must stay as it is until `release`, which may be null, has been called, or until
 * pxl_uploader_finish(). After a failure it is free at once, and `release` is not called. */
PXL_API pxl_status pxl_upload(pxl_uploader *uploader, const pxl_image *frame,
                              pxl_release_fn release, void *user, pxl_image **on_device);

/* Waits until every upload has arrived and every frame has been released. */
PXL_API pxl_status pxl_uploader_finish(pxl_uploader *uploader);

#ifdef __cplusplus
}
#endif

#endif
