/* What a pipeline keeps on its device from run to run: queues, and memory within its limit. */
#ifndef PXL_GRAPH_WORKSPACE_H
#define PXL_GRAPH_WORKSPACE_H

#include "base/checked.h"
#include "base/shelf.h"
#include "device/cpu/pool.h"
#include "device/device.h"

#include <pixlane/status.h>

/* While one lane's tile is worked on, the other's is on its way in or out. */
#define PXL_MOST_LANES 2
#define PXL_CHUNKS 3

typedef struct pxl_kept_buffer {
    pxl_buffer buffer;
    bool is_taken;
    bool was_taken; /* in this run */
} pxl_kept_buffer;

/* Pinned memory through which external pixels pass. */
typedef struct pxl_chunk {
    pxl_buffer buffer;
    pxl_event copied;
} pxl_chunk;

typedef struct pxl_workspace {
    pxl_device *device;
    bool is_cpu;
    bool prefers_rows; /* as the graph does */
    /* Outside a pass, only the first has work. The second is made when it is first needed. */
    pxl_queue queues[PXL_MOST_LANES];
    pxl_event handover;
    pxl_chunk chunks[PXL_CHUNKS];
    unsigned next_chunk;
    pxl_shelf *shelf; /* these two are made when a survey first wants them */
    pxl_pool *threads;

    uint64_t limit;
    uint64_t taken_bytes;
    uint64_t kept_bytes; /* taken or not */
    pxl_kept_buffer *kept;
    size_t kept_count;
    /* After a failure for want of memory, one of these says which kind it was. */
    uint64_t needed_bytes;  /* a limit that would have got further */
    uint64_t refused_bytes; /* all that was wanted when the device refused, within the limit */

    pxl_progress_fn progress;
    void *progress_user;
    double done;
} pxl_workspace;

/* It must stay where it is, and is to be closed even after a failure. */
pxl_status pxl_workspace_open(pxl_workspace *workspace, pxl_device *device);
void pxl_workspace_close(pxl_workspace *workspace);

/* Makes the second queue ready, behind all that is on the first. */
pxl_status pxl_workspace_fork(pxl_workspace *workspace);
/* Puts the first queue behind all that is on the second. */
pxl_status pxl_workspace_join(pxl_workspace *workspace);
/* Waits after a failure, and keeps its message. */
void pxl_workspace_abandon(pxl_workspace *workspace);

static inline uint64_t pxl_workspace_room(const pxl_workspace *workspace)
{
    return workspace->limit - pxl_min(workspace->taken_bytes, workspace->limit);
}

/* Device memory, used again where possible. A buffer may be given back while the first queue still
 * works on it. Giving back an empty one does nothing. */
pxl_status pxl_workspace_take(pxl_workspace *workspace, uint64_t size, pxl_buffer *buffer);
void pxl_workspace_give_back(pxl_workspace *workspace, pxl_buffer *buffer);

/* Ends a run: frees what it had no use for. */
pxl_status pxl_workspace_tidy(pxl_workspace *workspace);

/* Frees all that is not taken. */
pxl_status pxl_workspace_make_way(pxl_workspace *workspace);

/* Fails because `more` bytes, beside what has been taken, do not fit the limit. */
pxl_status pxl_workspace_fall_short(pxl_workspace *workspace, uint64_t more);

/* Tells the progress callback of `done`, and fails if it cancels. */
pxl_status pxl_workspace_poll(pxl_workspace *workspace);

#endif
