#include "camera/double.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/videodev2.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define EXPORTED __attribute__((visibility("default")))
#define MOST_BUFFERS 6
#define BUFFER_BYTES 65536

static const uint32_t codes[] = {V4L2_PIX_FMT_YUYV, V4L2_PIX_FMT_MJPEG, V4L2_PIX_FMT_H264};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct camera {
    char script[1024];
    size_t played;
    int descriptor; /* a memfd, so that mmap() and poll() need no help; 0 while closed */
    bool is_gone;
    bool is_other_model;
    bool is_streaming;
    uint32_t code;
    uint32_t scale; /* 1 for 64x48 */
    uint32_t rate;
    uint32_t sequence;
    time_t started;
    uint32_t memory;
    unsigned count;
    struct v4l2_buffer queue[MOST_BUFFERS]; /* oldest first */
    unsigned queued;
    unsigned starved;
} camera;

static void power_on(void)
{
    camera.code = V4L2_PIX_FMT_YUYV;
    camera.scale = 1;
    camera.rate = 30;
}

void load_double(const char *script)
{
    camera = (struct camera){0};
    snprintf(camera.script, sizeof camera.script, "%s", script);
    power_on();
}

static __attribute__((constructor)) void load_from_environment(void)
{
    const char *script = getenv("CAMERA_DOUBLE");
    load_double(script ? script : "");
}

unsigned times_starved(void)
{
    return camera.starved;
}

