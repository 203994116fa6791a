/* A folder or a pattern as one stream. Decoding PNG or JPEG takes longer than all that follows it,
 * so threads decode the coming files' first frames ahead of the reader, into a ring of slots. */
#include "base/checked.h"
#include "base/platform.h"
#include "io/decoder.h"
#include "io/file_list.h"

#include <stdio.h>
#include <stdlib.h>

#define MOST_THREADS 64
/* Threads stop running ahead once this many bytes of frames are decoded or expected. */
#define READ_AHEAD_BYTES (UINT64_C(1) << 30)

typedef struct slot {
    bool ready;
    pxl_decoder decoder;
    pxl_frame *first;
    pxl_status status; /* of getting `first`; messages do not cross threads by themselves */
    char message[PXL_MESSAGE_SIZE];
} slot;

typedef struct sequence {
    const pxl_decoder *owner;
    pxl_file_list files;
    slot *slots;
    size_t slot_count;
    pxl_thread threads[MOST_THREADS];
    size_t thread_count;

    pxl_mutex mutex; /* guards what follows, and each slot's `ready` */
    pxl_condition changed;
    size_t current; /* the file being read */
    size_t started; /* files given to threads */
    size_t window;  /* how many may be started and not yet finished with */
    bool closing;
} sequence;

static void decode_first_frame(const sequence *self, size_t index, slot *into)
{
    into->status = pxl_decoder_open(&into->decoder, NULL, self->files.paths[index],
                                    self->owner->options, self->owner->pool);
    if (into->status == PXL_OK && into->decoder.format == &pxl_video_input)
        into->status = PXL_FAIL(PXL_ERROR_UNSUPPORTED,
                                "%s: a video or GIF cannot be part of a sequence; give it as an "
                                "input of its own",
                                into->decoder.path);
    if (into->status == PXL_OK)
        into->status = pxl_decoder_read(&into->decoder, &into->first);
    if (into->status != PXL_OK)
        snprintf(into->message, sizeof into->message, "%s", pxl_last_error());
}

/* A caller who wants large TIFF frames left in their files has no room for many small ones. */
static uint64_t frames_that_fit(const slot *like)
{
    const uint64_t asked =
        like->decoder.format == &pxl_tiff_input ? like->decoder.options->external_above : 0;
    const uint64_t room = asked ? pxl_min(asked, READ_AHEAD_BYTES) : READ_AHEAD_BYTES;
    return room / pxl_pixel_bytes(&like->first->layout) / (1 + like->first->more_channel_count);
}

static void *decode_ahead(void *argument)
{
    sequence *self = argument;
    pxl_mutex_lock(&self->mutex);
    while (!self->closing && self->started < self->files.count) {
        if (self->started >= self->current + self->window) {
            pxl_condition_wait(&self->changed, &self->mutex);
            continue;
        }
        const size_t index = self->started++;
        slot *into = &self->slots[index % self->slot_count];
        pxl_mutex_unlock(&self->mutex);
        decode_first_frame(self, index, into);
        pxl_mutex_lock(&self->mutex);
        if (into->first)
            self->window = pxl_min(pxl_max(frames_that_fit(into), 1), self->slot_count);
        into->ready = true;
        pxl_condition_wake_all(&self->changed);
    }
    pxl_mutex_unlock(&self->mutex);
    return NULL;
}

static pxl_status open_sequence(pxl_decoder *decoder)
{
    sequence *self = calloc(1, sizeof *self);
    if (!self)
        return PXL_OUT_OF_MEMORY("a sequence");
    decoder->state = self;
    self->owner = decoder;
    self->window = 1;
    pxl_mutex_init(&self->mutex);
    pxl_condition_init(&self->changed);
    PXL_TRY(pxl_file_list_make(&self->files, decoder->path, decoder->options));
    decoder->frame_count = self->files.count;

    const size_t asked = decoder->options->threads ? decoder->options->threads : pxl_core_count();
    const size_t threads = pxl_min(pxl_min(asked, MOST_THREADS), self->files.count);
    self->slots = calloc(threads + 2, sizeof *self->slots);
    if (!self->slots)
        return PXL_OUT_OF_MEMORY("a sequence");
    self->slot_count = threads + 2;
    while (self->thread_count < threads &&
           pxl_thread_start(&self->threads[self->thread_count], decode_ahead, self))
        self->thread_count++;
    return self->thread_count > 0 ? PXL_OK : PXL_FAIL(PXL_ERROR_MEMORY, "cannot start a thread");
}

static slot *wait_for_current(sequence *self)
{
    slot *current = &self->slots[self->current % self->slot_count];
    pxl_mutex_lock(&self->mutex);
    while (!current->ready)
        pxl_condition_wait(&self->changed, &self->mutex);
    pxl_mutex_unlock(&self->mutex);
    return current;
}

static void leave_current(sequence *self, slot *current)
{
    pxl_decoder_close(&current->decoder);
    pxl_mutex_lock(&self->mutex);
    current->ready = false;
    self->current++;
    pxl_condition_wake_all(&self->changed);
    pxl_mutex_unlock(&self->mutex);
}

static pxl_status read_slot(slot *from, pxl_frame **frame)
{
    if (from->status != PXL_OK)
        return PXL_FAIL(from->status, "%s", from->message);
    *frame = from->first;
    from->first = NULL;
    if (!*frame)
        PXL_TRY(pxl_decoder_read(&from->decoder, frame));
    pxl_origin_of_file(from->decoder.path, &(*frame)->facts.file);
    snprintf((*frame)->facts.source, PXL_PATH_SIZE, "%s", from->decoder.label);
    (*frame)->facts.ends_file =
        from->decoder.ended || pxl_reader_more(&from->decoder.reader) == PXL_END;
    return PXL_OK;
}

static pxl_status read_sequence(pxl_decoder *decoder, pxl_frame **frame)
{
    sequence *self = decoder->state;
    pxl_status status = PXL_END;
    while (status == PXL_END && self->current < self->files.count) {
        slot *current = wait_for_current(self);
        decoder->file = self->files.paths[self->current];
        status = read_slot(current, frame);
        if (status != PXL_OK)
            leave_current(self, current);
    }
    return status;
}

static void close_sequence(pxl_decoder *decoder)
{
    sequence *self = decoder->state;
    if (!self)
        return;
    pxl_mutex_lock(&self->mutex);
    self->closing = true;
    pxl_condition_wake_all(&self->changed);
    pxl_mutex_unlock(&self->mutex);
    for (size_t i = 0; i < self->thread_count; i++)
        pxl_thread_join(self->threads[i]);
    for (size_t i = 0; i < self->slot_count; i++) {
        pxl_frame_release(&self->slots[i].first);
        pxl_decoder_close(&self->slots[i].decoder);
    }
    pxl_condition_destroy(&self->changed);
    pxl_mutex_destroy(&self->mutex);
    pxl_file_list_clear(&self->files);
    free(self->slots);
    free(self);
}

const pxl_input_format pxl_sequence_input = {
    .name = "sequence",
    .open = open_sequence,
    .read = read_sequence,
    .close = close_sequence,
};
