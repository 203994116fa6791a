/* What tests may ask of a pipeline beyond its public calls. */
#ifndef PXL_PIPELINE_PIPELINE_H
#define PXL_PIPELINE_PIPELINE_H

#include <pixlane/pipeline.h>

/* On the CPU, runs the kernels that a GPU would, in place of those that work along rows. */
void pxl_pipeline_use_gpu_kernels(pxl_pipeline *pipeline);

#endif
