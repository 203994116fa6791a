/* A double of a USB camera, for what vivid lacks: MJPEG, short buffers, and running under the
 * sanitizers. It stands before libc's open() and ioctl(), and plays a script, one word for each
 * buffer that is asked of it. After the last word it sends nothing.
 *
 *     NAME      a buffer that holds this file
 *     !NAME     the same, marked as damaged
 *     #7        the next buffer has this sequence number
 *     EIO       dequeuing fails once
 *     unplug    it goes, and forgets its mode; the next opening fails, and later ones succeed
 *     swap      the same, but another model comes back
 *
 * Words that begin the script change the camera instead:
 *
 *     +picky    it accepts user pointers, but not the memory that they point to
 *     +crowded  its bus has no bandwidth
 *     +hasty    its timestamps run a tenth fast
 *
 * It offers YUYV (64x48 at 30 fps, where it starts, and 128x96 at 5), MJPEG (both sizes at 30 and
 * 15) and H.264. */
#ifndef TESTS_CAMERA_DOUBLE_H
#define TESTS_CAMERA_DOUBLE_H

#define DOUBLE "/dev/video-double"
#define YUYV_BYTES ((size_t)64 * 48 * 2)

/* Begins a shell line that is to have the camera. */
#define WITH_DOUBLE(script) \
    "LD_PRELOAD=\"$1/tests/drivers/camera/libcamera-double.so\" CAMERA_DOUBLE='" script "' "

#pragma GCC visibility push(default)

/* For this process. */
void load_double(const char *script);

/* How often it was asked for a frame while it had no buffer to fill. */
unsigned times_starved(void);

#pragma GCC visibility pop

#endif
