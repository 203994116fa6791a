/* One submission, and the two engines that can carry it out: our kernels, on any device, and
 * libjpeg-turbo, on the CPU. A job keeps its memory for the next submission. */
#ifndef PXL_JPEG_JOB_H
#define PXL_JPEG_JOB_H

#include "base/error.h"
#include "jpeg/frame.h"

typedef struct pxl_jpeg_job pxl_jpeg_job;
typedef struct pxl_jpeg_kernels pxl_jpeg_kernels;
typedef struct pxl_kernel_job pxl_kernel_job;
typedef struct pxl_libjpeg_job pxl_libjpeg_job;

/* What an encoder's jobs have in common. */
typedef struct pxl_jpeg_context {
    pxl_device *device;
    uint64_t job_memory; /* the most that one job may hold */
    pxl_progress_fn progress;
    void *progress_user;
    pxl_jpeg_kernels *kernels; /* null until they are needed */
} pxl_jpeg_context;

/* After a failure the engine has let go of the images. */
typedef struct pxl_jpeg_engine {
    pxl_status (*start)(pxl_jpeg_job *job);
    /* May be null. Takes a started job as far as it can go without waiting for its download; unless
     * `wait` is set, without waiting at all. False if it had to wait to go on. */
    bool (*advance)(pxl_jpeg_job *job, bool wait);
    /* Sets every frame's file. */
    pxl_status (*finish)(pxl_jpeg_job *job);
    /* Stops any work, and frees what the engine keeps in the job. */
    void (*release)(pxl_jpeg_job *job);
} pxl_jpeg_engine;

struct pxl_jpeg_job {
    pxl_jpeg_context *context;
    pxl_jpeg_settings settings;
    pxl_jpeg_frame *frames;
    size_t frame_count;
    size_t frame_capacity;
    bool is_awaited; /* by a blocking call, so only its own latency counts */
    bool is_taken;
    bool is_finished;
    const pxl_jpeg_engine *engine;
    pxl_kernel_job *kernel_job;
    pxl_libjpeg_job *libjpeg_job;
};

extern const pxl_jpeg_engine pxl_kernel_engine;
extern const pxl_jpeg_engine pxl_libjpeg_engine;

pxl_status pxl_jpeg_kernels_load(pxl_jpeg_context *context);
void pxl_jpeg_kernels_free(pxl_jpeg_context *context);

/* Whether libjpeg-turbo can do the job rightly, and within its memory. */
bool pxl_libjpeg_can_encode(const pxl_jpeg_job *job);

#define PXL_JPEG_CANCELLED PXL_FAIL(PXL_ERROR_CANCELLED, "encoding was cancelled")

/* Makes an encoder on the CPU run our kernels, which is how tests reach them without a GPU. */
pxl_status pxl_jpeg_encoder_use_kernels(pxl_jpeg_encoder *encoder);

#endif
