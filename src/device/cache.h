/* The disk cache of compiled kernels. It only saves time: an entry that is missing, damaged or
 * cannot be written is a miss, and any number of processes may share it. */
#ifndef PXL_DEVICE_CACHE_H
#define PXL_DEVICE_CACHE_H

#include <pixlane/status.h>

/* A key is the hash of all that the entry depends on, added part by part from this. */
#define PXL_HASH_START 0xcbf29ce484222325

uint64_t pxl_hash(uint64_t hash, const void *data, size_t size);

/* The caller frees the result, which is null on a miss. */
uint8_t *pxl_cache_read(uint64_t key, size_t *size);
bool pxl_cache_write(uint64_t key, pxl_bytes content);

#endif
