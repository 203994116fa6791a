#ifndef PXL_BASE_USUAL_DEPTH_H
#define PXL_BASE_USUAL_DEPTH_H

/* A JPEG encoder's submissions in flight on a GPU, by default. Enough to overlap uploads, kernels
 * and downloads, and to fill the GPU while frames' tables are built. */
#define PXL_USUAL_GPU_DEPTH 10

#endif
