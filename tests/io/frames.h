/* Whole inputs and outputs in one call. */
#ifndef TESTS_IO_FRAMES_H
#define TESTS_IO_FRAMES_H

#include "io/scratch.h"

#define SOURCE(...) (&(pxl_source_options){.struct_size = sizeof(pxl_source_options), __VA_ARGS__})
#define SINK(...) (&(pxl_sink_options){.struct_size = sizeof(pxl_sink_options), __VA_ARGS__})
#define IMAGE(w, h, ...) (&(pxl_image_desc){sizeof(pxl_image_desc), w, h, .format = __VA_ARGS__})

/* An input, read to its end or its first failure, whose message is then pxl_last_error(). */
typedef struct reading {
    pxl_status status; /* PXL_OK at the end */
    size_t count;
    pxl_bytes pixels;    /* of all frames, without padding */
    const char *numbers; /* of all frames, separated by spaces */
    pxl_source_info source;
    pxl_frame_info info; /* these two are the last frame's */
    pxl_image_desc layout;
} reading;

reading read_input(const char *name, const pxl_source_options *options);

/* Reads `content` from a file named "input" and from a pipe, which must agree. */
reading read_content(pxl_bytes content, const pxl_source_options *options);

/* Copies an input to an output. JPEG is encoded on the device that the environment names. */
pxl_status copy_input(const char *input, const pxl_source_options *from, const char *output,
                      const pxl_sink_options *to);

/* A group's fixtures, for tests that write JPEG: the device is opened once for all of them. */
int open_test_device(void **state);
int close_test_device(void **state);
extern pxl_device *test_device;

#endif
