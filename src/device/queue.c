/* Queues: checks each piece of work, then hands it to the back end. */
#include "device/backend.h"

#include "base/checked.h"
#include "base/error.h"
#include "device/slicer.h"
#include "device/staging.h"

#include <stdio.h>
#include <string.h>

/* Less would be one or two pieces, which threads cannot share. */
#define LEAST_STAGED_DOWNLOAD (2 << 20)

pxl_status pxl_queue_create(pxl_device *device, pxl_queue *queue)
{
    *queue = (pxl_queue){.device = device};
    const pxl_status status = ON_DEVICE(device, create_queue(queue));
    if (status != PXL_OK)
        *queue = (pxl_queue){0};
    return status;
}

void pxl_queue_destroy(pxl_queue *queue)
{
    if (!queue->device)
        return;
    pxl_queue_abandon(queue);
    pxl_event_destroy(&queue->handover);
    pxl_event_destroy(&queue->drained);
    queue->device->backend->destroy_queue(queue);
    *queue = (pxl_queue){0};
}

static bool holds_rows(pxl_buffer buffer, uint64_t pitch, const pxl_copy *copy)
{
    return pitch >= copy->row_bytes &&
           pxl_add(pxl_multiply(pitch, copy->rows - 1), copy->row_bytes) <= buffer.size;
}

pxl_status pxl_queue_copy_rows(pxl_queue *queue, const pxl_copy *copy)
{
    if (copy->rows == 0 || copy->row_bytes == 0)
        return PXL_OK;
    if (!holds_rows(copy->to, copy->to_pitch, copy) ||
        !holds_rows(copy->from, copy->from_pitch, copy))
        return PXL_FAIL(PXL_ERROR_ARGUMENT, "a copy runs past the end of its buffer");
    pxl_copy simplest = *copy;
    if (copy->to_pitch == copy->row_bytes && copy->from_pitch == copy->row_bytes) {
        simplest.row_bytes = simplest.to_pitch = simplest.from_pitch = copy->row_bytes * copy->rows;
        simplest.rows = 1;
    }
    const bool is_long_download =
        !copy->from.host && copy->row_bytes * copy->rows >= LEAST_STAGED_DOWNLOAD;
    if ((!copy->to.host && pxl_path_from(queue->device, copy->from) == PXL_UPLOAD_STAGED) ||
        (is_long_download && pxl_path_from(queue->device, copy->to) == PXL_UPLOAD_STAGED))
        return pxl_copy_staged(queue, &simplest);
    return ON_DEVICE(queue->device, copy(queue, &simplest));
}

pxl_status pxl_queue_copy(pxl_queue *queue, pxl_buffer to, pxl_buffer from, uint64_t size)
{
    return pxl_queue_copy_rows(queue, &(pxl_copy){to, from, size, 1, size, size});
}

void pxl_copy_on_host(const pxl_copy *copy)
{
    for (uint64_t row = 0; row < copy->rows; row++)
        memcpy(copy->to.host + row * copy->to_pitch, copy->from.host + row * copy->from_pitch,
               copy->row_bytes);
}

pxl_status pxl_queue_clear(pxl_queue *queue, pxl_buffer buffer)
{
    if (buffer.size == 0 || buffer.memory != PXL_MEMORY_DEVICE)
        return PXL_FAIL(PXL_ERROR_ARGUMENT, "only device memory can be cleared");
    return ON_DEVICE(queue->device, clear(queue, buffer));
}

static bool kernels_reach(const pxl_device *device, pxl_buffer buffer)
{
    return buffer.size == 0 || buffer.memory == PXL_MEMORY_DEVICE ||
           (buffer.memory == PXL_MEMORY_PINNED && device->limits.kernels_reach_pinned);
}

static pxl_status check_launch(const pxl_device *device, const pxl_launch *launch)
{
    const pxl_kernel *kernel = launch->kernel;
    const char *name = kernel->info->name;
    if (launch->params_size != kernel->info->params_size)
        return PXL_FAIL(PXL_ERROR_ARGUMENT, "kernel %s was given the wrong parameters", name);
    if (launch->lanes == 0 || launch->lanes % KERNEL_LANE_STEP != 0 ||
        launch->lanes > kernel->most_lanes || launch->groups > INT32_MAX ||
        launch->group_bytes > device->limits.most_group_bytes)
        return PXL_FAIL(PXL_ERROR_ARGUMENT,
                        "%s cannot run %s in %u groups of %u lanes with %u shared bytes",
                        device->info.id, name, launch->groups, launch->lanes, launch->group_bytes);
    for (unsigned i = 0; i < KERNEL_MAX_BUFFERS; i++)
        if (!kernels_reach(device, launch->buffers[i]))
            return PXL_FAIL(PXL_ERROR_ARGUMENT, "kernel %s cannot reach its buffer %u", name, i);
    return PXL_OK;
}

pxl_status pxl_queue_launch(pxl_queue *queue, const pxl_launch *launch)
{
    PXL_TRY(check_launch(queue->device, launch));
    if (launch->groups == 0)
        return PXL_OK;
    return pxl_launch_in_slices(queue, launch);
}

bool pxl_queue_is_idle(pxl_queue *queue)
{
    return queue->device->backend->is_idle(queue);
}

/* Spinning is quickest, until it takes the cores from the threads that have work to queue. */
static pxl_status wait_for_work(pxl_queue *queue)
{
    pxl_device *device = queue->device;
    if (!device->limits.has_streams)
        return device->backend->finish(queue);
    const bool sleeps = atomic_fetch_sub(&device->spinners_left, 1) <= 0 &&
                        pxl_queue_record(queue, PXL_SLEEPING, &queue->drained) == PXL_OK;
    if (sleeps)
        atomic_fetch_add(&device->spinners_left, 1);
    const pxl_status status =
        sleeps ? device->backend->wait(&queue->drained) : device->backend->finish(queue);
    if (!sleeps)
        atomic_fetch_add(&device->spinners_left, 1);
    return status;
}

pxl_status pxl_queue_finish(pxl_queue *queue)
{
    /* Even on a lost device, so that the driver lets go of the host's memory. */
    const pxl_status status = pxl_device_watch(queue->device, wait_for_work(queue));
    PXL_TRY(pxl_device_check(queue->device));
    return status;
}

pxl_status pxl_queue_finish_until(pxl_queue *queue, const pxl_event *event)
{
    pxl_device *device = queue->device;
    const bool spins = atomic_fetch_sub(&device->spinners_left, 1) > 0 ||
                       !device->limits.has_streams || pxl_event_has_happened(event);
    const pxl_status status = spins ? pxl_event_wait(event) : PXL_OK;
    atomic_fetch_add(&device->spinners_left, 1);
    return spins ? status : pxl_queue_finish(queue);
}

pxl_status pxl_device_synchronize(pxl_device *device)
{
    return ON_DEVICE(device, synchronize(device));
}

void pxl_queue_abandon(pxl_queue *queue)
{
    char message[PXL_MESSAGE_SIZE];
    snprintf(message, sizeof message, "%s", pxl_last_error());
    if (pxl_queue_finish(queue) != PXL_OK)
        pxl_set_error(PXL_OK, "%s", message);
}
