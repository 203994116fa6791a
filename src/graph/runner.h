/* Running a graph on images: surveys cut it into passes, with stores between them. */
#ifndef PXL_GRAPH_RUNNER_H
#define PXL_GRAPH_RUNNER_H

#include "graph/pass.h"
#include "graph/survey.h"

/* An input stage with its image, or an output with its image or the place for its table. */
typedef struct pxl_binding {
    const pxl_stage *stage;
    const pxl_image *image;
    pxl_table **table;
} pxl_binding;

typedef struct pxl_bindings {
    const pxl_binding *inputs;
    size_t input_count;
    const pxl_binding *outputs;
    size_t output_count;
} pxl_bindings;

struct pxl_runner {
    pxl_tiler tiler;
    uint64_t own_limit; /* 0 for none */
    uint64_t ceiling;   /* what the device was found to have, if that is less than it says */
    const pxl_graph *graph;

    /* These go by a stage's index. */
    pxl_buffer *constants;
    pxl_store **stores;
    pxl_buffer (*slots)[PXL_SURVEY_SLOTS];
    bool *is_needed;

    /* Of the run in progress. */
    const pxl_bindings *bindings;
    pxl_store *wrapped; /* the inputs, then the outputs */
    pxl_store *made;    /* a list of our own */
    bool is_filled[PXL_PIPELINE_MAX_OUTPUTS];
    bool may_keep_on_device;
    bool has_kept_on_device;
    uint64_t *least_bytes; /* if set, nothing is run, and passes raise this instead */
    double done_after;     /* the progress at the end of this survey, or of the last pass */
};

/* It starts zeroed, must stay where it is, and is to be closed even after a failure. */
pxl_status pxl_runner_open(pxl_runner *runner, pxl_device *device,
                           const pxl_pipeline_options *options);
void pxl_runner_close(pxl_runner *runner);

/* Waits, and lets go of the graph, which may then change. */
void pxl_runner_forget_graph(pxl_runner *runner);

/* Queues the work. Until it is forgotten, the graph and the number of bindings stay the same. */
pxl_status pxl_runner_submit(pxl_runner *runner, const pxl_graph *graph,
                             const pxl_bindings *bindings);

/* Makes the streams of the bound images wait for the work that has been queued. */
pxl_status pxl_runner_signal_streams(pxl_runner *runner, const pxl_bindings *bindings);

pxl_status pxl_runner_finish(pxl_runner *runner);

/* One try at the run in progress, within the workspace's limit; and as many as it takes. */
pxl_status pxl_runner_attempt(pxl_runner *self);
pxl_status pxl_runner_attempt_until_it_fits(pxl_runner *self);

/* For surveys: a store that the runner owns until no stage has it. */
pxl_status pxl_runner_add_store(pxl_runner *runner, const pxl_shape *shape, pxl_store **store);

#endif
