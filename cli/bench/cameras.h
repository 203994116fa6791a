/* Simulated cameras: a thread each, handing a few buffers in turn to one device. */
#ifndef CLI_BENCH_CAMERAS_H
#define CLI_BENCH_CAMERAS_H

#include "base/latency.h"
#include "options.h"

#include <pixlane/upload.h>

#include <pthread.h>

#define MOST_BUFFERS 16

typedef enum camera_work {
    WORK_UPLOAD, /* one frame at a time, until it is in device memory */
    WORK_ENCODE, /* or until its JPEG is in host memory */
    WORK_FLOOD,  /* only keeps the bus full */
} camera_work;

typedef struct rig_plan {
    pxl_device *device;
    const pxl_image *picture;
    const pxl_jpeg_options *jpeg;
    pxl_upload_path path; /* that the buffers are made for */
    camera_work work;
    size_t download_bytes; /* that a flood brings back for each frame */
    size_t count;
    size_t buffers; /* of each camera */
} rig_plan;

/* A round ends after `frames` of each camera if that is set, and otherwise after `seconds`. */
typedef struct round_plan {
    uint64_t frames;
    double seconds;
    double fps; /* zero for as fast as they go */
} round_plan;

typedef struct camera {
    struct rig *rig;
    pthread_t thread;
    pxl_image *memory[MOST_BUFFERS]; /* behind the buffers that are lent */
    pxl_image *buffers[MOST_BUFFERS];
    pxl_uploader *uploader;
    pxl_jpeg_encoder *encoder;
    pxl_image *download[2];
    pxl_upload_path path;
    const char *why;
    size_t file_size;
    /* Of all rounds since they were cleared. */
    pxl_latencies latencies;
    uint64_t drops;
    /* Of the last round. */
    uint64_t frames;
    double end;
    pxl_status status;
    char failure[512];
} camera;

typedef struct rig {
    rig_plan plan;
    round_plan round;
    double start;
    camera *cameras;
} rig;

/* Also checks that the picture arrives whole. The rig is to be closed even after a failure. */
pxl_status open_rig(rig *self, const rig_plan *plan);
void close_rig(rig *self);

/* Gives the frames a second of all cameras together. */
pxl_status run_round(rig *self, round_plan round, double *rate);

#endif
