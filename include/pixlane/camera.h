/* Asking a V4L2 camera what it can do. Link with libpixlane-io.
 *
 * pxl_source_open() captures from one. These calls change nothing in it, work while it is in use,
 * and may be made from any thread. */
#ifndef PIXLANE_CAMERA_H
#define PIXLANE_CAMERA_H

#include <pixlane/image.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Whether pxl_source_open() takes `name` for a camera: a V4L2 device or a link to one, or else a
 * name that begins with /dev/video or /dev/v4l/, plugged in or not. */
PXL_API bool pxl_is_camera(const char *name);

typedef struct pxl_camera_mode {
    size_t struct_size;
    char code[8];      /* V4L2's, such as "YUYV" */
    pxl_format format; /* none for MJPEG, and for what pixlane cannot read */
    bool mjpeg;
    /* Where the camera takes a range, these are its ends, and otherwise they are equal. They are 0
     * if it does not say. */
    uint64_t width;
    uint64_t height;
    uint64_t min_width;
    uint64_t min_height;
    double frame_rate;
    double min_frame_rate;
} pxl_camera_mode;

typedef struct pxl_camera_info {
    size_t struct_size;
    char model[64];
    char driver[32];
    char bus[64];
    bool busy; /* something is capturing from it */
    /* Of the mode that it is in; all 0 unless that has a format. */
    uint64_t stride;
    pxl_range range;
    pxl_matrix matrix; /* the default if the driver does not say */
} pxl_camera_info;

/* `mode`, which may be null, gets the mode that the camera is in. */
PXL_API pxl_status pxl_camera_describe(const char *name, pxl_camera_info *info,
                                       pxl_camera_mode *mode);

/* The mode lasts until it returns. A failure ends the listing with that status. */
typedef pxl_status (*pxl_camera_mode_fn)(void *user, const pxl_camera_mode *mode);

/* Names each format, size and rate that the camera offers, in the driver's order. */
PXL_API pxl_status pxl_camera_list_modes(const char *name, pxl_camera_mode_fn visit, void *user);

#ifdef __cplusplus
}
#endif

#endif
