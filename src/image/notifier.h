/* A thread that makes a call when a queue has got to a certain point. One thread at a time may use
 * a notifier. */
#ifndef PXL_IMAGE_NOTIFIER_H
#define PXL_IMAGE_NOTIFIER_H

#include "device/device.h"

typedef struct pxl_notifier pxl_notifier;

pxl_status pxl_notifier_create(pxl_notifier **notifier);

/* Makes the calls that are outstanding first. Accepts null. */
void pxl_notifier_destroy(pxl_notifier *notifier);

/* Has call(user) made after the work that is now on `queue`, even if that fails. It never waits
 * for a call, which may need a lock that the caller holds. */
pxl_status pxl_notify_after(pxl_notifier *notifier, pxl_queue *queue, pxl_release_fn call,
                            void *user);

/* Waits until no call is outstanding. Accepts null. */
void pxl_notifier_drain(pxl_notifier *notifier);

#endif
