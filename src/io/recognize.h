/* Telling what an input is. */
#ifndef PXL_IO_RECOGNIZE_H
#define PXL_IO_RECOGNIZE_H

#include "io/decoder.h"

#define PXL_UNKNOWN_CONTENT                                                                      \
    "it is not JPEG, PNG, TIFF, PNM, Y4M or video; if it holds raw frames, give --size WxH and " \
    "--format"

/* Refuses addresses of kinds that we do not read, which would fail obscurely. */
pxl_status pxl_check_is_file(const char *path);

/* Sets the format of a decoder whose reader is open, consuming nothing. What is nothing else is
 * taken for video, of which FFmpeg knows hundreds of kinds. */
pxl_status pxl_recognize(pxl_decoder *decoder);

/* Whether its name or its first bytes are a video's. */
bool pxl_looks_like_video(pxl_decoder *decoder);

/* Whether a file found in a folder belongs to its sequence. */
bool pxl_is_image_name(const char *path, const pxl_source_options *options);

#endif
