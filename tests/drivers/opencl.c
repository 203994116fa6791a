/* The stand-in OpenCL driver's platform, devices, buffers and programs. */
#include "drivers/opencl.h"

#include <stdlib.h>
#include <string.h>

#define BINARY "the stand-in's binary"

cl_icd_dispatch dispatch;
static object platform = {.dispatch = &dispatch};
static object devices[MOST_CARDS];

cl_int answer(const void *value, size_t size, size_t capacity, void *place, size_t *size_needed)
{
    if (place && capacity < size)
        return CL_INVALID_VALUE;
    if (place)
        memcpy(place, value, size);
    if (size_needed)
        *size_needed = size;
    return CL_SUCCESS;
}

void *new_handle(const char *function, const void *parent, cl_int *result)
{
    *result = fault_in(function);
    if (*result != CL_SUCCESS)
        return NULL;
    object *fresh = create_object(sizeof *fresh);
    *fresh = (object){&dispatch, ((const object *)parent)->card, .references = 1};
    return fresh;
}

cl_int release_handle(void *handle)
{
    object *released = handle;
    if (--released->references > 0)
        return CL_SUCCESS;
    if (released->owns_bytes)
        release_object(released->bytes);
    return release_object(released);
}

static cl_int get_platforms(cl_uint capacity, cl_platform_id *platforms, cl_uint *count)
{
    MAY_FAIL();
    if (platforms && capacity > 0)
        *platforms = (cl_platform_id)&platform;
    if (count)
        *count = 1;
    return CL_SUCCESS;
}

static cl_int describe_platform(cl_platform_id asked, cl_platform_info question, ANSWER_PARAMETERS)
{
    return ANSWER_TEXT(question == CL_PLATFORM_EXTENSIONS ? "cl_khr_icd"
                       : question == CL_PLATFORM_VERSION  ? "OpenCL 1.2"
                                                          : "STANDIN");
}

static cl_int get_devices(cl_platform_id asked, cl_device_type type, cl_uint capacity,
                          cl_device_id *found, cl_uint *count)
{
    MAY_FAIL();
    if (stand_in.card_count == 0 || !(type & CL_DEVICE_TYPE_GPU))
        return CL_DEVICE_NOT_FOUND;
    for (unsigned i = 0; i < stand_in.card_count && i < capacity; i++)
        found[i] = (cl_device_id)&devices[i];
    if (count)
        *count = stand_in.card_count;
    return CL_SUCCESS;
}

static cl_int describe_device(cl_device_id device, cl_device_info question, ANSWER_PARAMETERS)
{
    const card *asked = ((const object *)device)->card;
    switch (question) {
    case CL_DEVICE_NAME:
        return ANSWER_TEXT(asked->name);
    case CL_DEVICE_VERSION:
        return ANSWER_TEXT(*asked->version ? asked->version : "OpenCL 1.2 stand-in");
    case CL_DRIVER_VERSION:
        return ANSWER_TEXT(asked->release);
    case CL_DEVICE_TYPE:
        return ANSWER(cl_device_type, CL_DEVICE_TYPE_GPU);
    case CL_DEVICE_HOST_UNIFIED_MEMORY:
        return ANSWER(cl_bool, asked->integrated);
    case CL_DEVICE_MAX_COMPUTE_UNITS:
        return ANSWER(cl_uint, 4);
    case CL_DEVICE_GLOBAL_MEM_SIZE:
        return ANSWER(cl_ulong, asked->gb * 1000000000);
    case CL_DEVICE_MAX_MEM_ALLOC_SIZE:
        return ANSWER(cl_ulong, asked->largest);
    case CL_DEVICE_LOCAL_MEM_SIZE:
        return ANSWER(cl_ulong, asked->local);
    case CL_DEVICE_MAX_WORK_GROUP_SIZE:
        return ANSWER(size_t, asked->lanes);
    case CL_DEVICE_MAX_WORK_ITEM_SIZES:
        return ANSWER(size_t, asked->lanes, 1, 1);
    case CL_DEVICE_PCI_BUS_INFO_KHR:
        return asked->bus ? ANSWER(cl_uint, 0, asked->bus, 0, 0) : CL_INVALID_VALUE;
    default:
        return CL_INVALID_VALUE;
    }
}

static cl_context create_context(const cl_context_properties *properties, cl_uint count,
                                 const cl_device_id *chosen,
                                 void (*notify)(const char *, const void *, size_t, void *),
                                 void *user, cl_int *result)
{
    *result = (cl_int)((const object *)*chosen)->card->broken;
    return *result ? NULL : new_handle(__func__, *chosen, result);
}

