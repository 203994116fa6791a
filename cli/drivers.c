#include "drivers.h"

#include "base/checked.h"
#include "report.h"

#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

static const int crashes[] = {SIGSEGV, SIGBUS, SIGILL, SIGABRT};
static struct sigaction handlers_before[PXL_COUNT(crashes)];

static void on_crash(int number)
{
    static const char message[] = "pixlane: a GPU driver crashed while starting; 'pixlane doctor' "
                                  "finds which, and '--device cpu' needs none\n";
    (void)number;
    (void)!write(STDERR_FILENO, message, sizeof message - 1);
    _exit(EXIT_FAILURE);
}

static void explain_crashes(void)
{
    for (size_t i = 0; i < PXL_COUNT(crashes); i++)
        sigaction(crashes[i], &(struct sigaction){.sa_handler = on_crash}, &handlers_before[i]);
}

static void stop_explaining_crashes(void)
{
    for (size_t i = 0; i < PXL_COUNT(crashes); i++)
        sigaction(crashes[i], &handlers_before[i], NULL);
}

pxl_status open_device(const char *name, uint64_t memory_limit, bool will_encode,
                       pxl_device **device)
{
    const pxl_device_options options = {
        .struct_size = sizeof options, .memory_limit = memory_limit, .log = report_warnings};
    pxl_jpeg_encoder *encoder = NULL;
    explain_crashes();
    pxl_status status = pxl_device_open(name, &options, device);
    if (status == PXL_OK && will_encode)
        status = pxl_jpeg_encoder_create(*device, NULL, &encoder);
    pxl_jpeg_encoder_destroy(&encoder);
    stop_explaining_crashes();
    return status;
}

void start_all_drivers(void)
{
    explain_crashes();
    for (size_t i = 0; pxl_backend_name(i); i++)
        (void)pxl_backend_check(pxl_backend_name(i), NULL);
    stop_explaining_crashes();
}
