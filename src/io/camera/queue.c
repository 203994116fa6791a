/* For a GPU the driver writes straight into pinned images (USERPTR). Where it will not, or there is
 * no GPU, its own buffers are mapped (MMAP), and each is lent to the GPU once. */
#include "io/camera/queue.h"

#include <pixlane/upload.h>

#include "base/checked.h"
#include "base/platform.h"

#include <errno.h>
#include <math.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

/* One being filled, and one for the driver to go on to. */
#define LEAST_WITH_DRIVER 2
/* Those, the four frames that may wait, and four in an encoder. */
#define PIXEL_BUFFERS 10
/* These are copied out and given back at once. */
#define JPEG_BUFFERS 4
/* A timestamp older than this is from another clock than it claims. */
#define OLDEST_SECONDS 3600

struct pxl_capture_buffer {
    pxl_capture_queue *queue;
    bool is_out;
    uint8_t *starts[PXL_MAX_PLANES];
    size_t sizes[PXL_MAX_PLANES];
    pxl_image *pinned; /* null if the parts are mapped */
    pxl_image *view;
    const uint8_t *viewed[PXL_MAX_PLANES]; /* where the parts of `view` begin */
};

struct pxl_capture_queue {
    pxl_node node;
    pxl_setting setting;
    pxl_device *gpu;
    uint32_t memory;
    unsigned count;
    pxl_mutex mutex; /* guards what follows, each `is_out`, and the closing of the node */
    unsigned out;
    int error; /* with which the driver refused to have a buffer back */
    pxl_capture_buffer buffers[VIDEO_MAX_FRAME];
};

/* What goes to and from the driver about a buffer. */
typedef struct ticket {
    struct v4l2_buffer buffer;
    struct v4l2_plane planes[PXL_MAX_PLANES];
} ticket;

/* `planes` holds the facts for both kinds of device. */
static int exchange(const pxl_capture_queue *self, unsigned long request, ticket *about)
{
    struct v4l2_buffer *buffer = &about->buffer;
    struct v4l2_plane *first = &about->planes[0];
    buffer->type = self->node.type;
    buffer->memory = self->memory;
    if (pxl_node_has_planes(&self->node)) {
        buffer->m.planes = about->planes;
        buffer->length = self->setting.part_count;
        return pxl_node_call(&self->node, request, buffer);
    }
    buffer->m.userptr = first->m.userptr;
    buffer->length = first->length;
    const int error = pxl_node_call(&self->node, request, buffer);
    *first = (struct v4l2_plane){
        .bytesused = buffer->bytesused, .length = buffer->length, .m.mem_offset = buffer->m.offset};
    return error;
}

static int enqueue(const pxl_capture_queue *self, const pxl_capture_buffer *buffer)
{
    ticket about = {.buffer.index = (uint32_t)(buffer - self->buffers)};
    for (unsigned part = 0; buffer->pinned && part < self->setting.part_count; part++) {
        about.planes[part].m.userptr = (uintptr_t)buffer->starts[part];
        about.planes[part].length = buffer->sizes[part];
    }
    return exchange(self, VIDIOC_QBUF, &about);
}

static int request_buffers(pxl_capture_queue *self, unsigned count)
{
    struct v4l2_requestbuffers request = {
        .count = count, .type = self->node.type, .memory = self->memory};
    const int error = pxl_node_call(&self->node, VIDIOC_REQBUFS, &request);
    if (!error && count > 0)
        self->count = pxl_min(request.count, VIDEO_MAX_FRAME);
    return error;
}

static void free_buffer(pxl_capture_buffer *buffer)
{
    pxl_image_destroy(&buffer->view);
    for (unsigned part = 0; !buffer->pinned && part < PXL_MAX_PLANES; part++)
        if (buffer->starts[part])
            munmap(buffer->starts[part], buffer->sizes[part]);
    pxl_image_destroy(&buffer->pinned);
    *buffer = (pxl_capture_buffer){0};
}

static bool pin_buffer(pxl_capture_queue *self, pxl_capture_buffer *buffer)
{
    pxl_image_desc layout = self->setting.layout;
    layout.memory = PXL_MEMORY_PINNED;
    if (pxl_image_create(self->gpu, &layout, &buffer->pinned) != PXL_OK ||
        pxl_image_describe(buffer->pinned, &layout) != PXL_OK)
        return false;
    for (unsigned part = 0; part < self->setting.part_count; part++) {
        buffer->starts[part] = layout.planes[part];
        buffer->sizes[part] = pxl_setting_extent(&self->setting, part, true);
    }
    buffer->queue = self;
    return enqueue(self, buffer) == 0;
}

