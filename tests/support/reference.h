/* What libjpeg-turbo makes of a picture. It is given whole pixels, so that colour (for RGB), edges,
 * downsampling and dummy blocks are all its own work. */
#ifndef PXL_TESTS_REFERENCE_H
#define PXL_TESTS_REFERENCE_H

#include "support/picture.h"

/* The caller frees the data. `options` may be null. */
pxl_bytes reference_jpeg(const picture *made, const pxl_jpeg_options *options);

bool same_bytes(pxl_bytes a, pxl_bytes b);

/* On a difference, fails with all that is needed to repeat the case. */
void assert_file_is_right(pxl_bytes file, const picture *made, const pxl_jpeg_options *options);

void assert_encodes_right(pxl_jpeg_encoder *encoder, const picture *made,
                          const pxl_jpeg_options *options);

/* Makes the picture, checks it on the host and on `device`, and frees it. */
void assert_spec_encodes_right(pxl_device *device, pxl_jpeg_encoder *encoder, picture_spec spec,
                               const pxl_jpeg_options *options);

/* Packed RGB, which the caller frees. */
uint8_t *decode_jpeg(pxl_bytes file);

#define OPTIONS(...) \
    (&(const pxl_jpeg_options){.struct_size = sizeof(pxl_jpeg_options), __VA_ARGS__})

#endif
