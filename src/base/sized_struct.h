/* Public structs begin with their own size, so callers built against other releases keep working.
 */
#ifndef PXL_BASE_SIZED_STRUCT_H
#define PXL_BASE_SIZED_STRUCT_H

#include <pixlane/status.h>

/* Copies the caller's struct into ours. Fields that it lacks, or all if it is null, become zero.
 * Fields that we lack must be zero. */
pxl_status pxl_struct_read(void *ours, size_t our_size, const void *theirs, const char *type);

/* Fills as much of the caller's struct as it has, and zeroes what we lack. */
pxl_status pxl_struct_write(void *theirs, const void *ours, size_t our_size, const char *type);

#endif