static int open_file(const char *path, int flags, mode_t mode)
{
    return (int)syscall(SYS_openat, AT_FDCWD, path, flags, mode);
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
EXPORTED int open(const char *path, int flags, ...)
{
    va_list arguments;
    va_start(arguments, flags);
    const bool has_mode = (flags & O_CREAT) || (flags & O_TMPFILE) == O_TMPFILE;
    const mode_t mode = has_mode ? va_arg(arguments, mode_t) : 0;
    va_end(arguments);
    if (strcmp(path, DOUBLE) != 0)
        return open_file(path, flags, mode);
    pthread_mutex_lock(&mutex);
    const int descriptor = camera.is_gone ? -1 : memfd_create("camera", MFD_CLOEXEC);
    if (descriptor >= 0 && ftruncate(descriptor, (off_t)MOST_BUFFERS * BUFFER_BYTES) != 0)
        abort();
    camera.descriptor = descriptor;
    camera.is_gone = camera.is_streaming = false;
    camera.count = camera.queued = 0;
    pthread_mutex_unlock(&mutex);
    errno = ENOENT;
    return descriptor;
}

/* 0 past the last. */
static uint32_t offered_rate(uint32_t code, uint32_t scale, uint32_t index)
{
    if (code == V4L2_PIX_FMT_YUYV)
        return index > 0 ? 0 : scale == 1 ? 30 : 5;
    return index > 1 ? 0 : 30 >> index;
}

static uint32_t image_bytes(void)
{
    return camera.code == V4L2_PIX_FMT_YUYV ? YUYV_BYTES * camera.scale * camera.scale
                                            : BUFFER_BYTES;
}

static int exchange_format(struct v4l2_pix_format *format, bool sets)
{
    if (sets) {
        camera.code = format->pixelformat;
        camera.scale = format->width > 96 ? 2 : 1;
        camera.rate = offered_rate(camera.code, camera.scale, 0);
    }
    *format = (struct v4l2_pix_format){.width = 64 * camera.scale,
                                       .height = 48 * camera.scale,
                                       .pixelformat = camera.code,
                                       .sizeimage = image_bytes()};
    return 0;
}

static int exchange_rate(struct v4l2_fract *period, bool sets)
{
    for (uint32_t i = 0, rate; sets && (rate = offered_rate(camera.code, camera.scale, i)); i++)
        if (period->denominator == rate * period->numerator)
            camera.rate = rate;
    *period = (struct v4l2_fract){1, camera.rate};
    return 0;
}

static int request_buffers(struct v4l2_requestbuffers *request)
{
    if (camera.is_streaming)
        return EBUSY;
    camera.count = request->count = request->count < MOST_BUFFERS ? request->count : MOST_BUFFERS;
    camera.memory = request->memory;
    camera.queued = 0;
    return 0;
}

static int enqueue(const struct v4l2_buffer *buffer)
{
    for (unsigned i = 0; i < camera.queued; i++)
        if (camera.queue[i].index == buffer->index)
            abort();
    if (buffer->index >= camera.count || buffer->memory != camera.memory)
        abort();
    if (camera.memory == V4L2_MEMORY_USERPTR && buffer->length < image_bytes())
        return EINVAL;
    if (camera.memory == V4L2_MEMORY_USERPTR && camera.queued && strstr(camera.script, "+picky"))
        return EFAULT;
    camera.queue[camera.queued++] = *buffer;
    return 0;
}

static void fill(struct v4l2_buffer *buffer, const char *path)
{
    static uint8_t bytes[BUFFER_BYTES];
    const int file = open_file(path, O_RDONLY, 0);
    const ssize_t size = read(file, bytes, image_bytes());
    close(file);
    if (size < 0)
        abort();
    if (camera.memory == V4L2_MEMORY_USERPTR)
        memcpy((void *)buffer->m.userptr, bytes, size);
    else if (pwrite(camera.descriptor, bytes, size, (off_t)buffer->index * BUFFER_BYTES) != size)
        abort();
    buffer->bytesused = size;
    buffer->sequence = camera.sequence++;
    const long second = strstr(camera.script, "+hasty") ? 900000 : 1000000;
    const long time = second * (long)buffer->sequence / camera.rate;
    buffer->timestamp = (struct timeval){camera.started + time / 1000000, time % 1000000};
    buffer->flags |= V4L2_BUF_FLAG_TIMESTAMP_MONOTONIC;
}

static bool next_word(char word[64])
{
    for (int length; sscanf(camera.script + camera.played, "%63s%n", word, &length) == 1;) {
        camera.played += length;
        if (*word == '#')
            camera.sequence = strtoul(word + 1, NULL, 10);
        else if (*word != '+')
            return true;
    }
    return false;
}

static int dequeue(struct v4l2_buffer *buffer)
{
    char word[64];
    if (!camera.is_streaming)
        return EINVAL;
    camera.starved += camera.queued == 0;
    if (camera.queued == 0 || !next_word(word))
        return EAGAIN;
    if (strcmp(word, "EIO") == 0)
        return EIO;
    if (strcmp(word, "unplug") == 0 || strcmp(word, "swap") == 0) {
        camera.is_gone = true;
        camera.is_other_model = *word == 's';
        power_on();
        return ENODEV;
    }
    *buffer = camera.queue[0];
    memmove(camera.queue, camera.queue + 1, --camera.queued * sizeof *buffer);
    buffer->flags = *word == '!' ? V4L2_BUF_FLAG_ERROR : 0;
    fill(buffer, word + (*word == '!'));
    return 0;
}

static int start_streaming(void)
{
    if (strstr(camera.script, "+crowded"))
        return ENOSPC;
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    camera.started = now.tv_sec;
    camera.sequence = 0;
    camera.is_streaming = true;
    return 0;
}

static int enumerate(unsigned long request, void *argument)
{
    if (request == VIDIOC_ENUM_FMT) {
        struct v4l2_fmtdesc *entry = argument;
        entry->pixelformat = entry->index < 3 ? codes[entry->index] : 0;
        return entry->pixelformat ? 0 : EINVAL;
    }
    if (request == VIDIOC_ENUM_FRAMESIZES) {
        struct v4l2_frmsizeenum *entry = argument;
        entry->type = V4L2_FRMSIZE_TYPE_DISCRETE;
        entry->discrete = (struct v4l2_frmsize_discrete){64 << entry->index, 48 << entry->index};
        return entry->index < 2 ? 0 : EINVAL;
    }
    if (request != VIDIOC_ENUM_FRAMEINTERVALS)
        return ENOTTY;
    struct v4l2_frmivalenum *entry = argument;
    entry->type = V4L2_FRMIVAL_TYPE_DISCRETE;
    entry->discrete =
        (struct v4l2_fract){1, offered_rate(entry->pixel_format, entry->width / 64, entry->index)};
    return entry->discrete.denominator ? 0 : EINVAL;
}

static int answer(unsigned long request, void *argument)
{
    struct v4l2_buffer *buffer = argument;
    switch (request) {
    case VIDIOC_QUERYCAP:
        *(struct v4l2_capability *)argument = (struct v4l2_capability){
            "double", "Double \"A\"", .capabilities = V4L2_CAP_VIDEO_CAPTURE | V4L2_CAP_STREAMING};
        ((struct v4l2_capability *)argument)->card[8] += camera.is_other_model;
        return 0;
    case VIDIOC_G_FMT:
    case VIDIOC_S_FMT:
        return exchange_format(&((struct v4l2_format *)argument)->fmt.pix, request == VIDIOC_S_FMT);
    case VIDIOC_G_PARM:
    case VIDIOC_S_PARM:
        return exchange_rate(&((struct v4l2_streamparm *)argument)->parm.capture.timeperframe,
                             request == VIDIOC_S_PARM);
    case VIDIOC_REQBUFS:
        return request_buffers(argument);
    case VIDIOC_QUERYBUF:
        buffer->length = image_bytes();
        buffer->m.offset = buffer->index * BUFFER_BYTES;
        return 0;
    case VIDIOC_QBUF:
        return enqueue(buffer);
    case VIDIOC_DQBUF:
        return dequeue(buffer);
    case VIDIOC_STREAMON:
        return start_streaming();
    case VIDIOC_STREAMOFF:
        camera.is_streaming = false;
        return 0;
    default:
        return enumerate(request, argument);
    }
}

EXPORTED int ioctl(int fd, unsigned long request, ...)
{
    va_list arguments;
    va_start(arguments, request);
    void *argument = va_arg(arguments, void *);
    va_end(arguments);
    if (_IOC_TYPE(request) != 'V')
        return (int)syscall(SYS_ioctl, fd, request, argument);
    pthread_mutex_lock(&mutex);
    const int error = fd != camera.descriptor ? EBADF
                      : camera.is_gone        ? ENODEV
                                              : answer(request, argument);
    pthread_mutex_unlock(&mutex);
    /* poll() never waits for a memfd. */
    if (error == EAGAIN)
        usleep(2000);
    errno = error;
    return error ? -1 : 0;
}
