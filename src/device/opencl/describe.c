/* What an OpenCL device tells of itself. */
#include "device/opencl/backend.h"

#include "base/checked.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>

#define LONGEST_TEXT 1024
#define MOST_AXES 16
/* Drivers keep a little local memory for themselves, and more to align ours. */
#define LOCAL_MEMORY_RESERVE 128

void pxl_opencl_text(void *device, uint32_t question, char *text, size_t capacity)
{
    char whole[LONGEST_TEXT] = "";
    if (pxl_opencl.clGetDeviceInfo(device, question, sizeof whole - 1, whole, NULL) != 0)
        whole[0] = '\0';
    const char *start = whole + strspn(whole, " ");
    int length = (int)strlen(start);
    while (length > 0 && start[length - 1] == ' ')
        length--;
    snprintf(text, capacity, "%.*s", length, start);
}

static uint64_t bus_address_of(void *device)
{
    uint32_t standard[4];
    if (pxl_opencl.clGetDeviceInfo(device, OPENCL_DEVICE_BUS_INFO, sizeof standard, standard,
                                   NULL) == 0)
        return pxl_bus_address(standard[0], standard[1], standard[2]);
    /* The lowest three bits of NVIDIA's slot are the function. */
    return pxl_bus_address(pxl_opencl_number(device, OPENCL_DEVICE_NVIDIA_DOMAIN),
                           pxl_opencl_number(device, OPENCL_DEVICE_NVIDIA_BUS),
                           pxl_opencl_number(device, OPENCL_DEVICE_NVIDIA_SLOT) >> 3);
}

pxl_status pxl_opencl_describe(pxl_candidate *device)
{
    const opencl_found *found = &pxl_opencl.devices[device->index];
    pxl_device_info *info = &device->info;
    /* AMD's usual name is the chip's, such as gfx1030. */
    pxl_opencl_text(found->device, OPENCL_DEVICE_AMD_BOARD_NAME, info->name, sizeof info->name);
    if (!*info->name)
        pxl_opencl_text(found->device, OPENCL_DEVICE_NAME, info->name, sizeof info->name);
    char version[sizeof "OpenCL 1.2"];
    char driver[sizeof info->driver];
    pxl_opencl_text(found->device, OPENCL_DEVICE_VERSION, version, sizeof version);
    pxl_opencl_text(found->device, OPENCL_DRIVER_VERSION, driver, sizeof driver);
    pxl_append(info->driver, sizeof info->driver, "%s, driver %s", version, driver);
    info->type = found->type;
    info->compute_units = pxl_max(pxl_opencl_number(found->device, OPENCL_DEVICE_COMPUTE_UNITS), 1);
    info->memory_bytes = pxl_opencl_number(found->device, OPENCL_DEVICE_MEMORY);
    pxl_opencl.clGetDeviceInfo(found->device, OPENCL_DEVICE_UUID, sizeof device->uuid, device->uuid,
                               NULL);
    device->bus_address = bus_address_of(found->device);
    return PXL_OK;
}

pxl_status pxl_opencl_read_limits(void *device, pxl_limits *limits)
{
    char version[sizeof "OpenCL 1.2"];
    pxl_opencl_text(device, OPENCL_DEVICE_VERSION, version, sizeof version);
    if (strcmp(version, "OpenCL 1.0") == 0 || strcmp(version, "OpenCL 1.1") == 0)
        return PXL_FAIL(PXL_ERROR_NO_DEVICE,
                        "its driver has %s, and pixlane needs 1.2; install a newer one (for Mesa, "
                        "Rusticl)",
                        version);
    size_t by_axis[MOST_AXES] = {0};
    PXL_TRY(pxl_opencl_status(pxl_opencl.clGetDeviceInfo(device, OPENCL_DEVICE_MAX_LANES_BY_AXIS,
                                                         sizeof by_axis, by_axis, NULL),
                              "asking for its limits"));
    const uint64_t lanes = pxl_min(pxl_opencl_number(device, OPENCL_DEVICE_MAX_LANES), by_axis[0]);
    const uint64_t local =
        pxl_min(pxl_opencl_number(device, OPENCL_DEVICE_LOCAL_MEMORY), INT32_MAX);
    *limits = (pxl_limits){
        .most_lanes = pxl_min(lanes, KERNEL_MAX_LANES),
        .most_group_bytes = local - pxl_min(local, LOCAL_MEMORY_RESERVE),
        .largest_allocation = pxl_opencl_number(device, OPENCL_DEVICE_MAX_ALLOCATION),
    };
    return PXL_OK;
}
