#include "io/camera/node.h"

#include "io/path.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#define V4L2_MAJOR 81

bool pxl_is_camera(const char *name)
{
    if (!name)
        return false;
    struct stat about;
    if (stat(name, &about) == 0)
        return S_ISCHR(about.st_mode) && major(about.st_rdev) == V4L2_MAJOR;
    return strncmp(name, "/dev/video", strlen("/dev/video")) == 0 ||
           strncmp(name, "/dev/v4l/", strlen("/dev/v4l/")) == 0;
}

int pxl_node_call(const pxl_node *node, unsigned long request, void *argument)
{
    while (ioctl(node->descriptor, request, argument) != 0)
        if (errno != EINTR)
            return errno;
    return 0;
}

pxl_status pxl_node_refusal(int error, const char *action)
{
    if (error == EBUSY)
        return PXL_FAIL(PXL_ERROR_IO, "it is busy: a camera serves one reader at a time, so close "
                                      "the other, which 'fuser -v' on this device will name");
    if (error == ENODEV || error == ENXIO)
        return PXL_FAIL(PXL_ERROR_IO, "it has been unplugged");
    if (error == ENOSPC)
        return PXL_FAIL(PXL_ERROR_IO,
                        "its USB bus has too little bandwidth left; use --format mjpeg, a smaller "
                        "--size or a lower --fps, or move it to another controller");
    if (error == ENOMEM)
        return PXL_FAIL(PXL_ERROR_MEMORY,
                        "cannot %s: its driver is out of memory; ask for a smaller --size", action);
    return PXL_FAIL(PXL_ERROR_IO, "cannot %s: %s", action, pxl_system_reason(error));
}

static pxl_status refuse_opening(int error)
{
    if (error == ENOENT)
        return PXL_FAIL(PXL_ERROR_IO, "there is no such camera; 'ls /dev/video*' shows those that "
                                      "are plugged in, and a container needs --device for each");
    if (error == EACCES)
        return PXL_FAIL(PXL_ERROR_IO, "you lack permission to use it; join its group, usually with "
                                      "'sudo usermod -aG video $USER', and log in again");
    if (error == EPERM)
        return PXL_FAIL(PXL_ERROR_IO, "a container or sandbox denies permission to use it; pass it "
                                      "in, as with 'docker run --device'");
    return pxl_node_refusal(error, "open it");
}

static pxl_status find_type(pxl_node *node)
{
    const int error = pxl_node_call(node, VIDIOC_QUERYCAP, &node->about);
    if (error == ENOTTY)
        return PXL_FAIL(PXL_ERROR_UNSUPPORTED,
                        "it is not a V4L2 camera; those are named /dev/video0 and so on");
    if (error)
        return pxl_node_refusal(error, "ask what it is");
    const uint32_t can = node->about.capabilities & V4L2_CAP_DEVICE_CAPS ? node->about.device_caps
                                                                         : node->about.capabilities;
    if (!(can & (V4L2_CAP_VIDEO_CAPTURE | V4L2_CAP_VIDEO_CAPTURE_MPLANE)))
        return PXL_FAIL(PXL_ERROR_UNSUPPORTED,
                        "this device does not capture video; a USB camera has a second one for "
                        "metadata, so try the number before it");
    if (!(can & V4L2_CAP_STREAMING))
        return PXL_FAIL(PXL_ERROR_UNSUPPORTED,
                        "its driver cannot stream; pipe it in with: ffmpeg -i DEVICE -f "
                        "yuv4mpegpipe - | pixlane run - ...");
    node->type = can & V4L2_CAP_VIDEO_CAPTURE ? V4L2_BUF_TYPE_VIDEO_CAPTURE
                                              : V4L2_BUF_TYPE_VIDEO_CAPTURE_MPLANE;
    return PXL_OK;
}

pxl_status pxl_node_open(pxl_node *node, const char *path)
{
    *node = (pxl_node){0};
    do
        node->descriptor = open(path, O_RDWR | O_NONBLOCK | O_CLOEXEC | O_NOCTTY);
    while (node->descriptor < 0 && errno == EINTR);
    if (node->descriptor < 0)
        return refuse_opening(errno);
    const pxl_status status = find_type(node);
    if (status != PXL_OK)
        pxl_node_close(node);
    return status;
}

void pxl_node_close(pxl_node *node)
{
    if (node->descriptor >= 0)
        close(node->descriptor);
    node->descriptor = -1;
}
