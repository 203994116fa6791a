/* The inside of a sink, and the table that each output format fills. */
#ifndef PXL_IO_SINK_H
#define PXL_IO_SINK_H

#include "base/latency.h"
#include "io/convert.h"
#include "io/output_file.h"

typedef struct pxl_output_format {
    const char *name;
    const char *extensions; /* separated by spaces; each is also a prefix */
    bool holds_many;        /* frames in one file, all of one size and format */
    bool needs_device;

    /* All but `write` are optional. `open` only checks, and must be quick. */
    pxl_status (*open)(pxl_sink *sink);
    pxl_status (*write)(pxl_sink *sink, pxl_frame *frame);
    pxl_status (*flush)(pxl_sink *sink);
    /* Forgets the stream, with any frames still in flight. */
    void (*reset)(pxl_sink *sink);
    void (*close)(pxl_sink *sink);
} pxl_output_format;

struct pxl_sink {
    const pxl_output_format *format;
    void *state; /* the format's */
    pxl_sink_options options;
    pxl_jpeg_options jpeg;
    pxl_frame_pool *pool; /* for conversions */

    char extension[8]; /* or the prefix: whichever picked the format */
    char template[PXL_PATH_SIZE];
    unsigned fields; /* that `template` uses */
    bool discards;

    bool in_stream;
    bool failed;
    pxl_sink_info info;
    pxl_latencies latencies;
    pxl_output_file file;
    uint64_t frames_in_file;
    pxl_image_desc first_in_file;
};

extern const pxl_output_format pxl_jpeg_output;
extern const pxl_output_format pxl_png_output;
extern const pxl_output_format pxl_pnm_output;
extern const pxl_output_format pxl_raw_output;
extern const pxl_output_format pxl_y4m_output;

/* Sets the sink's format, extension, template and fields from the name that it was opened by. */
pxl_status pxl_sink_parse_name(pxl_sink *sink, const char *name);

/* For formats: each frame's bytes go between a begin and an end, which see to the files. */
pxl_status pxl_sink_begin_frame(pxl_sink *sink, const pxl_frame *frame);
pxl_status pxl_sink_put(pxl_sink *sink, const void *bytes, size_t size);
pxl_status pxl_sink_put_planes(pxl_sink *sink, const pxl_image_desc *layout);
pxl_status pxl_sink_end_frame(pxl_sink *sink, const pxl_frame *frame);

/* Whether a frame that has a JPEG of its own is written as that. */
bool pxl_sink_passes_jpeg(const pxl_sink *sink);

/* For formats: a conversion to full-range `format`, over the sink's background. */
pxl_conversion pxl_sink_conversion(const pxl_sink *sink, pxl_format format);

/* For formats without alpha: whether the frame is still grey on the sink's background. */
bool pxl_sink_keeps_gray(const pxl_sink *sink, const pxl_frame *frame);

#endif
