/* What each OpenCL result means to a user. */
#include "device/opencl/driver.h"

#include "base/checked.h"

#define ANOTHER "; update its driver, or choose another device"
#define REOPEN "; close the device and open it again, and if that fails restart the process"
#define FULL "the device's memory is full; close other GPU programs or lower the memory limit"
#define STOPPED "the driver stopped the work, as after a reset by the display's watchdog" REOPEN

/* NVIDIA's own result for a kernel that touched memory it does not own. */
#define NVIDIA_KERNEL_FAULT (-9999)

static const struct meaning {
    int result;
    pxl_status status;
    const char *text;
} meanings[] = {
    {-1, PXL_ERROR_DEVICE_LOST, "the device has gone" REOPEN},
    {-2, PXL_ERROR_DEVICE_LOST,
     "the device is held by another process, or has failed; restart the process, or choose another "
     "device"},
    {-3, PXL_ERROR_NO_DEVICE, "the driver has no compiler; install all of its packages"},
    {-4, PXL_ERROR_MEMORY, FULL},
    {OPENCL_OUT_OF_RESOURCES, PXL_ERROR_MEMORY, FULL},
    {OPENCL_OUT_OF_HOST_MEMORY, PXL_ERROR_MEMORY,
     "the driver is out of host memory; close other programs, and check ulimit -l and -v"},
    {OPENCL_BUILD_FAILURE, PXL_ERROR_NO_DEVICE, "the driver cannot compile our kernels" ANOTHER},
    {-12, PXL_ERROR_MEMORY, "the driver cannot pin more host memory; check ulimit -l"},
    {-14, PXL_ERROR_DEVICE_LOST, STOPPED},
    {-32, PXL_ERROR_NO_DEVICE, "the driver has shut down; restart the process"},
    {-33, PXL_ERROR_DEVICE_LOST, "the driver no longer knows the device" REOPEN},
    {-34, PXL_ERROR_DEVICE_LOST, STOPPED},
    {-36, PXL_ERROR_DEVICE_LOST, STOPPED},
    {-43, PXL_ERROR_NO_DEVICE, "the driver does not take OpenCL C 1.2" ANOTHER},
    {-54, PXL_ERROR_DEVICE, "the driver refused a work-group size that it had offered" ANOTHER},
    {-55, PXL_ERROR_DEVICE, "the driver refused a work-group size that it had offered" ANOTHER},
    {-61, PXL_ERROR_MEMORY, "the driver refused a buffer this large; lower the memory limit"},
    {NVIDIA_KERNEL_FAULT, PXL_ERROR_DEVICE_LOST,
     "a kernel touched memory that it does not own, or the driver is in a bad state" REOPEN},
};

static pxl_status explain(struct meaning found, const char *doing)
{
    return PXL_FAIL(found.status, "%s failed: %s (OpenCL error %d)", doing, found.text,
                    found.result);
}

pxl_status pxl_opencl_status(int result, const char *doing)
{
    if (result == 0)
        return PXL_OK;
    for (size_t i = 0; i < PXL_COUNT(meanings); i++)
        if (meanings[i].result == result)
            return explain(meanings[i], doing);
    return explain((struct meaning){result, PXL_ERROR_DEVICE, "the driver refused" ANOTHER}, doing);
}

pxl_status pxl_opencl_queue_status(int result, const char *doing)
{
    /* This is how most drivers report a fault or a reset. */
    if (result == OPENCL_OUT_OF_RESOURCES)
        return explain((struct meaning){result, PXL_ERROR_DEVICE_LOST, STOPPED}, doing);
    return pxl_opencl_status(result, doing);
}
