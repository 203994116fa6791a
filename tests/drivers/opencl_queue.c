/* The stand-in OpenCL driver's queues. Work is done by the time that it is queued. */
#include "drivers/opencl.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define EVENTS cl_uint wait_count, const cl_event *waits, cl_event *event
#define RECTANGLE                                                                         \
    const size_t *origin, const size_t *other_origin, const size_t *region, size_t pitch, \
        size_t slice_pitch, size_t other_pitch, size_t other_slice_pitch

static atomic_size_t uploaded_bytes;

__attribute__((destructor)) static void report_uploads(void)
{
    if (getenv("STAND_IN_COUNTS"))
        fprintf(stderr, "uploaded %zu\n", atomic_load(&uploaded_bytes));
}

static cl_command_queue create_queue(cl_context context, cl_device_id device,
                                     cl_command_queue_properties properties, cl_int *result)
{
    return new_handle(__func__, context, result);
}

static cl_int give_event(cl_command_queue queue, cl_event *event)
{
    cl_int result = CL_SUCCESS;
    if (event)
        *event = new_handle(__func__, queue, &result);
    return result;
}

static cl_int describe_event(cl_event event, cl_event_info question, ANSWER_PARAMETERS)
{
    return question == CL_EVENT_COMMAND_EXECUTION_STATUS ? ANSWER(cl_int, fault_in("event_status"))
                                                         : CL_INVALID_VALUE;
}

static cl_int retain_event(cl_event event)
{
    ((object *)event)->references++;
    return CL_SUCCESS;
}

static cl_int wait_for_events(cl_uint count, const cl_event *events)
{
    return fault_in(__func__);
}

static cl_int barrier(cl_command_queue queue, EVENTS)
{
    return give_event(queue, event);
}

static cl_int finish(cl_command_queue queue)
{
    return fault_in(__func__);
}

static cl_int flush(cl_command_queue queue)
{
    return fault_in(__func__);
}

/* Null if the bytes are not all in the buffer. */
static uint8_t *bytes_in(cl_mem memory, size_t offset, size_t size)
{
    const object *buffer = (const object *)memory;
    return offset + size <= buffer->size ? buffer->bytes + offset : NULL;
}

/* Like some real drivers, it wants the last row's padding to be there too. */
static uint8_t *rows_in(cl_mem memory, const size_t *origin, const size_t *region, size_t pitch)
{
    return bytes_in(memory, origin[0] + origin[1] * pitch, region[1] * pitch);
}

static cl_int transfer(cl_command_queue queue, uint8_t *to, size_t to_pitch, const uint8_t *from,
                       size_t from_pitch, const size_t *region, cl_event *event)
{
    MAY_FAIL();
    if (!to || !from)
        return CL_INVALID_VALUE;
    copy_rectangle(to, to_pitch, from, from_pitch, region[0], region[1]);
    return give_event(queue, event);
}

static cl_int read_bytes(cl_command_queue queue, cl_mem memory, cl_bool blocks, size_t offset,
                         size_t size, void *host, EVENTS)
{
    return transfer(queue, host, 0, bytes_in(memory, offset, size), 0, (size_t[]){size, 1}, event);
}

static cl_int write_bytes(cl_command_queue queue, cl_mem memory, cl_bool blocks, size_t offset,
                          size_t size, const void *host, EVENTS)
{
    uploaded_bytes += size;
    return transfer(queue, bytes_in(memory, offset, size), 0, host, 0, (size_t[]){size, 1}, event);
}

static cl_int copy_bytes(cl_command_queue queue, cl_mem from, cl_mem to, size_t from_offset,
                         size_t to_offset, size_t size, EVENTS)
{
    return transfer(queue, bytes_in(to, to_offset, size), 0, bytes_in(from, from_offset, size), 0,
                    (size_t[]){size, 1}, event);
}

static cl_int read_rows(cl_command_queue queue, cl_mem memory, cl_bool blocks, RECTANGLE,
                        void *host, EVENTS)
{
    return transfer(queue, host, other_pitch, rows_in(memory, origin, region, pitch), pitch, region,
                    event);
}

