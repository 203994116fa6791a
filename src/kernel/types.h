/* The fixed-width names that kernels, and the structs they share with the host, are written in. */
#ifndef PXL_KERNEL_TYPES_H
#define PXL_KERNEL_TYPES_H

typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned int u32;
typedef short i16;
typedef int i32;
#ifdef __OPENCL_VERSION__
typedef unsigned long u64;
typedef long i64;
#else
typedef unsigned long long u64;
typedef long long i64;
#endif

#define KERNEL_MAX_BUFFERS 8
#define KERNEL_MAX_LANES 256
/* Group sizes are multiples of this. */
#define KERNEL_LANE_STEP 32
#define COLLECTIVE_WORDS 16

/* OpenCL 1.2 cannot point into a buffer, so its kernels are told where each one starts. */
typedef struct kernel_places {
    u64 offsets[KERNEL_MAX_BUFFERS];
    u64 first_group;
} kernel_places;

#endif
