#include "board.h"

#include "base/checked.h"
#include "base/latency.h"
#include "base/platform.h"
#include "report.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Recent figures cover the window that is filling and the one before it. */
#define WINDOW_SECONDS 3.0
#define PART_END "\r\n--" BOUNDARY "\r\n"

typedef struct window {
    double start;
    pxl_latencies latencies;
} window;

typedef struct slot {
    char *name;
    picture *newest;
    pxl_condition posted;
    stream_figures figures;
    window older;
    window newer;
} slot;

struct board {
    size_t count;
    pxl_mutex mutex; /* guards what follows, and is never held while a picture is copied or sent */
    pxl_condition any_posted;
    bool is_closed;
    slot slots[];
};

pxl_status create_board(const endpoint_list *inputs, board **made)
{
    board *self = *made = calloc(1, sizeof *self + inputs->count * sizeof(slot));
    if (!self)
        return NO_MEMORY();
    pxl_mutex_init(&self->mutex);
    pxl_condition_init(&self->any_posted);
    for (; self->count < inputs->count; self->count++) {
        slot *each = &self->slots[self->count];
        each->figures.name = each->name = strdup(input_label(inputs->items[self->count].name));
        if (!each->name)
            return NO_MEMORY();
        each->figures.shape.upload = pxl_upload_path_name(PXL_UPLOAD_NONE);
        pxl_condition_init(&each->posted);
    }
    return PXL_OK;
}

void destroy_board(board **self)
{
    if (!*self)
        return;
    for (size_t i = 0; i < (*self)->count; i++) {
        slot *each = &(*self)->slots[i];
        release_picture(&each->newest);
        pxl_condition_destroy(&each->posted);
        free(each->name);
    }
    pxl_condition_destroy(&(*self)->any_posted);
    pxl_mutex_destroy(&(*self)->mutex);
    free(*self);
    *self = NULL;
}

size_t stream_count(const board *self)
{
    return self->count;
}

void close_board(board *self)
{
    pxl_mutex_lock(&self->mutex);
    self->is_closed = true;
    for (size_t i = 0; i < self->count; i++)
        pxl_condition_wake_all(&self->slots[i].posted);
    pxl_condition_wake_all(&self->any_posted);
    pxl_mutex_unlock(&self->mutex);
}

bool board_is_closed(board *self)
{
    pxl_mutex_lock(&self->mutex);
    const bool is_closed = self->is_closed;
    pxl_mutex_unlock(&self->mutex);
    return is_closed;
}

void release_picture(picture **which)
{
    if (*which && atomic_fetch_sub(&(*which)->references, 1) == 1)
        free(*which);
    *which = NULL;
}

static picture *wrap_jpeg(size_t stream, pxl_bytes jpeg)
{
    char headers[128];
    const size_t length =
        (size_t)snprintf(headers, sizeof headers,
                         "Content-Type: image/jpeg\r\nContent-Length: %zu\r\nX-Stream: %zu\r\n\r\n",
                         (size_t)jpeg.size, stream);
    const size_t size = length + jpeg.size + sizeof PART_END - 1;
    picture *made = malloc(sizeof *made + size);
    if (!made)
        return NULL;
    atomic_init(&made->references, 1);
    made->stream = stream;
    made->jpeg = (pxl_bytes){(const uint8_t *)made->part + length, jpeg.size};
    made->part_size = size;
    memcpy(made->part, headers, length);
    memcpy(made->part + length, jpeg.data, jpeg.size);
    memcpy(made->part + length + jpeg.size, PART_END, sizeof PART_END - 1);
    return made;
}

pxl_status post_picture(board *self, size_t stream, pxl_bytes jpeg, frame_shape shape)
{
    picture *made = wrap_jpeg(stream, jpeg);
    if (!made)
        return NO_MEMORY();
    slot *own = &self->slots[stream];
    pxl_mutex_lock(&self->mutex);
    picture *replaced = own->newest;
    own->newest = made;
    made->serial = ++own->figures.frames;
    own->figures.bytes += jpeg.size;
    own->figures.shape = shape;
    if (own->figures.state != STREAM_PLAYING)
        own->older = own->newer = (window){.start = pxl_seconds()};
    own->figures.state = STREAM_PLAYING;
    own->figures.reason[0] = '\0';
    pxl_mutex_unlock(&self->mutex);
    pxl_condition_wake_all(&own->posted);
    pxl_condition_wake_all(&self->any_posted);
    release_picture(&replaced);
    return PXL_OK;
}

