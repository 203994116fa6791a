#include "io/read_ahead.h"

#include "base/platform.h"

#include <math.h>
#include <stdlib.h>

#define FILE_FRAMES_WAITING 2
/* How often a wait looks up to see whether it has been cancelled. */
#define GLANCE_SECONDS 0.05
#define LONGEST_WAIT 1e6

typedef struct item {
    pxl_frame *frame;
    pxl_kept_status outcome;
    double put_at;
} item;

struct pxl_read_ahead {
    pxl_ahead_reader reader;
    size_t depth;
    pxl_thread thread;
    pxl_mutex mutex; /* guards what follows */
    pxl_condition changed;
    item ring[PXL_LIVE_FRAMES_WAITING];
    size_t oldest;
    size_t count;
    bool is_stopping;
};

static pxl_frame *remove_oldest(pxl_read_ahead *self)
{
    pxl_frame *frame = self->ring[self->oldest].frame;
    self->oldest = (self->oldest + 1) % self->depth;
    self->count--;
    pxl_condition_wake_all(&self->changed);
    return frame;
}

/* Networks and decoders deliver in bursts, which a quick caller should not lose to. So the oldest
 * frame is dropped only once it has waited for two frames' time; at a steady pace it has by now. A
 * failure is never dropped. */
static void make_room(pxl_read_ahead *self)
{
    while (self->count == self->depth && !self->is_stopping) {
        const item *oldest = &self->ring[self->oldest];
        const double deadline = oldest->put_at + 2 * self->reader.frame_seconds;
        if (self->reader.frame_seconds == 0 || !oldest->frame) {
            pxl_condition_wait(&self->changed, &self->mutex);
        } else if (pxl_seconds() < deadline) {
            pxl_condition_wait_until(&self->changed, &self->mutex, deadline);
        } else {
            pxl_frame *dropped = remove_oldest(self);
            pxl_frame_release(&dropped);
            self->reader.note_drop(self->reader.user);
        }
    }
}

static void *read_frames(void *argument)
{
    pxl_read_ahead *self = argument;
    for (bool goes_on = true; goes_on;) {
        pxl_frame *frame = NULL;
        const pxl_status status = self->reader.read(self->reader.user, &frame);
        pxl_mutex_lock(&self->mutex);
        /* The end is in no hurry, so no frame is dropped for it. */
        while (status == PXL_END && self->count == self->depth && !self->is_stopping)
            pxl_condition_wait(&self->changed, &self->mutex);
        make_room(self);
        goes_on = !self->is_stopping && status != PXL_END && status != PXL_ERROR_CANCELLED;
        if (self->is_stopping) {
            pxl_frame_release(&frame);
        } else {
            item *last = &self->ring[(self->oldest + self->count++) % self->depth];
            last->frame = frame;
            last->put_at = pxl_seconds();
            pxl_keep_status(&last->outcome, status);
            pxl_condition_wake_all(&self->changed);
        }
        pxl_mutex_unlock(&self->mutex);
    }
    return NULL;
}

static void free_ahead(pxl_read_ahead **ahead)
{
    pxl_condition_destroy(&(*ahead)->changed);
    pxl_mutex_destroy(&(*ahead)->mutex);
    free(*ahead);
    *ahead = NULL;
}

pxl_status pxl_read_ahead_start(const pxl_ahead_reader *reader, pxl_read_ahead **ahead)
{
    pxl_read_ahead *self = *ahead = calloc(1, sizeof *self);
    if (!self)
        return PXL_OUT_OF_MEMORY("a source");
    self->reader = *reader;
    self->depth = reader->frame_seconds > 0 ? PXL_LIVE_FRAMES_WAITING : FILE_FRAMES_WAITING;
    pxl_mutex_init(&self->mutex);
    pxl_condition_init(&self->changed);
    if (pxl_thread_start(&self->thread, read_frames, self))
        return PXL_OK;
    free_ahead(ahead);
    return PXL_FAIL(PXL_ERROR_MEMORY, "cannot start a thread; check ulimit -u");
}

void pxl_read_ahead_stop(pxl_read_ahead **ahead)
{
    pxl_read_ahead *self = *ahead;
    if (!self)
        return;
    pxl_mutex_lock(&self->mutex);
    self->is_stopping = true;
    pxl_condition_wake_all(&self->changed);
    pxl_mutex_unlock(&self->mutex);
    pxl_thread_join(self->thread);
    while (self->count > 0) {
        pxl_frame *unread = remove_oldest(self);
        pxl_frame_release(&unread);
    }
    free_ahead(ahead);
}

bool pxl_read_ahead_wait(pxl_read_ahead *ahead, double seconds)
{
    const double deadline = pxl_seconds() + fmin(seconds, LONGEST_WAIT);
    pxl_mutex_lock(&ahead->mutex);
    while (ahead->count == 0 && pxl_seconds() < deadline)
        pxl_condition_wait_until(&ahead->changed, &ahead->mutex, deadline);
    const bool is_ready = ahead->count > 0;
    pxl_mutex_unlock(&ahead->mutex);
    return is_ready;
}

pxl_status pxl_read_ahead_take(pxl_read_ahead *ahead, const pxl_cancel *cancel, pxl_frame **frame)
{
    do
        PXL_TRY(pxl_cancel_check(cancel));
    while (!pxl_read_ahead_wait(ahead, GLANCE_SECONDS));
    /* A drop is followed by a put under the same lock, so there is still an item. */
    pxl_mutex_lock(&ahead->mutex);
    const pxl_kept_status *outcome = &ahead->ring[ahead->oldest].outcome;
    const pxl_status status = outcome->status == PXL_END ? PXL_END : pxl_repeat_status(outcome);
    if (status != PXL_END)
        *frame = remove_oldest(ahead);
    pxl_mutex_unlock(&ahead->mutex);
    return status;
}
