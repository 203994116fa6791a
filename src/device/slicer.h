/* Cutting launches, so that none trips a display's watchdog and long work can be cancelled.
 *
 * Each kernel has an amount of work that one launch may hold. Work within it is queued as it is,
 * untimed. More is run in slices, each waited for and timed, and the times correct the amount. */
#ifndef PXL_DEVICE_SLICER_H
#define PXL_DEVICE_SLICER_H

#include "device/device.h"

/* Half of the 100 ms that a launch should stay under, since some groups take longer than others. */
#define PXL_SLICE_SECONDS 0.05
/* The first groups may be the cheap ones, so a slice is at most this many times the one before. */
#define PXL_SLICE_GROWTH 4

/* What is short before a kernel has been timed. A group takes a few milliseconds at most. */
static inline uint64_t pxl_untimed_slice_work(const pxl_device *device)
{
    return (uint64_t)16 * device->info.compute_units;
}

pxl_status pxl_launch_in_slices(pxl_queue *queue, const pxl_launch *launch);

#endif
