/* Frames from a camera's buffers. Both calls take over the buffer, whatever comes of them. */
#ifndef PXL_IO_CAMERA_FRAMES_H
#define PXL_IO_CAMERA_FRAMES_H

#include "io/camera/queue.h"
#include "io/decoder.h"

/* The frame is the buffer itself, or a copy if the driver could not do without it. */
pxl_status pxl_frame_of_pixels(pxl_decoder *decoder, pxl_capture_queue *queue,
                               const pxl_capture *capture, pxl_frame **frame);

/* PXL_ERROR_DATA means that only this frame is lost. */
pxl_status pxl_frame_of_mjpeg(pxl_decoder *decoder, const pxl_capture *capture, pxl_frame **frame);

#endif
