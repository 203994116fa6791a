/* An open V4L2 device, and what its refusals mean. Messages leave naming it to the caller. */
#ifndef PXL_IO_CAMERA_NODE_H
#define PXL_IO_CAMERA_NODE_H

#include <pixlane/camera.h>

#include "base/error.h"

#include <linux/videodev2.h>

typedef struct pxl_node {
    int descriptor; /* -1 when closed */
    uint32_t type;  /* of its buffers: single- or multi-planar capture */
    struct v4l2_capability about;
} pxl_node;

/* It stays closed after a failure. No call on it waits for a frame. */
pxl_status pxl_node_open(pxl_node *node, const char *path);
void pxl_node_close(pxl_node *node);

/* An ioctl. Gives 0 or an errno value. */
int pxl_node_call(const pxl_node *node, unsigned long request, void *argument);

/* The failure for an errno value, with its fix. `action` follows the word "cannot". */
pxl_status pxl_node_refusal(int error, const char *action);

static inline bool pxl_node_has_planes(const pxl_node *node)
{
    return node->type == V4L2_BUF_TYPE_VIDEO_CAPTURE_MPLANE;
}

#endif
