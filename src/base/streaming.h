/* Copying past the caches. A capture card's memory is often write-combined, where only streaming
 * loads are fast. Streaming stores spare reading memory in order to overwrite it. */
#ifndef PXL_BASE_STREAMING_H
#define PXL_BASE_STREAMING_H

#include <stddef.h>

/* Quickest where both sides are as far into a cache line. */
void pxl_copy_streaming(void *to, const void *from, size_t size);

/* Call it after copying, before another thread or a device reads the copies. */
void pxl_end_streaming(void);

#endif
