#include "image/notifier.h"

#include <stdlib.h>

typedef struct notice {
    struct notice *next;
    pxl_event due;
    pxl_release_fn call;
    void *user;
} notice;

struct pxl_notifier {
    pxl_thread thread;
    pxl_mutex lock; /* guards the rest */
    pxl_condition changed;
    notice *oldest; /* it stays in the list until its call has returned */
    notice *newest;
    notice *spares;
    bool is_closing;
};

static void keep_spare(pxl_notifier *self, notice *spare)
{
    spare->next = self->spares;
    self->spares = spare;
}

static void *deliver(void *argument)
{
    pxl_notifier *self = argument;
    pxl_mutex_lock(&self->lock);
    while (self->oldest || !self->is_closing) {
        notice *first = self->oldest;
        if (!first) {
            pxl_condition_wait(&self->changed, &self->lock);
            continue;
        }
        pxl_mutex_unlock(&self->lock);
        /* The queue's owner learns of a failure from the queue. */
        (void)pxl_event_wait(&first->due);
        first->call(first->user);
        pxl_mutex_lock(&self->lock);
        self->oldest = first->next;
        keep_spare(self, first);
        pxl_condition_wake_all(&self->changed);
    }
    pxl_mutex_unlock(&self->lock);
    return NULL;
}

static void free_notifier(pxl_notifier *self)
{
    while (self->spares) {
        notice *spare = self->spares;
        self->spares = spare->next;
        pxl_event_destroy(&spare->due);
        free(spare);
    }
    pxl_condition_destroy(&self->changed);
    pxl_mutex_destroy(&self->lock);
    free(self);
}

pxl_status pxl_notifier_create(pxl_notifier **notifier)
{
    pxl_notifier *self = calloc(1, sizeof *self);
    if (!self)
        return PXL_OUT_OF_MEMORY("an uploader");
    pxl_mutex_init(&self->lock);
    pxl_condition_init(&self->changed);
    if (!pxl_thread_start(&self->thread, deliver, self)) {
        free_notifier(self);
        return PXL_FAIL(PXL_ERROR_MEMORY, "cannot start a thread; check ulimit -u");
    }
    *notifier = self;
    return PXL_OK;
}

void pxl_notifier_destroy(pxl_notifier *notifier)
{
    if (!notifier)
        return;
    pxl_mutex_lock(&notifier->lock);
    notifier->is_closing = true;
    pxl_condition_wake_all(&notifier->changed);
    pxl_mutex_unlock(&notifier->lock);
    pxl_thread_join(notifier->thread);
    free_notifier(notifier);
}

static notice *take_notice(pxl_notifier *self)
{
    pxl_mutex_lock(&self->lock);
    notice *spare = self->spares;
    if (spare)
        self->spares = spare->next;
    pxl_mutex_unlock(&self->lock);
    return spare ? spare : calloc(1, sizeof *spare);
}

pxl_status pxl_notify_after(pxl_notifier *notifier, pxl_queue *queue, pxl_release_fn call,
                            void *user)
{
    notice *fresh = take_notice(notifier);
    if (!fresh)
        return PXL_OUT_OF_MEMORY("an upload");
    const pxl_status status = pxl_queue_record(queue, PXL_SLEEPING, &fresh->due);
    *fresh = (notice){NULL, fresh->due, call, user};
    pxl_mutex_lock(&notifier->lock);
    if (status == PXL_OK) {
        *(notifier->oldest ? &notifier->newest->next : &notifier->oldest) = fresh;
        notifier->newest = fresh;
        pxl_condition_wake_all(&notifier->changed);
    } else {
        keep_spare(notifier, fresh);
    }
    pxl_mutex_unlock(&notifier->lock);
    return status;
}

void pxl_notifier_drain(pxl_notifier *notifier)
{
    if (!notifier)
        return;
    pxl_mutex_lock(&notifier->lock);
    while (notifier->oldest)
        pxl_condition_wait(&notifier->changed, &notifier->lock);
    pxl_mutex_unlock(&notifier->lock);
}
