#include "io/video/feed.h"

#include "base/checked.h"
#include "base/platform.h"

#include <limits.h>
#include <stdlib.h>

/* NVDEC has few surfaces to spare. */
#define DEPTH 3
/* How often a wait looks up to see whether it should stop. */
#define GLANCE_SECONDS 0.05

typedef struct item {
    pxl_kept_status outcome;
    pxl_picture picture;
} item;

struct pxl_feed {
    pxl_decoder *decoder;
    const pxl_video_module *module;
    pxl_cancel cancel;
    pxl_thread thread;
    bool has_thread;
    atomic_bool is_closing;
    pxl_clip_facts facts;

    pxl_mutex mutex; /* guards what follows */
    pxl_condition changed;
    item ring[DEPTH]; /* the first item of all is the outcome of opening */
    size_t oldest;
    size_t count;
};

static bool should_stop(void *user)
{
    pxl_feed *self = user;
    return atomic_load(&self->is_closing);
}

static pxl_status read_bytes(void *user, uint8_t *bytes, size_t capacity, size_t *count)
{
    pxl_feed *self = user;
    pxl_reader *reader = &self->decoder->reader;
    *count = pxl_min(pxl_reader_peek(reader, 1).size, capacity);
    PXL_TRY(reader->failure);
    return pxl_reader_read(reader, bytes, *count);
}

static pxl_status seek_bytes(void *user, uint64_t offset)
{
    pxl_feed *self = user;
    return pxl_reader_seek(&self->decoder->reader, offset);
}

static void warn(void *user, const char *message)
{
    const pxl_feed *self = user;
    const pxl_source_options *options = self->decoder->options;
    char line[PXL_MESSAGE_SIZE];
    snprintf(line, sizeof line, "%s: %s", self->decoder->label, message);
    if (options->log)
        options->log(options->user, PXL_LOG_WARNING, line);
}

static pxl_clip_request request_of(pxl_feed *self)
{
    const pxl_source_options *options = self->decoder->options;
    const pxl_reader *reader = &self->decoder->reader;
    return (pxl_clip_request){.name = self->decoder->path,
                              .start = options->start,
                              .threads = options->threads ? options->threads : pxl_core_count(),
                              .max_pixels = pxl_min(options->max_frame_bytes, INT_MAX),
                              .device = options->device,
                              .memory_limit = options->memory_limit,
                              .size = reader->size,
                              .read = reader->is_open ? read_bytes : NULL,
                              .seek = reader->is_open ? seek_bytes : NULL,
                              .should_stop = should_stop,
                              .warn = warn,
                              .user = self};
}

/* False if the feed is closing. */
static bool wait_for_room(pxl_feed *self)
{
    pxl_mutex_lock(&self->mutex);
    while (self->count == DEPTH && !should_stop(self))
        pxl_condition_wait(&self->changed, &self->mutex);
    pxl_mutex_unlock(&self->mutex);
    return !should_stop(self);
}

static void put(pxl_feed *self, pxl_status status, const pxl_picture *picture)
{
    pxl_mutex_lock(&self->mutex);
    item *last = &self->ring[(self->oldest + self->count++) % DEPTH];
    pxl_keep_status(&last->outcome, status);
    last->picture = status == PXL_OK ? *picture : (pxl_picture){0};
    pxl_condition_wake_all(&self->changed);
    pxl_mutex_unlock(&self->mutex);
}

static void *decode_ahead(void *argument)
{
    pxl_feed *self = argument;
    const pxl_clip_request request = request_of(self);
    pxl_clip *clip = NULL;
    pxl_picture picture = {0};
    pxl_status status = self->module->open(&request, &clip, &self->facts);
    put(self, status, &picture);
    for (bool has_more = status == PXL_OK; has_more && wait_for_room(self);) {
        status = self->module->next(clip, &picture);
        put(self, status, &picture);
        has_more = status != PXL_END;
    }

    /* Pictures on a device need their clip. */
    pxl_mutex_lock(&self->mutex);
    while (!should_stop(self))
        pxl_condition_wait(&self->changed, &self->mutex);
    pxl_mutex_unlock(&self->mutex);
    while (self->count > 0)
        self->module->release(pxl_feed_take(self).handle);
    self->module->close(clip);
    return NULL;
}

bool pxl_feed_wait(pxl_feed *feed, double seconds)
{
    const double deadline = pxl_seconds() + (seconds < 1e6 ? seconds : 1e6);
    pxl_mutex_lock(&feed->mutex);
    while (feed->count == 0 && pxl_seconds() < deadline)
        pxl_condition_wait_until(&feed->changed, &feed->mutex, deadline);
    const bool is_ready = feed->count > 0;
    pxl_mutex_unlock(&feed->mutex);
    return is_ready;
}

pxl_picture pxl_feed_take(pxl_feed *feed)
{
    pxl_mutex_lock(&feed->mutex);
    const pxl_picture picture = feed->ring[feed->oldest].picture;
    feed->oldest = (feed->oldest + 1) % DEPTH;
    feed->count--;
    pxl_condition_wake_all(&feed->changed);
    pxl_mutex_unlock(&feed->mutex);
    return picture;
}

pxl_status pxl_feed_peek(pxl_feed *feed, const pxl_picture **picture)
{
    while (!pxl_feed_wait(feed, GLANCE_SECONDS))
        PXL_TRY(pxl_cancel_check(&feed->cancel));
    const item *first = &feed->ring[feed->oldest];
    *picture = &first->picture;
    if (first->outcome.status == PXL_OK || first->outcome.status == PXL_END)
        return first->outcome.status;
    const pxl_status status = pxl_repeat_status(&first->outcome);
    pxl_feed_take(feed);
    return status;
}

pxl_status pxl_feed_open(pxl_decoder *decoder, const pxl_video_module *module, pxl_feed **feed,
                         pxl_clip_facts *facts)
{
    pxl_feed *self = *feed = calloc(1, sizeof *self);
    if (!self)
        return PXL_OUT_OF_MEMORY("reading video");
    self->decoder = decoder;
    self->module = module;
    self->cancel = (pxl_cancel){decoder->options->cancel, decoder->options->user};
    decoder->reader.cancel = (pxl_cancel){should_stop, self};
    pxl_mutex_init(&self->mutex);
    pxl_condition_init(&self->changed);
    self->has_thread = pxl_thread_start(&self->thread, decode_ahead, self);
    if (!self->has_thread)
        return PXL_FAIL(PXL_ERROR_MEMORY, "cannot start a thread");

    while (!pxl_feed_wait(self, GLANCE_SECONDS))
        PXL_TRY(pxl_cancel_check(&self->cancel));
    *facts = self->facts;
    const pxl_status status = pxl_repeat_status(&self->ring[self->oldest].outcome);
    pxl_feed_take(self);
    return status;
}

void pxl_feed_close(pxl_feed **feed)
{
    pxl_feed *self = *feed;
    if (!self)
        return;
    pxl_mutex_lock(&self->mutex);
    atomic_store(&self->is_closing, true);
    pxl_condition_wake_all(&self->changed);
    pxl_mutex_unlock(&self->mutex);
    if (self->has_thread)
        pxl_thread_join(self->thread);
    self->decoder->reader.cancel = self->cancel;
    pxl_condition_destroy(&self->changed);
    pxl_mutex_destroy(&self->mutex);
    free(self);
    *feed = NULL;
}
