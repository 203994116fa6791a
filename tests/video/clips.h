/* The clips that make_clips.sh has made, and watching a video to its end. */
#ifndef TESTS_VIDEO_CLIPS_H
#define TESTS_VIDEO_CLIPS_H

#include "cli/shell.h"
#include "io/frames.h"

#define FFMPEG "ffmpeg -v error -nostdin -y "
#define MOST_FRAMES 256

/* Its absolute path. Skips the test if there are no clips. */
const char *clip(const char *name);

typedef struct seen_frame {
    pxl_frame_info info;
    pxl_image_desc layout;
    uint64_t hash; /* of its samples */
} seen_frame;

typedef struct viewing {
    pxl_source_info source; /* without its names */
    seen_frame *frames;
    size_t count;
    size_t failures;
    pxl_status status; /* these two are the last failure's */
    const char *message;
    const char *warnings; /* a line each */
} viewing;

/* Reads on after failures. The options' `user` and `log` are its own. */
viewing watch(const char *name, const pxl_source_options *options);

/* Also checks that nothing failed. */
viewing watch_whole(const char *name, const pxl_source_options *options);

/* `count` frames of each, from the given ones, have the same samples. */
void assert_same_frames(const seen_frame *got, const seen_frame *expected, size_t count);

/* By ffprobe. */
size_t count_frames(const char *path);

#endif
