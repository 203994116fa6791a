/* pixlane info, for a camera. It takes no frame, so it neither changes the camera nor waits. */
#ifndef CLI_CAMERA_INFO_H
#define CLI_CAMERA_INFO_H

#include <pixlane/camera.h>

typedef struct camera_findings {
    pxl_camera_info info;
    pxl_camera_mode mode;
} camera_findings;

pxl_status examine_camera(const char *name, camera_findings *found);
void print_camera_text(const char *name, const camera_findings *found);

/* The fields that follow "input". */
void print_camera_json(const char *name, const camera_findings *found);

#endif