/* A driver may want more room than an image has, for a header or to fill a page. */
static bool fits_an_image(const pxl_setting *setting)
{
    for (unsigned part = 0; part < setting->part_count; part++)
        if (setting->part_sizes[part] > pxl_setting_extent(setting, part, true))
            return false;
    return true;
}

/* Some drivers refuse at once, and some only when they see the memory. */
static bool try_pinned(pxl_capture_queue *self)
{
    self->memory = V4L2_MEMORY_USERPTR;
    if (!self->gpu || !fits_an_image(&self->setting) || request_buffers(self, PIXEL_BUFFERS))
        return false;
    unsigned ready = 0;
    while (ready < self->count && pin_buffer(self, &self->buffers[ready]))
        ready++;
    if (ready > 0 && ready == self->count)
        return true;
    request_buffers(self, 0);
    for (; self->count > 0; self->count--)
        free_buffer(&self->buffers[self->count - 1]);
    return false;
}

static int map_buffer(pxl_capture_queue *self, unsigned index)
{
    pxl_capture_buffer *buffer = &self->buffers[index];
    ticket about = {.buffer.index = index};
    const int error = exchange(self, VIDIOC_QUERYBUF, &about);
    if (error)
        return error;
    for (unsigned part = 0; part < self->setting.part_count; part++) {
        const struct v4l2_plane *plane = &about.planes[part];
        void *start = mmap(NULL, plane->length, PROT_READ | PROT_WRITE, MAP_SHARED,
                           self->node.descriptor, plane->m.mem_offset);
        if (start == MAP_FAILED)
            return errno;
        buffer->starts[part] = start;
        buffer->sizes[part] = plane->length;
    }
    buffer->queue = self;
    return enqueue(self, buffer);
}

static pxl_status use_mapped(pxl_capture_queue *self)
{
    self->memory = V4L2_MEMORY_MMAP;
    int error = request_buffers(self, self->setting.mode.mjpeg ? JPEG_BUFFERS : PIXEL_BUFFERS);
    if (!error && self->count == 0)
        error = ENOMEM;
    for (unsigned index = 0; !error && index < self->count; index++)
        error = map_buffer(self, index);
    return error ? pxl_node_refusal(error, "set up its buffers") : PXL_OK;
}

static pxl_status start(pxl_capture_queue *self)
{
    if (self->setting.mode.mjpeg || !try_pinned(self))
        PXL_TRY(use_mapped(self));
    const int error = pxl_node_call(&self->node, VIDIOC_STREAMON, &self->node.type);
    return error ? pxl_node_refusal(error, "start it") : PXL_OK;
}

pxl_status pxl_capture_start(pxl_node *node, const pxl_setting *setting, pxl_device *gpu,
                             pxl_capture_queue **queue)
{
    pxl_capture_queue *self = *queue = calloc(1, sizeof *self);
    if (!self) {
        pxl_node_close(node);
        return PXL_OUT_OF_MEMORY("a camera");
    }
    self->node = *node;
    node->descriptor = -1;
    self->setting = *setting;
    self->gpu = gpu;
    pxl_mutex_init(&self->mutex);
    const pxl_status status = start(self);
    if (status != PXL_OK)
        pxl_capture_stop(queue);
    return status;
}

/* Whoever lets go last frees the queue. */
static void unlock_or_free(pxl_capture_queue *self)
{
    const bool is_last = self->node.descriptor < 0 && self->out == 0;
    pxl_mutex_unlock(&self->mutex);
    if (!is_last)
        return;
    pxl_mutex_destroy(&self->mutex);
    free(self);
}

void pxl_capture_stop(pxl_capture_queue **queue)
{
    pxl_capture_queue *self = *queue;
    *queue = NULL;
    if (!self)
        return;
    pxl_mutex_lock(&self->mutex);
    pxl_node_call(&self->node, VIDIOC_STREAMOFF, &self->node.type);
    /* A mapping keeps the device open, so closing alone would leave it busy. */
    request_buffers(self, 0);
    /* Before pinned memory is freed: a driver that has lost its device refuses both calls above,
     * and may write until it is closed. */
    pxl_node_close(&self->node);
    for (unsigned index = 0; index < self->count; index++)
        if (!self->buffers[index].is_out)
            free_buffer(&self->buffers[index]);
    unlock_or_free(self);
}

