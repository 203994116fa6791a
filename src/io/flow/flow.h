/* The inside of a flow. */
#ifndef PXL_IO_FLOW_FLOW_H
#define PXL_IO_FLOW_FLOW_H

#include <pixlane/flow.h>
#include <pixlane/pipeline.h>

#include "io/sink.h"

/* The pixel aspect that the steps make of one that a frame of some size has. */
typedef struct pxl_flow_aspect {
    uint64_t width;
    uint64_t height;
    pxl_rate given;
    pxl_rate made;
} pxl_flow_aspect;

/* One output of a pipeline, and the sinks that share it. */
typedef struct pxl_flow_result {
    size_t steps_before;
    bool is_table;
    pxl_sink **sinks;
    size_t sink_count;
    pxl_frame_pool *pool;
    /* Of the frame at hand. */
    pxl_image_desc shape;
    pxl_flow_aspect aspect;
    pxl_frame *frame;
    bool is_in_sink; /* which has then begun to write it */
} pxl_flow_result;

/* An image that the steps name. */
typedef struct pxl_flow_operand {
    char *path;      /* that `file` was read from */
    pxl_frame *file; /* null for a channel */
    pxl_frame *copy; /* of `file`, on the device; may be null */
    bool copy_was_tried;
    pxl_image *slice;
} pxl_flow_operand;

struct pxl_flow {
    pxl_flow_options options;
    char *steps[PXL_PIPELINE_MAX_STEPS];
    size_t step_count;
    bool ends_in_table;
    pxl_pipeline *checker;     /* has the steps and no device */
    pxl_flow_result untouched; /* for the outputs before any step */
    pxl_flow_result results[PXL_PIPELINE_MAX_OUTPUTS];
    size_t result_count;
    int channel;
    bool per_slice;
    bool is_transparent; /* as the latest frame with alpha was */

    /* From the first frame on. */
    bool has_started;
    pxl_device *device;
    pxl_pipeline *pipeline;
    pxl_pipeline *picker; /* takes a component for the outputs before any step */
    pxl_flow_operand *operands;
    size_t operand_count;
    uint64_t frames;

    uint64_t memory_limit;
    uint64_t steps_sharers;        /* a pipeline has the limit divided by this */
    uint64_t device_result_memory; /* for each result */
    uint64_t copies_memory;        /* of the steps' share, set aside for the operands' copies */
    bool has_no_room_for_copies;
    bool is_gpu;

    /* The runs of the pipeline that the frame at hand takes: one for each channel, or slice. */
    uint64_t runs_done;
    uint64_t run_count;
};

/* These are about memory. */

/* Divides the limit, and gives the JPEG sinks their parts. */
void pxl_flow_share_memory(pxl_flow *flow);
uint64_t pxl_flow_most_on_host(const pxl_flow *flow);

/* Makes the result's frame, of its shape, wherever that is best kept. */
pxl_status pxl_flow_place(const pxl_flow *flow, pxl_flow_result *result, const pxl_frame *origin,
                          uint32_t channels);

/* The first copies an operand's file to a GPU, if it fits, and the second gives the steps that
 * memory back for good. Both may destroy the pipeline, since its limit changes. */
void pxl_flow_copy_to_device(pxl_flow *flow, pxl_flow_operand *operand);
void pxl_flow_drop_copies(pxl_flow *flow);

/* Restates a pipeline's want of memory in terms of the flow's limit. */
pxl_status pxl_flow_explain(const pxl_flow *flow, pxl_status status);

/* These are about the images that steps name. */

pxl_status pxl_flow_check_operands(const pxl_flow *flow);

/* Reads the files for a frame, and copies to the device those that will be used again. */
pxl_status pxl_flow_load_operands(pxl_flow *flow, const pxl_frame *frame);

/* Supplies them for one channel of a frame, and for one slice if `by_slice`. */
pxl_status pxl_flow_supply(pxl_flow *flow, const pxl_frame *frame, uint32_t channel, bool by_slice,
                           uint64_t slice);
void pxl_flow_clear_operands(pxl_flow *flow);

/* Sets the aspect of the pipeline's output `index`, once its images are supplied. */
pxl_status pxl_flow_find_aspect(pxl_pipeline *pipeline, const pxl_frame *frame, size_t index,
                                pxl_flow_result *result);

/* A pxl_progress_fn for the run at hand, whose `user` is the flow. */
bool pxl_flow_progress(void *user, double done);

pxl_status pxl_flow_run(pxl_flow *flow, pxl_frame *frame);

/* Opens the device and makes the pipeline, as far as that has not been done. */
pxl_status pxl_flow_need_pipeline(pxl_flow *flow, pxl_pipeline **pipeline);

#endif
