/* The lanes' columns in group memory, which interface.h describes. */
#ifndef PXL_JPEG_KERNELS_COLUMNS_H
#define PXL_JPEG_KERNELS_COLUMNS_H

#include "jpeg/kernels/interface.h"
#include "kernel/prelude.h"

INLINE u32 column_of_lane(SHARED jpeg_code_memory *memory, u32 lane)
{
    return shared_place(memory, sizeof *memory) +
           lane / JPEG_COLUMNS_TOGETHER * JPEG_COLUMN_STEP * JPEG_COLUMN_WORDS +
           lane % JPEG_COLUMNS_TOGETHER * 4;
}

#endif