static cl_int write_rows(cl_command_queue queue, cl_mem memory, cl_bool blocks, RECTANGLE,
                         const void *host, EVENTS)
{
    uploaded_bytes += region[0] * region[1];
    return transfer(queue, rows_in(memory, origin, region, pitch), pitch, host, other_pitch, region,
                    event);
}

static cl_int copy_rows(cl_command_queue queue, cl_mem from, cl_mem to, RECTANGLE, EVENTS)
{
    return transfer(queue, rows_in(to, other_origin, region, other_pitch), other_pitch,
                    rows_in(from, origin, region, pitch), pitch, region, event);
}

static cl_int fill(cl_command_queue queue, cl_mem memory, const void *pattern, size_t pattern_size,
                   size_t offset, size_t size, EVENTS)
{
    uint8_t *to = (offset | size) % pattern_size ? NULL : bytes_in(memory, offset, size);
    return transfer(queue, to, pattern_size, pattern, 0,
                    (size_t[]){pattern_size, size / pattern_size}, event);
}

static void *map(cl_command_queue queue, cl_mem memory, cl_bool blocks, cl_map_flags flags,
                 size_t offset, size_t size, EVENTS, cl_int *result)
{
    *result = fault_in(__func__);
    return *result ? NULL : bytes_in(memory, offset, size);
}

static cl_int unmap(cl_command_queue queue, cl_mem memory, void *host, EVENTS)
{
    return CL_SUCCESS;
}

static cl_int set_argument(cl_kernel handle, cl_uint index, size_t size, const void *value)
{
    MAY_FAIL();
    object *kernel = (object *)handle;
    if (index == 0 && size == kernel->call.kernel->params_size)
        memcpy(kernel->params, value, size);
    else if (index == 1 && size == sizeof kernel->places)
        memcpy(&kernel->places, value, size);
    else if (index == 2 && size > 0 && !value)
        kernel->call.group_bytes = size;
    else if (index - 3 < KERNEL_MAX_BUFFERS && size == sizeof(cl_mem))
        kernel->buffers[index - 3] = *(const object *const *)value;
    else
        return CL_INVALID_ARG_SIZE;
    return CL_SUCCESS;
}

static cl_int launch(cl_command_queue queue, cl_kernel handle, cl_uint axes, const size_t *offset,
                     const size_t *lanes_in_all, const size_t *lanes, EVENTS)
{
    MAY_FAIL();
    const object *kernel = (const object *)handle;
    kernel_call call = kernel->call;
    call.params = kernel->params;
    call.first = kernel->places.first_group;
    call.groups = *lanes_in_all / *lanes;
    call.lanes = *lanes;
    for (size_t i = 0; i < KERNEL_MAX_BUFFERS; i++)
        if (kernel->buffers[i])
            call.buffers.at[i] = kernel->buffers[i]->bytes + kernel->places.offsets[i];
    return run_kernel(kernel->card, &call) ? give_event(queue, event) : CL_INVALID_WORK_GROUP_SIZE;
}

void add_queue_functions(void)
{
    dispatch.clCreateCommandQueue = create_queue;
    dispatch.clReleaseCommandQueue = (cl_int(*)(cl_command_queue))release_handle;
    dispatch.clReleaseEvent = (cl_int(*)(cl_event))release_handle;
    dispatch.clGetEventInfo = describe_event;
    dispatch.clRetainEvent = retain_event;
    dispatch.clWaitForEvents = wait_for_events;
    dispatch.clEnqueueBarrierWithWaitList = barrier;
    dispatch.clFinish = finish;
    dispatch.clFlush = flush;
    dispatch.clEnqueueReadBuffer = read_bytes;
    dispatch.clEnqueueWriteBuffer = write_bytes;
    dispatch.clEnqueueCopyBuffer = copy_bytes;
    dispatch.clEnqueueReadBufferRect = read_rows;
    dispatch.clEnqueueWriteBufferRect = write_rows;
    dispatch.clEnqueueCopyBufferRect = copy_rows;
    dispatch.clEnqueueFillBuffer = fill;
    dispatch.clEnqueueMapBuffer = map;
    dispatch.clEnqueueUnmapMemObject = unmap;
    dispatch.clSetKernelArg = set_argument;
    dispatch.clEnqueueNDRangeKernel = launch;
}
