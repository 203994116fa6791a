/* Sharing memory with CUDA code. pixlane works in each device's primary context and leaves its
 * flags alone, so pointers from the CUDA runtime, PyTorch, CuPy and FFmpeg are usable as they are.
 * This header needs no CUDA header, and goes with any. */
#ifndef PIXLANE_CUDA_H
#define PIXLANE_CUDA_H

#include <pixlane/image.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The same type as CUstream and cudaStream_t. */
typedef struct CUstream_st *pxl_cuda_stream;

/* In place of a stream: the pixels are complete whenever the image is handed to pixlane. */
#define PXL_CUDA_NO_STREAM ((pxl_cuda_stream)(intptr_t)-1)

/* Describes the caller's device memory, without copying it; `desc->planes` are device addresses.
 * Planes that CUDA does not know, or that run past their allocation, are refused.
 *
 * `stream` produces the pixels (null is the legacy default stream) and must outlive the image. Each
 * time the image is used, the device first waits for what has been queued on that stream so far;
 * the host does not. */
PXL_API pxl_status pxl_cuda_wrap(pxl_device *device, const pxl_image_desc *desc,
                                 pxl_cuda_stream stream, pxl_image **image);

/* Gives an image from pxl_upload() to the caller's kernels, with no copy and no wait on the host;
 * pxl_image_describe() has its addresses and pitches. Work queued on `stream` from now on waits for
 * the upload. pixlane in turn waits for the stream before it reads the image or, once that has been
 * destroyed, uses its memory again. So destroy it as soon as the last kernel has been queued.
 * It does the same for an image from pxl_gl_acquire(), which is released instead of destroyed.
 *
 * The stream must outlive the image, and cannot be cudaStreamPerThread. With PXL_CUDA_NO_STREAM the
 * host waits for the upload, and the rest is up to the caller. */
PXL_API pxl_status pxl_cuda_hand_over(pxl_image *image, pxl_cuda_stream stream);

/* Waits for all that has been queued on the device, by any code and on any stream. That makes it
 * safe to reuse an image that was lent to code whose streams are not known. */
PXL_API pxl_status pxl_cuda_synchronize(pxl_device *device);

#ifdef __cplusplus
}
#endif

#endif
