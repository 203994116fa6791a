/* Finding devices, and putting them in order. */
#ifndef PXL_DEVICE_LIST_H
#define PXL_DEVICE_LIST_H

#include "device/backend.h"

#define PXL_BACKEND_COUNT 3
#define PXL_MOST_BACKEND_DEVICES 32

/* In order of preference among devices of one type. */
extern const pxl_backend *const pxl_backends[PXL_BACKEND_COUNT];

/* Best first. It starts zeroed. */
typedef struct pxl_candidates {
    pxl_candidate devices[PXL_BACKEND_COUNT * PXL_MOST_BACKEND_DEVICES];
    size_t count;
} pxl_candidates;

/* Null if there is none of that name. */
const pxl_backend *pxl_backend_find(const char *name);

pxl_status pxl_candidate_describe(const pxl_backend *backend, unsigned index,
                                  pxl_candidate *device);

/* Adds what it can of a back end's devices, and reports what kept any from being added. */
pxl_status pxl_candidates_add(pxl_candidates *list, const pxl_backend *backend);

void pxl_candidates_find_all(pxl_candidates *list);

#endif
