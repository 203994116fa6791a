/* What libpixlane-io and its FFmpeg module agree on. The module is a file of its own because
 * FFmpeg's libraries take a tenth of a second to load. The two are built together, so nothing here
 * is a lasting interface. */
#ifndef PXL_IO_VIDEO_MODULE_H
#define PXL_IO_VIDEO_MODULE_H

#include <pixlane/cuda.h>
#include <pixlane/display.h>

/* One video being decoded. */
typedef struct pxl_clip pxl_clip;

typedef struct pxl_clip_request {
    const char *name;
    double start; /* frames well before it may be left out */
    unsigned threads;
    uint64_t max_pixels;   /* 0 for no limit */
    pxl_device *device;    /* may be null */
    uint64_t memory_limit; /* as in pxl_source_options */
    uint64_t size;         /* of a file; 0 for what cannot seek */

    /* Both null if `name` is a network address. `read` gives no bytes at the end. */
    pxl_status (*read)(void *user, uint8_t *bytes, size_t capacity, size_t *count);
    pxl_status (*seek)(void *user, uint64_t offset);
    bool (*should_stop)(void *user);
    void (*warn)(void *user, const char *message);
    void *user;
} pxl_clip_request;

typedef struct pxl_clip_facts {
    const char *container; /* null unless FFmpeg knew the input, even after a failure */
    const char *codec;
    uint64_t width; /* 0 if the header does not say, as for what follows */
    uint64_t height;
    uint64_t frame_count;
    double duration;
    uint32_t rate[2]; /* a fraction */
    double tick;      /* the seconds that timestamps are rounded to */
    bool live;
} pxl_clip_facts;

typedef struct pxl_picture {
    pxl_image_desc layout;  /* cropped; in host memory, or from NVDEC in device memory */
    pxl_cuda_stream stream; /* that produces device memory */
    pxl_display_options display;
    bool transparent;
    uint64_t number;
    double time;
    void *handle;
} pxl_picture;

typedef struct pxl_video_module {
    /* Silences FFmpeg's log, for the whole process, and learns of damage from it. */
    void (*take_log)(void);

    /* One thread makes these three calls for a clip, and closes it even after a failure. */
    pxl_status (*open)(const pxl_clip_request *request, pxl_clip **clip, pxl_clip_facts *facts);
    /* Is called until PXL_END. The first damage is one failure among the pictures. */
    pxl_status (*next)(pxl_clip *clip, pxl_picture *picture);
    void (*close)(pxl_clip *clip);

    /* On any thread. A picture in host memory may outlive its clip. */
    void (*release)(void *handle);
} pxl_video_module;

/* The module's one symbol. */
PXL_API extern const pxl_video_module pxl_ffmpeg_module;

/* Video on a device holds some fifty frames there, in NVDEC and in flight. Where the memory limit
 * has no room for that, it stays on the host. */
static inline bool pxl_device_has_room_for_video(const pxl_device *device, uint64_t share,
                                                 uint64_t pixels)
{
    pxl_device_usage usage = {.struct_size = sizeof usage};
    return pxl_device_get_usage(device, &usage) == PXL_OK && usage.memory_limit / 100 >= pixels &&
           (share == 0 || share / 100 >= pixels);
}

#endif