static cl_mem create_buffer(cl_context context, cl_mem_flags flags, size_t size, void *host,
                            cl_int *result)
{
    *result = CL_INVALID_BUFFER_SIZE;
    if (size == 0 || size > ((const object *)context)->card->largest)
        return NULL;
    object *buffer = new_handle(__func__, context, result);
    if (buffer) {
        buffer->size = size;
        buffer->owns_bytes = !(flags & CL_MEM_USE_HOST_PTR);
        buffer->bytes = buffer->owns_bytes ? create_object(size) : host;
    }
    return (cl_mem)buffer;
}

static cl_program load_source(cl_context context, cl_uint count, const char **texts,
                              const size_t *lengths, cl_int *result)
{
    return new_handle(__func__, context, result);
}

/* Real drivers crash on a damaged binary. */
static cl_program load_binary(cl_context context, cl_uint count, const cl_device_id *chosen,
                              const size_t *sizes, const unsigned char **binaries, cl_int *results,
                              cl_int *result)
{
    if (*sizes != sizeof BINARY || memcmp(*binaries, BINARY, sizeof BINARY) != 0)
        abort();
    return new_handle(__func__, context, result);
}

static cl_int build_program(cl_program program, cl_uint count, const cl_device_id *chosen,
                            const char *options, void (*notify)(cl_program, void *), void *user)
{
    return fault_in(__func__);
}

static cl_int describe_program(cl_program program, cl_program_info question, ANSWER_PARAMETERS)
{
    MAY_FAIL();
    if (question != CL_PROGRAM_BINARIES)
        return question == CL_PROGRAM_BINARY_SIZES ? ANSWER(size_t, sizeof BINARY)
                                                   : CL_INVALID_VALUE;
    memcpy(*(void **)place, BINARY, sizeof BINARY);
    return CL_SUCCESS;
}

static cl_int describe_build(cl_program program, cl_device_id device,
                             cl_program_build_info question, ANSWER_PARAMETERS)
{
    return question == CL_PROGRAM_BUILD_LOG ? ANSWER_TEXT("1:1: error: out of patience\nmore")
                                            : CL_INVALID_VALUE;
}

static cl_kernel create_kernel(cl_program program, const char *name, cl_int *result)
{
    *result = CL_INVALID_KERNEL_NAME;
    object *kernel = find_kernel(name) ? new_handle(__func__, program, result) : NULL;
    if (kernel)
        kernel->call.kernel = find_kernel(name);
    return (cl_kernel)kernel;
}

static cl_int describe_kernel(cl_kernel kernel, cl_device_id device,
                              cl_kernel_work_group_info question, ANSWER_PARAMETERS)
{
    MAY_FAIL();
    return question == CL_KERNEL_WORK_GROUP_SIZE
               ? ANSWER(size_t, ((const object *)kernel)->card->lanes)
               : CL_INVALID_VALUE;
}

static __attribute__((constructor)) void load(void)
{
    read_settings("STAND_IN_OPENCL");
    for (unsigned i = 0; i < MOST_CARDS; i++)
        devices[i] = (object){.dispatch = &dispatch, .card = &stand_in.cards[i]};
    dispatch = (cl_icd_dispatch){
        .clGetPlatformIDs = get_platforms,
        .clGetPlatformInfo = describe_platform,
        .clGetDeviceIDs = get_devices,
        .clGetDeviceInfo = describe_device,
        .clCreateContext = create_context,
        .clCreateBuffer = create_buffer,
        .clCreateProgramWithSource = load_source,
        .clCreateProgramWithBinary = load_binary,
        .clBuildProgram = build_program,
        .clGetProgramInfo = describe_program,
        .clGetProgramBuildInfo = describe_build,
        .clCreateKernel = create_kernel,
        .clGetKernelWorkGroupInfo = describe_kernel,
        .clReleaseContext = (cl_int(*)(cl_context))release_handle,
        .clReleaseMemObject = (cl_int(*)(cl_mem))release_handle,
        .clReleaseProgram = (cl_int(*)(cl_program))release_handle,
        .clReleaseKernel = (cl_int(*)(cl_kernel))release_handle,
    };
    add_queue_functions();
}

EXPORTED void *clGetExtensionFunctionAddress(const char *name)
{
    return strcmp(name, "clIcdGetPlatformIDsKHR") == 0 ? (void *)get_platforms
           : strcmp(name, "clGetPlatformInfo") == 0    ? (void *)describe_platform
                                                       : NULL;
}
