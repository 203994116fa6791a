/* One input on its way through a worker. */
#ifndef CLI_STREAM_H
#define CLI_STREAM_H

#include "job.h"

#include <string.h>

typedef struct stream {
    const endpoint *input;
    stream_result *result;
    pxl_source *source;
    pxl_source_info info;
    pxl_frame *frame_ahead; /* was read before the stream's turn */
    uint64_t max_frames;
    bool is_spoilt;          /* so its outputs are to be abandoned */
    uint64_t failed_files;   /* of a sequence, which went on without them */
    const char *failed_file; /* the latest of those */
} stream;

static inline bool is_camera(const stream *current)
{
    return strcmp(current->info.format, "camera") == 0;
}

pxl_status open_input(job *whole, stream *current);

/* These keep the stream's result. */
void count_frame(job *whole, const stream *current, const pxl_frame *frame);
void add_sink_figures(const stream *current, const endpoint *output, const pxl_sink *sink);

/* The part of the input that is done once this frame is; -1 if unknown. */
double part_done_after(const stream *current, const pxl_frame *frame);

#endif
