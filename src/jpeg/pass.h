/* Running one planned pass on the device. */
#ifndef PXL_JPEG_PASS_H
#define PXL_JPEG_PASS_H

#include "jpeg/plan.h"

struct pxl_jpeg_kernels {
    pxl_kernel count_symbols;
    pxl_kernel build_tables;
    pxl_kernel code;
    pxl_kernel code_kept;
    pxl_kernel measure;
    pxl_kernel write;
    uint32_t code_lanes;
    uint32_t pack_lanes;
    pxl_buffer constants;
    /* On their jobs' own queues, downloads would share the bus and end together. Then the next jobs
     * would start together too, with the bus idle meanwhile. */
    pxl_queue downloads;
    /* The most that any pass has needed. Passes get at least this, so a stream soon stops repeating
     * them, without every frame in flight reserving the worst case. */
    uint32_t slot_words_seen;
    uint64_t output_bytes_seen;
};

/* The steps of a pass. Tables of a whole image take all three at once; for an image in bands, every
 * band is counted before any is coded. */
enum {
    PXL_JPEG_CLEAR_COUNTS = 1,
    PXL_JPEG_COUNT = 2,
    PXL_JPEG_BUILD_TABLES = 4,
    PXL_JPEG_CODE = 8,
};

struct pxl_kernel_job {
    pxl_queue queue;
    /* These only grow. */
    pxl_buffer workspace; /* device */
    pxl_buffer tables;    /* device; lasts from band to band */
    pxl_buffer staging;   /* pinned; goes to the start of the workspace */
    pxl_buffer results;   /* pinned; the report, the images' ends, their tables */
    pxl_buffer output;    /* pinned; all the job's files */
    uint64_t output_used;

    pxl_jpeg_pass pass;
    unsigned steps;
    jpeg_pack_params pack; /* as launched; the lead is carried from band to band */
    pxl_buffer written;    /* where the pass writes: in the workspace, or straight in `output` */

    bool is_downloading;
    pxl_event downloaded;
    size_t *file_starts; /* in `output`, which may move */
    size_t file_capacity;
    pxl_kept_status failure; /* met while advancing, for when the job is received */
    double done;             /* as last reported */
};

/* Queues the job's pass and steps. */
pxl_status pxl_jpeg_launch_pass(pxl_jpeg_job *job);

/* Makes room in the output for `size` more bytes, keeping those that are there. */
pxl_status pxl_jpeg_reserve_output(pxl_jpeg_job *job, uint64_t size);

/* Where a pass's tables start in its results. */
uint64_t pxl_jpeg_tables_offset(const pxl_jpeg_pass *pass);

#endif
