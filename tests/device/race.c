/* Runs a kernel with a race in it. If the detector is silent here, its silence means nothing. */
#include "device/device.h"
#include "kernels/interface.h"

extern const pxl_module pxl_trial_module;

int main(void)
{
    pxl_device *device;
    pxl_queue queue = {0};
    pxl_kernel kernel;
    pxl_launch launch = {.kernel = &kernel,
                         .groups = 1,
                         .lanes = TRIAL_LANES,
                         .group_bytes = TRIAL_LANES * sizeof(u32),
                         .params = &(trial_params){0},
                         .params_size = sizeof(trial_params)};
    if (pxl_device_open(NULL, NULL, &device) || pxl_queue_create(device, &queue) ||
        pxl_kernel_get(device, &pxl_trial_module, "racy", &kernel) ||
        pxl_buffer_allocate(device, PXL_MEMORY_DEVICE, launch.group_bytes, launch.buffers) ||
        pxl_queue_launch(&queue, &launch) || pxl_queue_finish(&queue))
        puts(pxl_last_error());
    pxl_queue_destroy(&queue);
    pxl_buffer_free(device, launch.buffers);
    pxl_device_close(&device);
    return 0;
}
