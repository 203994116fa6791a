/* The video race: pixlane beside NVDEC alone, or without a GPU beside the ffmpeg command. */
#ifndef BENCH_VIDEO_RACE_H
#define BENCH_VIDEO_RACE_H

#include "race.h"

/* A contender that is timed from inside. Each stream runs on a thread of its own. */
typedef struct video_contender {
    /* `folder` takes the JPEG files, and is null if they are to be dropped. */
    void *(*open)(const char *clip, pxl_device *device, const char *folder, int threads);
    /* Does one more frame, or finishes and returns false. */
    bool (*step)(void *stream);
    void (*close)(void *stream);
} video_contender;

/* libavcodec, with frames left on the device and dropped. */
extern const video_contender nvdec_contender;

#endif
