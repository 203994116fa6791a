/* How the host describes a tile, a box of an image's samples, to a kernel. Coordinates are always
 * those of the whole image. */
#ifndef PXL_KERNEL_TILE_H
#define PXL_KERNEL_TILE_H

#include "kernel/types.h"

/* Every tile starts at an x that is a multiple of this, and its rows start on multiples of 16 bytes
 * and are padded to a multiple of this many samples. So vectors need no care at either end. Padding
 * holds anything, and a result's may be overwritten. */
#define TILE_STEP 16

/* As pxl_sample_type. */
#define SAMPLE_U8 1
#define SAMPLE_U16 2
#define SAMPLE_I16 3
#define SAMPLE_U32 4
#define SAMPLE_I32 5
#define SAMPLE_F32 6

/* An input's box holds all that was asked for, as far as that lies in the image, and may hold more.
 * So clamping a coordinate to the box is clamping it to the image. */
typedef struct tile_grid {
    i64 origin; /* of the sample at `from`, in bytes from the start of the buffer */
    i64 pitch;  /* may be negative */
    i64 slice_pitch;
    i32 from[3];
    i32 to[3]; /* just past the last */
    u32 type;
    u32 size_shift; /* log2 of a sample's bytes */
} tile_grid;

/* A group of a pixel kernel takes this many quads, which are four samples side by side. */
#define SWEEP_QUADS 2048

/* How FOR_EACH_QUAD shares a box out: each group has a block that is 1 << shift quads wide. */
typedef struct tile_sweep {
    i32 from[3];
    i32 to[3];
    u32 shift;
    u32 blocks_across;
    u32 blocks_down;
    u32 unused;
} tile_sweep;

#endif
