#include "image/notifier.h"

#include <stdlib.h>

typedef struct notice {
    pxl_event due;
    pxl_release_fn call;
    void *user;
} notice;

struct pxl_notifier {
    pxl_thread thread;
    pxl_mutex lock; /* guards the counts and `is_closing` */
    pxl_condition changed;
    uint64_t posted;
    uint64_t delivered;
    bool is_closing;
    size_t capacity;
    notice notices[]; /* a ring */
};

static void *deliver(void *argument)
{
    pxl_notifier *self = argument;
    pxl_mutex_lock(&self->lock);
    while (self->delivered < self->posted || !self->is_closing) {
        if (self->delivered == self->posted) {
            pxl_condition_wait(&self->changed, &self->lock);
            continue;
        }
        const notice *next = &self->notices[self->delivered % self->capacity];
        pxl_mutex_unlock(&self->lock);
        /* The queue's owner learns of a failure from the queue. */
        (void)pxl_event_wait(&next->due);
        next->call(next->user);
        pxl_mutex_lock(&self->lock);
        self->delivered++;
        pxl_condition_wake_all(&self->changed);
    }
    pxl_mutex_unlock(&self->lock);
    return NULL;
}

static void free_notifier(pxl_notifier *self)
{
    for (size_t i = 0; i < self->capacity; i++)
        pxl_event_destroy(&self->notices[i].due);
    pxl_condition_destroy(&self->changed);
    pxl_mutex_destroy(&self->lock);
    free(self);
}

pxl_status pxl_notifier_create(size_t capacity, pxl_notifier **notifier)
{
    pxl_notifier *self = calloc(1, sizeof *self + capacity * sizeof(notice));
    if (!self)
        return PXL_OUT_OF_MEMORY("an uploader");
    self->capacity = capacity;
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

static void wait_for_room(pxl_notifier *self, size_t room)
{
    pxl_mutex_lock(&self->lock);
    while (self->posted - self->delivered + room > self->capacity)
        pxl_condition_wait(&self->changed, &self->lock);
    pxl_mutex_unlock(&self->lock);
}

pxl_status pxl_notify_after(pxl_notifier *notifier, pxl_queue *queue, pxl_release_fn call,
                            void *user)
{
    wait_for_room(notifier, 1);
    notice *fresh = &notifier->notices[notifier->posted % notifier->capacity];
    PXL_TRY(pxl_queue_record(queue, PXL_SLEEPING, &fresh->due));
    fresh->call = call;
    fresh->user = user;
    pxl_mutex_lock(&notifier->lock);
    notifier->posted++;
    pxl_condition_wake_all(&notifier->changed);
    pxl_mutex_unlock(&notifier->lock);
    return PXL_OK;
}

void pxl_notifier_drain(pxl_notifier *notifier)
{
    if (notifier)
        wait_for_room(notifier, notifier->capacity);
}
