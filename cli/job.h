/* One `pixlane run`: its inputs are shared out among workers, each with sinks of its own. */
#ifndef CLI_JOB_H
#define CLI_JOB_H

#include "arguments.h"
#include "claims.h"
#include "steps.h"

#include <pixlane/upload.h>

#include <stdatomic.h>

/* What became of one input. Only its worker writes it. */
typedef struct stream_result {
    pxl_status status;
    bool is_partial; /* a folder that was written without its failed files */
    uint64_t frames;
    uint64_t bytes; /* written, to all outputs */
    uint64_t rows;  /* of tables */
    uint64_t pixel_bytes;
    uint64_t drops;
    double seconds;
    double mean_latency; /* of the slowest output */
    double p99_latency;
    double max_latency;
    double display_low;
    double display_high;
    bool has_other_ranges;  /* in other outputs or channels */
    pxl_upload_path upload; /* of the last frame */
    char *upload_reason;    /* a copy, since a lent image takes its own with it; may be null */
    bool used_nvdec;
    bool passed_through; /* a camera's JPEG, to every output */
    bool shape_varies;
    pxl_transfer tone_mapped; /* from */
    /* Of the first frame. */
    uint64_t width;
    uint64_t height;
    uint64_t depth;
    uint32_t channels;
    int chosen_channel; /* or -1 */
    pxl_format format;
    bool assumed_rate;       /* and it mattered */
    pxl_range assumed_range; /* both zero unless assumed */
    pxl_matrix assumed_matrix;
} stream_result;

typedef struct job {
    const arguments *given;
    claims claims;
    size_t encoding_outputs; /* those that need a device */
    size_t passing_outputs;  /* those that write a camera's JPEG as it is */
    size_t table_outputs;
    pxl_sink **gatherers; /* for each output; null unless many inputs go into one table */
    uint64_t gathered_bytes;
    pxl_device *device; /* null if none is needed or named */
    size_t worker_count;
    size_t *turns; /* the inputs, in the order in which they are taken */
    stream_result *results;
    struct stream *ahead; /* the first input, if it was opened to choose the device */
    double seconds;

    /* While `ahead` is read, a warning is only noted, since the input may be opened again. */
    atomic_bool is_looking_ahead;
    atomic_bool was_warned;
    atomic_size_t next_input;
    atomic_size_t inputs_done;
    atomic_uint_fast64_t frames_done;
    atomic_int thousandths; /* of a lone input, or -1 if its length is unknown */
    atomic_flag warned_of_size;
} job;

static inline bool works_on_device(const job *self)
{
    return self->encoding_outputs > 0 || self->given->step_count > 0;
}

/* For `auto`. It may leave `ahead`, which the first worker takes, or else is to be dropped. */
bool is_sooner_on_cpu(job *self);
void drop_look_ahead(job *self);

/* Takes inputs until there are none left. */
void work_on_inputs(job *self);

/* Runs the workers, showing progress on a terminal, until they finish or are interrupted. */
pxl_status run_workers(job *self);

/* The options with which to open an output, without a device. */
pxl_sink_options sink_options_of(const endpoint *output);

/* An equal part of the device's memory limit. */
uint64_t memory_share(const pxl_device *device, size_t sharers);

/* Standard input, or a named pipe. */
bool is_pipe(const endpoint *input);

/* Adds the count of dropped frames to a message, if there were any. */
void append_drops(const job *self, char *line, size_t size);

void print_summary(const job *self);
void print_stats(const job *self);

#endif
