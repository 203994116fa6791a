/* A double of NVIDIA's NvBufSurface library: the names that the adapter uses, with values and
 * layouts of its own, so that nothing can lean on NVIDIA's. */
#ifndef TESTS_NVBUF_NVBUFSURFACE_H
#define TESTS_NVBUF_NVBUFSURFACE_H

#include <stdint.h>

#define NVBUF_MAX_PLANES 4

/* Each name, and the pixel format that has its layout. */
/* clang-format off */
#define TWO_RANGES(X, name, layout) X(name, layout) X(name##_ER, layout)
#define THREE_MATRICES(X, name, layout) \
    TWO_RANGES(X, name, layout) TWO_RANGES(X, name##_709, layout) X(name##_2020, layout)
#define DOUBLE_FORMATS(X) \
    THREE_MATRICES(X, UYVY, "uyvy422") THREE_MATRICES(X, NV12, "nv12") \
    THREE_MATRICES(X, NV12_10LE, "p010le") THREE_MATRICES(X, YUV420, "yuv420p") \
    THREE_MATRICES(X, YUV444, "yuv444p") TWO_RANGES(X, YVU420, "yuv420p") \
    TWO_RANGES(X, NV21, "nv21") TWO_RANGES(X, VYUY, "vyuy422") TWO_RANGES(X, YUYV, "yuyv422") \
    TWO_RANGES(X, YVYU, "yvyu422") TWO_RANGES(X, GRAY8, "gray") X(YUV422, "yuv422p") \
    X(RGB, "rgb24") X(BGR, "bgr24") X(RGBA, "rgba") X(RGBx, "rgba") X(BGRA, "bgra") \
    X(BGRx, "bgra") X(R8_G8_B8, "rgbp") X(B8_G8_R8, "rgbp")

typedef enum {
#define ENUMERATE(name, layout) NVBUF_COLOR_FORMAT_##name,
    DOUBLE_FORMATS(ENUMERATE)
    NVBUF_COLOR_FORMAT_LAST
} NvBufSurfaceColorFormat;
/* clang-format on */

typedef enum {
    NVBUF_LAYOUT_BLOCK_LINEAR,
    NVBUF_LAYOUT_PITCH,
} NvBufSurfaceLayout;

typedef enum {
    NVBUF_MEM_SURFACE_ARRAY,
    NVBUF_MEM_HANDLE,
    NVBUF_MEM_DEFAULT,
    NVBUF_MEM_SYSTEM,
    NVBUF_MEM_CUDA_PINNED,
    NVBUF_MEM_CUDA_UNIFIED,
    NVBUF_MEM_CUDA_DEVICE,
    NVBUF_MEM_CUDA_ARRAY,
} NvBufSurfaceMemType;

typedef enum {
    NVBUF_MAP_READ = 1,
} NvBufSurfaceMemMapFlags;

typedef struct {
    uint32_t width;
    uint32_t height;
    NvBufSurfaceColorFormat colorFormat;
    NvBufSurfaceLayout layout;
    NvBufSurfaceMemType memType;
} NvBufSurfaceCreateParams;

typedef struct {
    uint32_t num_planes;
    uint32_t pitch[NVBUF_MAX_PLANES];
    uint32_t offset[NVBUF_MAX_PLANES];
    uint32_t psize[NVBUF_MAX_PLANES];
} NvBufSurfacePlaneParams;

typedef struct {
    void *dataPtr; /* junk, until a test sets it */
    uint64_t bufferDesc;
    struct {
        void *addr[NVBUF_MAX_PLANES];
    } mappedAddr;
    uint8_t *written; /* the double's: what the camera wrote, which only a sync brings into view */
    NvBufSurfacePlaneParams planeParams;
    uint32_t width;
    uint32_t height;
    uint32_t pitch;
    uint32_t dataSize;
    NvBufSurfaceColorFormat colorFormat;
    NvBufSurfaceLayout layout;
} NvBufSurfaceParams;

typedef struct {
    NvBufSurfaceParams *surfaceList;
    void (*before_unmap)(void); /* the double's, like the next */
    char calls[64];             /* the first so many, as M, S and U with their index */
    uint32_t batchSize;
    NvBufSurfaceMemType memType;
} NvBufSurface;

/* Each gives -1 if it is called out of order. */
int NvBufSurfaceCreate(NvBufSurface **surface, uint32_t count, NvBufSurfaceCreateParams *wanted);
int NvBufSurfaceDestroy(NvBufSurface *surface);
int NvBufSurfaceMap(NvBufSurface *surface, int index, int plane, NvBufSurfaceMemMapFlags flags);
int NvBufSurfaceSyncForCpu(NvBufSurface *surface, int index, int plane);
int NvBufSurfaceUnMap(NvBufSurface *surface, int index, int plane);

#endif