static void turn_windows(slot *own, double time)
{
    if (time - own->newer.start < WINDOW_SECONDS)
        return;
    own->older = own->newer;
    own->newer = (window){.start = time};
}

void add_latency(board *self, size_t stream, double seconds)
{
    slot *own = &self->slots[stream];
    pxl_mutex_lock(&self->mutex);
    turn_windows(own, pxl_seconds());
    pxl_latencies_add(&own->newer.latencies, seconds);
    own->figures.latency_sum += seconds;
    pxl_mutex_unlock(&self->mutex);
}

void add_drops(board *self, size_t stream, uint64_t count)
{
    pxl_mutex_lock(&self->mutex);
    self->slots[stream].figures.drops += count;
    pxl_mutex_unlock(&self->mutex);
}

void set_state(board *self, size_t stream, stream_state state, const char *reason)
{
    slot *own = &self->slots[stream];
    pxl_mutex_lock(&self->mutex);
    own->figures.state = state;
    snprintf(own->figures.reason, sizeof own->figures.reason, "%s", reason);
    if (state == STREAM_OFFLINE || state == STREAM_FAILED)
        release_picture(&own->newest);
    pxl_mutex_unlock(&self->mutex);
}

stream_state state_of(board *self, size_t stream)
{
    pxl_mutex_lock(&self->mutex);
    const stream_state state = self->slots[stream].figures.state;
    pxl_mutex_unlock(&self->mutex);
    return state;
}

static void merge_latencies(pxl_latencies *into, const pxl_latencies *more)
{
    into->count += more->count;
    into->sum += more->sum;
    into->most = fmax(into->most, more->most);
    for (size_t i = 0; i < PXL_COUNT(into->counts); i++)
        into->counts[i] += more->counts[i];
}

void read_figures(board *self, size_t stream, stream_figures *figures)
{
    slot *own = &self->slots[stream];
    pxl_mutex_lock(&self->mutex);
    const double time = pxl_seconds();
    turn_windows(own, time);
    *figures = own->figures;
    window recent = own->older;
    merge_latencies(&recent.latencies, &own->newer.latencies);
    pxl_mutex_unlock(&self->mutex);
    if (figures->state != STREAM_PLAYING)
        return;
    /* A moment after the first frame, its rate would be in the thousands. */
    figures->rate = (double)recent.latencies.count / fmax(time - recent.start, 0.5);
    figures->mean_latency = pxl_latencies_mean(&recent.latencies);
    figures->p99_latency = pxl_latencies_p99(&recent.latencies);
    figures->max_latency = recent.latencies.most;
}

/* In turns, so that a fast stream cannot keep the others off a slow connection. */
static picture *take_unseen(board *self, bookmark *place)
{
    for (size_t tries = 0; tries < place->count; tries++) {
        const size_t stream = place->first + place->turn++ % place->count;
        picture *newest = self->slots[stream].newest;
        if (newest && newest->serial != place->seen[stream]) {
            place->seen[stream] = newest->serial;
            atomic_fetch_add(&newest->references, 1);
            return newest;
        }
    }
    return NULL;
}

picture *await_picture(board *self, bookmark *place, double seconds)
{
    const double deadline = pxl_seconds() + seconds;
    pxl_condition *posted =
        place->count == 1 ? &self->slots[place->first].posted : &self->any_posted;
    picture *found = NULL;
    pxl_mutex_lock(&self->mutex);
    while (!self->is_closed && !(found = take_unseen(self, place)) && pxl_seconds() < deadline)
        pxl_condition_wait_until(posted, &self->mutex, deadline);
    pxl_mutex_unlock(&self->mutex);
    return found;
}
