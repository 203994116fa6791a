/* Telling what an input is. */
#ifndef PXL_IO_RECOGNIZE_H
#define PXL_IO_RECOGNIZE_H

#include "io/decoder.h"

/* Refuses cameras and network addresses, which would otherwise fail obscurely. */
pxl_status pxl_check_is_file(const char *path);

/* Sets the format of a decoder whose reader is open, consuming nothing. */
pxl_status pxl_recognize(pxl_decoder *decoder);

/* Whether a file found in a folder belongs to its sequence. */
bool pxl_is_image_name(const char *path, const pxl_source_options *options);

#endif
