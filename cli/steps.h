/* From -f and -o to a flow, for `run` and `serve`. */
#ifndef CLI_STEPS_H
#define CLI_STEPS_H

#include "arguments.h"

#include <pixlane/flow.h>

/* `sinks` has one for each -o, or without any -o one that follows the last step. Destroy the flow
 * even after a failure. */
pxl_status create_flow(const arguments *given, const pxl_flow_options *options,
                       pxl_sink *const *sinks, pxl_flow **flow);

/* Refuses a wrong step, without a device or a file. */
pxl_status check_steps(const arguments *given);

/* Applies an input's --channel and --per-slice. */
pxl_status choose_for_input(pxl_flow *flow, const endpoint *input);

/* Whether the input's frames must be decoded, whatever the outputs could do without. */
bool needs_pixels(const arguments *given, const endpoint *input);

/* The size above which a TIFF's frame is read in parts, when so many streams run at once. */
uint64_t largest_loaded_frame(const settings *given, size_t streams);

#endif
