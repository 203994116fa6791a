/* What the bus carries, for --stats to show beside a run's own rate. */
#include "bench/bench.h"

#include "bench/cameras.h"
#include "report.h"

#include <string.h>

#define TRIAL_BYTES (16 << 20)
#define TRIAL_SECONDS 0.03

static pxl_status measure_path(rig_plan plan, pxl_upload_path path, double *bytes_per_second)
{
    plan.path = path;
    rig cameras;
    double rate = 0;
    pxl_status status = open_rig(&cameras, &plan);
    /* The first round is a warm-up. */
    for (int round = 0; round < 2 && status == PXL_OK; round++)
        status = run_round(&cameras, (round_plan){.seconds = TRIAL_SECONDS}, &rate);
    close_rig(&cameras);
    *bytes_per_second = rate * TRIAL_BYTES;
    return status;
}

pxl_status measure_bus(pxl_device *device, double *pageable, double *pinned)
{
    pxl_image_desc desc = {sizeof desc, TRIAL_BYTES, 1, .format = PXL_FORMAT_GRAY8};
    pxl_image *picture;
    TRY(pxl_image_create(NULL, &desc, &picture));
    pxl_image_describe(picture, &desc);
    memset(desc.planes[0], 1, TRIAL_BYTES);
    const rig_plan plan = {device, picture, .work = WORK_FLOOD, .count = 1, .buffers = 4};
    pxl_status status = measure_path(plan, PXL_UPLOAD_PAGEABLE, pageable);
    if (status == PXL_OK)
        status = measure_path(plan, PXL_UPLOAD_PINNED, pinned);
    pxl_image_destroy(&picture);
    return status;
}
