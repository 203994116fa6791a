/* What each CUDA result means to a user. */
#include "device/cuda/driver.h"

#include "base/checked.h"
#include "base/error.h"

/* These faults poison the primary context, which other libraries in the process may hold too. */
#define RESTART "; CUDA cannot recover from this, so restart the process"
#define KERNEL_FAULT(what)                                                         \
    "a kernel in this process " what " (was an image freed before its result was " \
    "received?)" RESTART
#define OLD_DRIVER "; update the NVIDIA driver, or build pixlane with clang installed"

static const struct meaning {
    int result;
    pxl_status status;
    const char *text;
} meanings[] = {
    {1, PXL_ERROR_DEVICE,
     "the driver refused an address or size; check that each plane lies in one live allocation"},
    {2, PXL_ERROR_MEMORY,
     "the GPU or the host's pinned memory is full; close other GPU programs or lower the memory "
     "limit"},
    {3, PXL_ERROR_DEVICE_LOST,
     "CUDA does not work in the child of a fork; open the device after forking, or exec"},
    {4, PXL_ERROR_DEVICE_LOST,
     "the driver is shutting down; close devices before the program ends"},
    {34, PXL_ERROR_NO_DEVICE,
     "libcuda is the toolkit's stub; take its stubs folder out of LD_LIBRARY_PATH"},
    {46, PXL_ERROR_NO_DEVICE,
     "the GPU is held exclusively by another process; wait for it or choose another device"},
    {100, PXL_ERROR_NO_DEVICE,
     "the NVIDIA driver sees no GPU; check nvidia-smi, CUDA_VISIBLE_DEVICES and access to "
     "/dev/nvidia*"},
    {101, PXL_ERROR_NO_DEVICE, "the driver has no such GPU; check CUDA_VISIBLE_DEVICES"},
    {102, PXL_ERROR_NO_DEVICE, "this virtual GPU has no licence; ask its administrator"},
    {200, PXL_ERROR_NO_DEVICE, "the driver cannot read our kernels" OLD_DRIVER},
    {201, PXL_ERROR_DEVICE_LOST,
     "the CUDA context is gone, as after cudaDeviceReset(); close the device and open it again"},
    {209, PXL_ERROR_NO_DEVICE,
     "this build has no code for the GPU; build pixlane with clang installed, which covers every "
     "GPU since Maxwell"},
    {214, PXL_ERROR_DEVICE_LOST,
     "the GPU's memory has a hardware fault (see nvidia-smi -q)" RESTART},
    {218, PXL_ERROR_NO_DEVICE, "the driver cannot compile our kernels for this GPU" OLD_DRIVER},
    {221, PXL_ERROR_NO_DEVICE,
     "the driver's compiler, libnvidia-ptxjitcompiler, is missing; reinstall the NVIDIA driver"},
    {222, PXL_ERROR_NO_DEVICE, "the driver is older than our kernels" OLD_DRIVER},
    {223, PXL_ERROR_NO_DEVICE, "compiling kernels is switched off; unset CUDA_DISABLE_PTX_JIT"},
    {304, PXL_ERROR_DEVICE,
     "the system refused the driver a call; check the sandbox's rules and ulimit -l and -v"},
    {400, PXL_ERROR_DEVICE,
     "a stream is destroyed or belongs to another GPU; pass a live stream of this device"},
    {700, PXL_ERROR_DEVICE_LOST, KERNEL_FAULT("touched memory that it does not own")},
    {701, PXL_ERROR_DEVICE, "the GPU has too few registers for a kernel; use another device"},
    {702, PXL_ERROR_DEVICE_LOST, "the display's watchdog stopped a kernel in this process" RESTART},
    {709, PXL_ERROR_DEVICE_LOST,
     "the CUDA context was destroyed, as by cudaDeviceReset(); close the device and open it again"},
    {710, PXL_ERROR_DEVICE_LOST, "an assertion failed in another library's kernel" RESTART},
    {714, PXL_ERROR_DEVICE_LOST, KERNEL_FAULT("overran its stack")},
    {715, PXL_ERROR_DEVICE_LOST, KERNEL_FAULT("ran an illegal instruction")},
    {716, PXL_ERROR_DEVICE_LOST, KERNEL_FAULT("used a misaligned address")},
    {717, PXL_ERROR_DEVICE_LOST, KERNEL_FAULT("used the wrong address space")},
    {718, PXL_ERROR_DEVICE_LOST, KERNEL_FAULT("jumped to a bad address")},
    {719, PXL_ERROR_DEVICE_LOST, KERNEL_FAULT("crashed")},
    {802, PXL_ERROR_NO_DEVICE, "the GPU's services are not running; start nvidia-fabricmanager"},
    {803, PXL_ERROR_NO_DEVICE,
     "the driver's library and kernel module differ in version; reboot after a driver update"},
    {804, PXL_ERROR_NO_DEVICE,
     "this GPU cannot use the cuda-compat package; remove it or update the host's driver"},
    {900, PXL_ERROR_DEVICE, "a CUDA graph is being captured; call pixlane outside the capture"},
    {999, PXL_ERROR_DEVICE_LOST,
     "the driver is in a bad state, as after a suspend or a driver update; reload nvidia_uvm or "
     "reboot, then restart the process"},
};

pxl_status pxl_cuda_status(int result, const char *doing)
{
    if (result == 0)
        return PXL_OK;
    struct meaning found = {result, PXL_ERROR_DEVICE,
                            "the NVIDIA driver refused; look for NVRM lines in dmesg, or choose "
                            "another device"};
    for (size_t i = 0; i < PXL_COUNT(meanings); i++)
        if (meanings[i].result == result)
            found = meanings[i];
    return PXL_FAIL(found.status, "%s failed: %s (CUDA error %d)", doing, found.text, result);
}
