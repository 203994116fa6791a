/* The cameras of the kernel's vivid driver, in the machine that vivid.sh boots. Each test finds the
 * webcams showing colour bars, as 320x180 YUYV at 30 fps. */
#ifndef TESTS_CAMERA_VIVID_H
#define TESTS_CAMERA_VIVID_H

#include "cli/shell.h"
#include "io/frames.h"

#include <linux/videodev2.h>
#include <stdatomic.h>

#define WEBCAM "/dev/video0"
#define CONTIGUOUS "/dev/video1" /* a webcam that cannot write into scattered memory */
#define MULTI_PLANAR "/dev/video2"
#define CAPTURE_CARD "/dev/video3" /* interlaced S-Video, with a scaler */
#define DISPLAY "/dev/video4"      /* only takes video */

#define VIVID_TEST(test) cmocka_unit_test_setup_teardown(test, reset_cameras, leave_scratch)
int reset_cameras(void **state);

/* What has passed between this process and the kernel since the test began. */
extern struct traffic {
    atomic_uint memory; /* these five are of the last buffer dequeued */
    atomic_uint data_offset;
    atomic_uint sequence;
    atomic_llong microseconds;
    atomic_bool was_flagged;
    atomic_uint flagged; /* buffers that came marked as damaged */
    atomic_uint syncs;   /* of a dma-buf */
} traffic;

int open_camera(const char *name);
void call(int camera, unsigned long request, void *argument);

/* Sets a control by its name; a menu takes the name of an entry too. */
void set_control(const char *name, const char *control, int value);
void choose(const char *name, const char *control, const char *entry);

/* At 320x180, as another program would. */
void set_format(const char *name, const char *code, unsigned stride);

pxl_frame *next_frame(pxl_source *source);
pxl_source_info info_of(const pxl_source *source);
pxl_image_desc layout_of(const pxl_image *image);

/* The eight bars have their colours, near the top and near the bottom. */
void assert_bars_in_jpeg(pxl_bytes file);
void assert_bars(const pxl_image *image, pxl_device *device);

int run_picture_tests(void);
int run_failure_tests(void);

#endif
