/* Starts each back end's driver, and puts each device to the test. */
#include "doctor/checks.h"

#include "report.h"

#include <stdio.h>
#include <string.h>

#define NVIDIA_PACKAGES                                                                           \
    "nvidia-driver and libcuda1 (Debian), or akmod-nvidia and xorg-x11-drv-nvidia-cuda (Fedora, " \
    "from RPM Fusion)"

static const char *packages_for(const char *device)
{
    return strstr(device, "cuda")     ? NVIDIA_PACKAGES
           : strstr(device, "opencl") ? OPENCL_PACKAGES
                                      : "pixlane itself, built with another compiler";
}

static void start_driver(examination *self, const char *backend)
{
    pxl_backend_info info = {.struct_size = sizeof info};
    const pxl_status status = pxl_backend_check(backend, &info);
    self->answer = info.device_count;
    if (status == PXL_OK) {
        find(self, VERDICT_OK, backend, "%u device%s; this build has %s", info.device_count,
             plural(info.device_count), info.code);
        return;
    }
    const bool is_absent = status == PXL_ERROR_NO_DEVICE;
    find(self, is_absent ? VERDICT_ABSENT : VERDICT_PROBLEM, backend, "%s; this build has %s",
         pxl_last_error(), info.code);
    prescribe(self, "%s %s",
              is_absent ? "if there is such a GPU, install" : "if that fails, reinstall",
              packages_for(backend));
}

static pxl_status compare_files(pxl_jpeg_encoder *tested, pxl_jpeg_encoder *trusted,
                                const pxl_image *image)
{
    for (int optimize = 0; optimize < 2; optimize++) {
        const pxl_jpeg_options options = {.struct_size = sizeof options, .optimize = optimize};
        pxl_bytes got;
        pxl_bytes right;
        TRY(pxl_jpeg_encode(tested, image, &options, &got));
        TRY(pxl_jpeg_encode(trusted, image, &options, &right));
        if (got.size != right.size || memcmp(got.data, right.data, got.size) != 0)
            return FAIL(PXL_ERROR_DEVICE, "its JPEG differs from the CPU's");
    }
    return PXL_OK;
}

/* The process is about to end, so nothing is released. */
static pxl_status compare_with_cpu(pxl_device *device)
{
    static const pxl_format formats[] = {PXL_FORMAT_RGB8, PXL_FORMAT_YUV420P};
    pxl_device *cpu;
    pxl_jpeg_encoder *tested;
    pxl_jpeg_encoder *trusted;
    TRY(pxl_device_open("cpu", NULL, &cpu));
    TRY(pxl_jpeg_encoder_create(cpu, NULL, &trusted));
    TRY(pxl_jpeg_encoder_create(device, NULL, &tested));
    for (size_t i = 0; i < sizeof formats / sizeof *formats; i++) {
        const pxl_source_options options = {
            .struct_size = sizeof options, .width = 301, .height = 203, .format = formats[i]};
        pxl_source *source;
        pxl_frame *frame;
        TRY(pxl_source_open("test:", &options, &source));
        TRY(pxl_source_read(source, &frame));
        TRY(compare_files(tested, trusted, pxl_frame_image(frame, 0)));
    }
    return PXL_OK;
}

static void test_device(examination *self, const char *id)
{
    pxl_device *device;
    pxl_device_info info = {.struct_size = sizeof info};
    if (pxl_device_open(id, NULL, &device) != PXL_OK ||
        pxl_device_describe(device, &info) != PXL_OK)
        find(self, VERDICT_PROBLEM, id, "%s", pxl_last_error());
    else if (strcmp(id, "cpu") == 0)
        find(self, VERDICT_OK, id, "%s (%s) passes the self-test", info.name, info.driver);
    else if (compare_with_cpu(device) != PXL_OK)
        find(self, VERDICT_PROBLEM, id, "%s (%s): %s", info.name, info.driver, pxl_last_error());
    else
        find(self, VERDICT_OK, id, "%s (%s) passes the self-test, and its JPEG equals the CPU's",
             info.name, info.driver);
}

static void check_device(examination *self, const char *id)
{
    examine_apart(self, test_device, id, id, self->patience * COMPILING_PATIENCE);
    if (self->findings[self->count - 1].verdict == VERDICT_PROBLEM)
        prescribe(self, "choose another device with --device, or update %s", packages_for(id));
}

void check_backend(examination *self, const char *backend)
{
    if (strcmp(backend, "cpu") == 0) {
        check_device(self, backend);
        return;
    }
    if (!examine_apart(self, start_driver, backend, backend, self->patience)) {
        prescribe(self,
                  "until its driver is mended, name a device, as in --device cpu; reboot, or "
                  "reinstall %s",
                  packages_for(backend));
        return;
    }
    const uint32_t count = self->answer;
    for (uint32_t i = 0; i < count; i++) {
        char id[32];
        snprintf(id, sizeof id, "%s:%u", backend, i);
        check_device(self, id);
    }
}
