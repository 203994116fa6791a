/* A pass fills stores from other stores, tile by tile. It is the one tiler: the planner picks the
 * tiles, and each tile gets a schedule of boxes to load or make, and of where each lies. */
#ifndef PXL_GRAPH_PASS_H
#define PXL_GRAPH_PASS_H

#include "graph/store.h"

#include <pixlane/pipeline.h>

/* Twice a tile's step, so that rows of subsampled chroma stay aligned too. */
#define PXL_CUT_STEP ((int64_t)2 * TILE_STEP)

typedef struct pxl_target {
    const pxl_stage *stage;
    const pxl_store *store; /* null if the stage is run for its own sake */
} pxl_target;

typedef struct pxl_pass {
    pxl_stage *const *stages;
    size_t stage_count;
    /* These two go by a stage's index. One that has a store is read from it, not made. */
    pxl_store *const *stores;
    const pxl_buffer *constants;
    const pxl_target *targets;
    size_t target_count;

    /* For walks; see survey.h. */
    bool is_in_order;
    bool is_uncut[3];
    bool is_in_slabs;
    bool (*skips)(const void *user, pxl_box box);
    const void *user;
    uint64_t most_pixels;
    int64_t sides[3];

    double done_after; /* the progress at its end */
} pxl_pass;

/* The largest target is cut into tiles of these sides, and the others into as many. */
typedef struct pxl_tiling {
    int64_t whole[3];
    int64_t sides[3];
    int64_t counts[3];
    uint64_t count;
} pxl_tiling;

/* A result is made more than once where its users want parts of it that lie far apart. */
#define PXL_MOST_JOBS_PER_STAGE 4
#define PXL_NO_JOB UINT32_MAX

/* Loading or making one box of one stage. */
typedef struct pxl_job {
    pxl_box box;
    uint32_t inputs[PXL_MOST_INPUTS];
    uint32_t last_user;
    const pxl_store *home; /* where it lies in place, if it does */
    const pxl_store *like; /* the store that it is copied from or to, if any */
    uint64_t offset;       /* otherwise, in the lane's arena */
    uint64_t bytes;
    uint64_t scratch_offset;
    uint64_t scratch_bytes;
} pxl_job;

/* Job n of a stage is number PXL_MOST_JOBS_PER_STAGE * index + n, and they run in that order. */
typedef struct pxl_schedule {
    pxl_job *jobs;
    uint8_t *job_counts; /* by stage */
    uint32_t *alive;     /* while it is being made */
    size_t stage_capacity;
    uint32_t target_jobs[PXL_PIPELINE_MAX_OUTPUTS];
    pxl_box target_boxes[PXL_PIPELINE_MAX_OUTPUTS];
    uint64_t arena_bytes;
    uint64_t most_pixels; /* in any box, with its padding */
    double cost;          /* roughly in bytes that the device moves */
} pxl_schedule;

/* It starts zeroed. */
pxl_status pxl_schedule_reserve(pxl_schedule *schedule, size_t stage_count);
void pxl_schedule_free(pxl_schedule *schedule);
void pxl_schedule_tile(pxl_schedule *schedule, const pxl_pass *pass, const pxl_tiling *tiling,
                       uint64_t tile);

/* The part of a target that a tile holds; it may be empty. */
pxl_box pxl_target_box(const pxl_shape *shape, const pxl_tiling *tiling, uint64_t tile);

typedef struct pxl_plan {
    pxl_tiling tiling;
    unsigned lanes;
    uint64_t arena_bytes; /* of each lane */
} pxl_plan;

#define PXL_KEPT_PLANS 16

/* What passes keep between them. It starts zeroed. */
typedef struct pxl_tiler {
    pxl_workspace workspace;
    pxl_schedule schedules[PXL_MOST_LANES];
    struct {
        uint64_t key;
        pxl_plan plan;
    } plans[PXL_KEPT_PLANS];
} pxl_tiler;

/* Picks the cheapest tiles that fit the room in the workspace. */
pxl_status pxl_pass_plan(pxl_tiler *tiler, const pxl_pass *pass, pxl_plan *plan);

/* The room that the smallest tiles need. */
pxl_status pxl_pass_least_bytes(pxl_tiler *tiler, const pxl_pass *pass, uint64_t *bytes);

/* Afterwards, all the work is on the first queue or before it. */
pxl_status pxl_pass_run(pxl_tiler *tiler, const pxl_pass *pass, const pxl_plan *plan);

#endif