void pxl_capture_give_back(void *buffer)
{
    pxl_capture_buffer *given = buffer;
    pxl_capture_queue *self = given->queue;
    pxl_mutex_lock(&self->mutex);
    given->is_out = false;
    self->out--;
    if (self->node.descriptor < 0)
        free_buffer(given);
    else if (!self->error)
        self->error = enqueue(self, given);
    unlock_or_free(self);
}

bool pxl_capture_can_spare(pxl_capture_queue *queue)
{
    pxl_mutex_lock(&queue->mutex);
    const bool can_spare = queue->out + LEAST_WITH_DRIVER <= queue->count;
    pxl_mutex_unlock(&queue->mutex);
    return can_spare;
}

static double time_of(const struct v4l2_buffer *buffer)
{
    const double now = pxl_seconds();
    const double stamp = (double)buffer->timestamp.tv_sec + (double)buffer->timestamp.tv_usec / 1e6;
    const uint32_t clock = buffer->flags & V4L2_BUF_FLAG_TIMESTAMP_MASK;
    const bool is_ours = clock == V4L2_BUF_FLAG_TIMESTAMP_MONOTONIC && stamp > 0;
    return is_ours && fabs(now - stamp) < OLDEST_SECONDS ? stamp : now;
}

static const char *find_parts(const pxl_setting *setting, const ticket *about, pxl_capture *capture)
{
    if (about->buffer.flags & V4L2_BUF_FLAG_ERROR)
        return "its driver marks them as damaged";
    for (unsigned part = 0; part < setting->part_count; part++) {
        /* The bytes used include those before the offset. */
        const uint64_t offset = about->planes[part].data_offset;
        const uint64_t end = pxl_min(about->planes[part].bytesused, capture->buffer->sizes[part]);
        if (end < offset + (setting->mode.mjpeg ? 1 : pxl_setting_extent(setting, part, false)))
            return "they are cut short";
        capture->parts[part] = (pxl_bytes){capture->buffer->starts[part] + offset, end - offset};
    }
    return NULL;
}

static int dequeue(pxl_capture_queue *self, ticket *about)
{
    int error = exchange(self, VIDIOC_DQBUF, about);
    const uint32_t index = about->buffer.index;
    pxl_mutex_lock(&self->mutex);
    if (self->error)
        error = self->error;
    if (!error && (index >= self->count || self->buffers[index].is_out))
        error = EPROTO;
    if (!error) {
        self->buffers[index].is_out = true;
        self->out++;
    }
    pxl_mutex_unlock(&self->mutex);
    return error;
}

pxl_status pxl_capture_take(pxl_capture_queue *queue, double seconds, pxl_capture *capture)
{
    *capture = (pxl_capture){0};
    struct pollfd wanted = {.fd = queue->node.descriptor, .events = POLLIN};
    poll(&wanted, 1, (int)ceil(seconds * 1000));
    /* Whatever poll() said, since this is what tells why. */
    ticket about = {0};
    int error = dequeue(queue, &about);
    if (error == EAGAIN && (wanted.revents & (POLLERR | POLLHUP)))
        error = EIO;
    if (error)
        return error == EAGAIN ? PXL_OK : pxl_node_refusal(error, "get a frame from it");
    capture->buffer = &queue->buffers[about.buffer.index];
    capture->sequence = about.buffer.sequence;
    capture->time = time_of(&about.buffer);
    capture->fault = find_parts(&queue->setting, &about, capture);
    return PXL_OK;
}

pxl_status pxl_capture_image(const pxl_capture *capture, pxl_image **image)
{
    pxl_capture_buffer *buffer = capture->buffer;
    const pxl_capture_queue *queue = buffer->queue;
    pxl_image_desc layout = queue->setting.layout;
    bool fills_pinned = buffer->pinned != NULL;
    /* Offsets come with each frame, though drivers keep to the same ones. */
    for (unsigned part = 0; part < queue->setting.part_count; part++) {
        const uint8_t *start = capture->parts[part].data;
        if (start != buffer->viewed[part])
            pxl_image_destroy(&buffer->view);
        buffer->viewed[part] = start;
        layout.planes[part] = (void *)start;
        fills_pinned &= start == buffer->starts[part];
    }
    if (!fills_pinned && !buffer->view)
        PXL_TRY(queue->gpu && !buffer->pinned
                    ? pxl_image_lend(queue->gpu, &layout, NULL, &buffer->view)
                    : pxl_image_wrap(&layout, &buffer->view));
    *image = fills_pinned ? buffer->pinned : buffer->view;
    return PXL_OK;
}
