/* Cutting a job into passes that fit its memory. kernels/interface.h explains the words. */
#ifndef PXL_JPEG_PLAN_H
#define PXL_JPEG_PLAN_H

#include "jpeg/job.h"

/* Each group of jpeg_measure and jpeg_write adds up all the groups before it, which is cheap up to
 * about here. It also keeps a pass's offsets within 32 bits. */
#define PXL_JPEG_MOST_GROUPS 8448

typedef struct pxl_jpeg_segments {
    uint32_t mcus; /* in a full segment */
    uint32_t run_mcus;
    uint32_t run_segments;
    uint32_t count;
} pxl_jpeg_segments;

pxl_jpeg_segments pxl_jpeg_cut_segments(const pxl_jpeg_frame *frame, uint32_t restart_interval,
                                        uint32_t lanes);

typedef struct pxl_jpeg_pass {
    size_t first_frame;
    uint32_t first_segment;
    /* The rest is set by pxl_jpeg_plan_pass(). */
    uint32_t frame_count;
    uint32_t group_count;
    bool is_band;
    bool ends_frame;
    uint64_t staged_bytes; /* small planes, gathered on the host to go up in one copy */
    uint64_t upload_bytes; /* planes that go up by themselves */
    uint64_t header_room;
    uint64_t most_output_bytes;
} pxl_jpeg_pass;

/* Takes as many whole frames as fit, or else as many of the first frame's segments. A pass is
 * planned for the worst pixels, so that it can always be repeated with more room. */
pxl_status pxl_jpeg_plan_pass(const pxl_jpeg_job *job, uint32_t lanes, pxl_jpeg_pass *pass);

/* The rows of one plane that a pass reads of a frame, and how they get to the device. */
typedef struct pxl_jpeg_input {
    pxl_plane rows;
    uint64_t first_row;
    uint64_t device_pitch;
    uint64_t device_bytes; /* zero if the kernels read the plane where it is */
    bool is_staged;
} pxl_jpeg_input;

pxl_jpeg_input pxl_jpeg_plan_input(const pxl_jpeg_job *job, const pxl_jpeg_frame *frame,
                                   unsigned plane, uint32_t lanes, const pxl_jpeg_pass *pass);

/* Luma alone is enough for some grey files. */
unsigned pxl_jpeg_planes_read(const pxl_jpeg_frame *frame);

/* The size of a slot that any segment fits. */
uint32_t pxl_jpeg_most_slot_words(uint32_t lanes);

/* The device memory of one image's optimised tables. */
#define PXL_JPEG_TABLE_BYTES ((sizeof(jpeg_count) + sizeof(u32)) * 2 * JPEG_SYMBOLS)

/* Everything but the addresses and the place in the pass. */
void pxl_jpeg_describe_source(const pxl_jpeg_frame *frame, const pxl_jpeg_segments *segments,
                              jpeg_source *source);

#endif
