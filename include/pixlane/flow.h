/* From frames, through steps, to sinks: what `pixlane run` does with each frame. Link with
 * libpixlane-io.
 *
 * Steps run on each channel of a frame, and leave its alpha alone. "@c0", "@c1" … are the frame's
 * channels, or the components of its only image. A file that a step names is read once; its name
 * may hold {name}, {dir} and {stream}. Results keep their frame's number, time and metadata.
 *
 * One thread at a time may use a flow and its sinks. */
#ifndef PIXLANE_FLOW_H
#define PIXLANE_FLOW_H

#include <pixlane/io.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct pxl_flow pxl_flow;

typedef struct pxl_flow_options {
    size_t struct_size;
    /* Must stay open as long as the flow. If it is null, the flow opens the default device when it
     * needs one. Give the source and the sinks the same, so that frames can stay on it. */
    pxl_device *device;
    /* For the steps, their results and the sinks' JPEG encoders together; by default the device's
     * limit. A stack of more than an eighth of it is made in a file, and not in host memory. */
    uint64_t memory_limit;
    pxl_progress_fn progress; /* the part done of a frame that is long enough to be cut up */
    void *progress_user;
} pxl_flow_options;

/* Touches no device and no file. `options` may be null. */
PXL_API pxl_status pxl_flow_create(const pxl_flow_options *options, pxl_flow **flow);
PXL_API void pxl_flow_destroy(pxl_flow **flow);

/* Steps and outputs are added in order, before the first frame. A step is checked as by
 * pxl_pipeline_add_step(). An output gets the result of the steps so far, and is refused if that is
 * a table and it holds images, or the reverse. The sink stays the caller's, to flush, finish and
 * close; it must be open whenever the flow is given a frame. */
PXL_API pxl_status pxl_flow_add_step(pxl_flow *flow, const char *step);
PXL_API pxl_status pxl_flow_add_output(pxl_flow *flow, pxl_sink *sink);

/* From now on, takes one channel, counting from 0, or all with -1; of a frame with one image, that
 * is a component, such as red. */
PXL_API pxl_status pxl_flow_set_channel(pxl_flow *flow, int channel);

/* From now on, steps see each slice of a stack as a 2D image, or else the whole stack. */
PXL_API pxl_status pxl_flow_set_per_slice(pxl_flow *flow, bool per_slice);

/* Runs the steps on a frame, and writes the results to the sinks. After a failure, abandon their
 * streams or call pxl_sink_drop_file(); the flow is still usable. */
PXL_API pxl_status pxl_flow_write(pxl_flow *flow, pxl_frame *frame);

/* Names the files that the steps would read for the input `source_name`, without opening them. */
PXL_API pxl_status pxl_flow_list_files(const pxl_flow *flow, const char *source_name,
                                       const pxl_source_options *options, pxl_path_fn visit,
                                       void *user);

#ifdef __cplusplus
}
#endif

#endif
