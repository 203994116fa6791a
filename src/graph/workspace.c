#include "graph/workspace.h"

#include <stdlib.h>

static bool may_go_on(void *user)
{
    const pxl_workspace *self = user;
    return !self->progress || self->progress(self->progress_user, self->done);
}

pxl_status pxl_workspace_poll(pxl_workspace *workspace)
{
    return may_go_on(workspace) ? PXL_OK : PXL_FAIL(PXL_ERROR_CANCELLED, "the work was cancelled");
}

static pxl_status create_queue(pxl_workspace *self, unsigned lane)
{
    PXL_TRY(pxl_queue_create(self->device, &self->queues[lane]));
    self->queues[lane].may_go_on = may_go_on;
    self->queues[lane].user = self;
    return PXL_OK;
}

pxl_status pxl_workspace_open(pxl_workspace *workspace, pxl_device *device)
{
    *workspace =
        (pxl_workspace){.device = pxl_device_retain(device), .is_cpu = pxl_device_pool(device)};
    return create_queue(workspace, 0);
}

void pxl_workspace_close(pxl_workspace *workspace)
{
    for (unsigned lane = 0; lane < PXL_MOST_LANES; lane++)
        pxl_queue_destroy(&workspace->queues[lane]);
    pxl_event_destroy(&workspace->handover);
    for (unsigned i = 0; i < PXL_CHUNKS; i++) {
        pxl_event_destroy(&workspace->chunks[i].copied);
        pxl_buffer_free(workspace->device, &workspace->chunks[i].buffer);
    }
    for (size_t i = 0; i < workspace->kept_count; i++)
        pxl_buffer_free(workspace->device, &workspace->kept[i].buffer);
    free(workspace->kept);
    pxl_shelf_close(&workspace->shelf);
    if (workspace->threads)
        pxl_pool_destroy(workspace->threads);
    pxl_device_close(&workspace->device);
}

static pxl_status put_behind(pxl_workspace *self, unsigned later, unsigned earlier)
{
    PXL_TRY(pxl_queue_record(&self->queues[earlier], PXL_SPINNING, &self->handover));
    return pxl_queue_await(&self->queues[later], &self->handover);
}

pxl_status pxl_workspace_fork(pxl_workspace *workspace)
{
    if (!workspace->queues[1].device)
        PXL_TRY(create_queue(workspace, 1));
    return put_behind(workspace, 1, 0);
}

pxl_status pxl_workspace_join(pxl_workspace *workspace)
{
    return put_behind(workspace, 0, 1);
}

void pxl_workspace_abandon(pxl_workspace *workspace)
{
    for (unsigned lane = 0; lane < PXL_MOST_LANES; lane++)
        if (workspace->queues[lane].device)
            pxl_queue_abandon(&workspace->queues[lane]);
}

/* Frees buffers that are not taken: all, or those that this run has not used. */
static pxl_status free_spares(pxl_workspace *self, bool all)
{
    for (size_t i = self->kept_count; i-- > 0;) {
        pxl_kept_buffer *kept = &self->kept[i];
        if (kept->is_taken || (kept->was_taken && !all))
            continue;
        PXL_TRY(pxl_queue_finish(&self->queues[0]));
        self->kept_bytes -= kept->buffer.size;
        pxl_buffer_free(self->device, &kept->buffer);
        *kept = self->kept[--self->kept_count];
    }
    return PXL_OK;
}

pxl_status pxl_workspace_make_way(pxl_workspace *workspace)
{
    return free_spares(workspace, true);
}

pxl_status pxl_workspace_tidy(pxl_workspace *workspace)
{
    PXL_TRY(free_spares(workspace, false));
    for (size_t i = 0; i < workspace->kept_count; i++)
        workspace->kept[i].was_taken = false;
    return PXL_OK;
}

/* With memory to spare, sizes are rounded up, so that those that follow the content can recur. */
static uint64_t size_to_keep(const pxl_workspace *self, uint64_t size)
{
    uint64_t step = PXL_BUFFER_ALIGNMENT;
    while (step < size / 16)
        step *= 2;
    const uint64_t rounded = pxl_round_up(size, step);
    const bool is_ample = pxl_add(self->taken_bytes, rounded) <= self->limit / 4 &&
                          rounded <= self->device->limits.largest_allocation;
    return is_ample ? rounded : size;
}

/* An OpenCL driver may wait for a buffer's first use to find that it has no room for it. */
static pxl_status allocate_for_certain(pxl_workspace *self, uint64_t size, pxl_buffer *buffer)
{
    PXL_TRY(pxl_buffer_allocate(self->device, PXL_MEMORY_DEVICE, size, buffer));
    if (self->device->limits.has_addresses)
        return PXL_OK;
    pxl_status status =
        pxl_queue_clear(&self->queues[0], pxl_buffer_slice(*buffer, 0, pxl_min(size, 4)));
    if (status == PXL_OK)
        status = pxl_queue_finish(&self->queues[0]);
    if (status != PXL_OK)
        pxl_buffer_free(self->device, buffer);
    return status;
}

static pxl_status keep_another(pxl_workspace *self, uint64_t size, pxl_kept_buffer **added)
{
    if (self->kept_bytes + size > self->limit)
        PXL_TRY(free_spares(self, true));
    pxl_kept_buffer *kept = realloc(self->kept, (self->kept_count + 1) * sizeof *kept);
    if (!kept)
        return PXL_OUT_OF_MEMORY("a list of buffers");
    self->kept = kept;
    *added = &kept[self->kept_count];
    const pxl_status status = allocate_for_certain(self, size, &(*added)->buffer);
    if (status == PXL_ERROR_MEMORY && size > 1)
        self->refused_bytes = self->kept_bytes + size;
    PXL_TRY(status);
    self->kept_count++;
    self->kept_bytes += size;
    return PXL_OK;
}

pxl_status pxl_workspace_take(pxl_workspace *workspace, uint64_t size, pxl_buffer *buffer)
{
    *buffer = (pxl_buffer){0};
    if (size == 0)
        return PXL_OK;
    if (size > pxl_workspace_room(workspace))
        return pxl_workspace_fall_short(workspace, size);
    const uint64_t wanted = size_to_keep(workspace, size);
    pxl_kept_buffer *found = NULL;
    for (size_t i = 0; i < workspace->kept_count && !found; i++)
        if (!workspace->kept[i].is_taken && workspace->kept[i].buffer.size == wanted)
            found = &workspace->kept[i];
    if (!found)
        PXL_TRY(keep_another(workspace, wanted, &found));
    found->is_taken = found->was_taken = true;
    workspace->taken_bytes += wanted;
    *buffer = pxl_buffer_slice(found->buffer, 0, size);
    return PXL_OK;
}

void pxl_workspace_give_back(pxl_workspace *workspace, pxl_buffer *buffer)
{
    for (size_t i = 0; i < workspace->kept_count && buffer->size; i++) {
        pxl_kept_buffer *kept = &workspace->kept[i];
        if (kept->buffer.handle == buffer->handle) {
            kept->is_taken = false;
            workspace->taken_bytes -= kept->buffer.size;
            *buffer = (pxl_buffer){0};
        }
    }
}

pxl_status pxl_workspace_fall_short(pxl_workspace *workspace, uint64_t more)
{
    workspace->needed_bytes = pxl_add(workspace->taken_bytes, more);
    return PXL_FAIL(PXL_ERROR_MEMORY, "the memory limit is too low");
}
