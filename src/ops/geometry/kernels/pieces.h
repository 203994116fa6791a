/* Sharing a box out, and choosing code by the type of sample. */
#ifndef PXL_OPS_GEOMETRY_KERNELS_PIECES_H
#define PXL_OPS_GEOMETRY_KERNELS_PIECES_H

#include "kernel/samples.h"
#include "ops/geometry/geometry_interface.h"

typedef struct piece {
    u32 x;
    u32 y;
    u32 z; /* past the last piece, this is `pieces[2]` or more */
} piece;

/* Pieces are counted with x fastest. */
INLINE piece piece_at(u64 index, u32 across, u32 down)
{
    piece found;
    if (index >> 32 == 0) {
        const u32 row = (u32)index / across;
        found.x = (u32)index - row * across;
        found.z = row / down;
        found.y = row - found.z * down;
    } else {
        const u64 row = index / across;
        found.x = (u32)(index - row * across);
        found.z = (u32)(row / down);
        found.y = (u32)row - found.z * down;
    }
    return found;
}

/* Calls `function(…, type)`, with a constant for each of the usual types. */
#define CALL_FOR_TYPE(type, function, ...)                                         \
    do {                                                                           \
        if ((type) == SAMPLE_U8)                                                   \
            function(__VA_ARGS__, SAMPLE_U8);                                      \
        else if ((type) == SAMPLE_U16)                                             \
            function(__VA_ARGS__, SAMPLE_U16);                                     \
        else if ((type) == SAMPLE_I16)                                             \
            function(__VA_ARGS__, SAMPLE_I16);                                     \
        else if ((type) == SAMPLE_F32)                                             \
            function(__VA_ARGS__, SAMPLE_F32);                                     \
        else                                                                       \
            function(__VA_ARGS__, (type) == SAMPLE_U32 ? SAMPLE_U32 : SAMPLE_I32); \
    } while (0)

INLINE words4 vector_of(u32 x, u32 y, u32 z, u32 w)
{
    words4 vector;
    vector.x = x;
    vector.y = y;
    vector.z = z;
    vector.w = w;
    return vector;
}

/* A GPU converts integers at a fraction of the rate at which it adds. */
INLINE float value_of(u32 bits, u32 type)
{
    if (!KERNEL_IS_C && type <= SAMPLE_U16)
        return float_of_bits(bits | 0x4b000000U) - 8388608.0F;
    return float_of_sample(bits, type);
}

#endif
