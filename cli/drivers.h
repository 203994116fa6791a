/* Starting drivers. One that crashes ends the command with a sentence and status 1. */
#ifndef CLI_DRIVERS_H
#define CLI_DRIVERS_H

#include <pixlane/device.h>

/* Reports the device's warnings. If it `will_encode`, has its kernels compiled now, while Ctrl-C
 * can still end the process without leaving anything behind. */
pxl_status open_device(const char *name, uint64_t memory_limit, bool will_encode,
                       pxl_device **device);

void start_all_drivers(void);

#endif
