/* Parsing "name:option=value,option=value". */
#ifndef PXL_PIPELINE_STEP_TEXT_H
#define PXL_PIPELINE_STEP_TEXT_H

#include "ops/operation.h"

#define PXL_LONGEST_STEP 16384

/* An image-valued option has its image's name as its `text`, and no numbers. */
typedef struct pxl_parsed_step {
    const pxl_operation *operation;
    pxl_value values[PXL_MOST_OPTIONS];
    pxl_sample_type type;
    const char *as;   /* without its @; null if it is not given */
    const char *from; /* an image's name, or null */
    char *storage;    /* of all the text */
} pxl_parsed_step;

/* The step is to be cleared even after a failure. */
pxl_status pxl_parse_step(const char *text, pxl_parsed_step *step);
void pxl_parsed_step_clear(pxl_parsed_step *step);

/* The name of the image that option `index` gives, or null. PXL_MOST_OPTIONS stands for `from`. */
const char *pxl_image_named_by(const pxl_parsed_step *step, size_t index);

/* The number in "c0", "c1" …, or -1 for another name. */
int pxl_channel_in_name(const char *name);

#endif
