#include "device/staging.h"

#include "base/checked.h"
#include "base/streaming.h"
#include "device/backend.h"
#include "device/cpu/pool.h"

#include <stdlib.h>

/* Each transfer costs the bus a few microseconds, so streams side by side fill whole chunks. A lone
 * frame goes in smaller pieces, so that more threads share it and the bus starts sooner. */
#define CHUNK_BYTES (UINT64_C(4) << 20)
#define LONE_PIECE_BYTES (UINT64_C(768) << 10)
/* Such a piece stays in a core's cache while it is read. */
#define READ_PIECE_BYTES (UINT64_C(512) << 10)
#define CHUNK_PITCH (CHUNK_BYTES + 4096)
#define MOST_THREADS 12
#define CHUNKS_PER_THREAD 2
/* Below this the driver's own copy is as quick. */
#define LEAST_STAGED_BYTES (64 << 10)

typedef struct chunk {
    pxl_mutex lock;
    pxl_event sent;
} chunk;

struct pxl_staging {
    pxl_device *device;
    pxl_pool *threads;
    pxl_buffer ring;
    atomic_size_t next;
    atomic_uint copies; /* that are being staged now */
    size_t chunk_count;
    chunk chunks[];
};

pxl_upload_path pxl_path_from(pxl_device *device, pxl_buffer from)
{
    if (from.memory == PXL_MEMORY_DEVICE || pxl_device_pool(device))
        return PXL_UPLOAD_NONE;
    if (from.memory == PXL_MEMORY_PINNED)
        return PXL_UPLOAD_PINNED;
    if (from.lent_for != PXL_UPLOAD_NONE)
        return from.lent_for;
    /* The driver would go by the address, and the registration may be of memory that has gone. */
    if (pxl_touches_registration(device, from))
        return PXL_UPLOAD_STAGED;
    if (from.size < LEAST_STAGED_BYTES)
        return PXL_UPLOAD_PAGEABLE;
    const bool is_pinned = device->backend->is_pinned && device->backend->is_pinned(device, from);
    return is_pinned ? PXL_UPLOAD_PINNED : PXL_UPLOAD_STAGED;
}

void pxl_staging_destroy(pxl_staging *staging)
{
    if (!staging)
        return;
    if (staging->threads)
        pxl_pool_destroy(staging->threads);
    for (size_t i = 0; i < staging->chunk_count; i++) {
        pxl_event_destroy(&staging->chunks[i].sent);
        pxl_mutex_destroy(&staging->chunks[i].lock);
    }
    pxl_buffer_free(staging->device, &staging->ring);
    free(staging);
}

static pxl_status create_staging(pxl_device *device)
{
    const unsigned threads = pxl_min(pxl_core_count(), MOST_THREADS);
    const size_t count = (size_t)threads * CHUNKS_PER_THREAD;
    pxl_staging *fresh = calloc(1, sizeof *fresh + count * sizeof(chunk));
    if (!fresh)
        return PXL_OUT_OF_MEMORY("staging uploads");
    fresh->device = device;
    fresh->chunk_count = count;
    for (size_t i = 0; i < count; i++)
        pxl_mutex_init(&fresh->chunks[i].lock);
    pxl_status status = pxl_pool_create(threads - 1, &fresh->threads);
    if (status == PXL_OK)
        status = pxl_buffer_allocate(device, PXL_MEMORY_PINNED, count * CHUNK_PITCH, &fresh->ring);
    if (status == PXL_OK)
        atomic_store(&device->staging, fresh);
    else
        pxl_staging_destroy(fresh);
    return status;
}

static pxl_status need_staging(pxl_device *device)
{
    if (atomic_load(&device->staging))
        return PXL_OK;
    pxl_mutex_lock(&device->loading);
    const pxl_status status = atomic_load(&device->staging) ? PXL_OK : create_staging(device);
    pxl_mutex_unlock(&device->loading);
    return status;
}

/* A piece is as many whole rows as fit a chunk, or a part of one row that does not. */
typedef struct staged_copy {
    const pxl_copy *whole;
    pxl_staging *staging;
    uint64_t piece_bytes;
    uint64_t piece_rows;
    uint64_t pieces_across;
    pxl_mutex lock; /* guards the rest */
    pxl_queue *queue;
    pxl_kept_status failure;
} staged_copy;

/* One of the two buffers of `between` is the chunk, and `host` is the pageable memory. */
typedef struct piece {
    pxl_copy between;
    chunk *own;
    uint8_t *host;
    uint64_t host_pitch;
} piece;

static size_t next_turn(pxl_staging *staging)
{
    return atomic_fetch_add(&staging->next, 1) % staging->chunk_count;
}

static piece take_piece(const staged_copy *self, size_t index)
{
    pxl_staging *staging = self->staging;
    pxl_copy part = *self->whole;
    const uint64_t first_row = index / self->pieces_across * self->piece_rows;
    const uint64_t first_byte = index % self->pieces_across * self->piece_bytes;
    const uint64_t to = first_row * part.to_pitch + first_byte;
    const uint64_t from = first_row * part.from_pitch + first_byte;
    part.to = pxl_buffer_slice(part.to, to, part.to.size - to);
    part.from = pxl_buffer_slice(part.from, from, part.from.size - from);
    part.row_bytes = pxl_min(self->piece_bytes, part.row_bytes - first_byte);
    part.rows = pxl_min(self->piece_rows, part.rows - first_row);

    const size_t turn = next_turn(staging);
    piece taken = {part, &staging->chunks[turn], NULL, 0};
    pxl_buffer *side = part.to.host ? &taken.between.to : &taken.between.from;
    uint64_t *pitch = part.to.host ? &taken.between.to_pitch : &taken.between.from_pitch;
    taken.host = side->host;
    taken.host_pitch = *pitch;
    /* As far into a cache line as the other side, so that loads and stores are aligned together. */
    *side = pxl_buffer_slice(
        staging->ring, turn * CHUNK_PITCH + (uintptr_t)taken.host % PXL_CACHE_LINE, CHUNK_BYTES);
    *pitch = part.row_bytes;
    return taken;
}

/* Queues the piece's transfer unless `status` is a failure, and keeps any failure. */
static pxl_status transfer(staged_copy *self, const piece *part, pxl_status status)
{
    pxl_mutex_lock(&self->lock);
    if (status == PXL_OK)
        status = pxl_queue_copy_rows(self->queue, &part->between);
    if (status == PXL_OK)
        status = pxl_queue_record(self->queue, PXL_SPINNING, &part->own->sent);
    if (status != PXL_OK) {
        pxl_keep_status(&self->failure, status);
        /* The chunk's event may not cover its transfer, or may be one that failed. */
        pxl_queue_abandon(self->queue);
        pxl_event_destroy(&part->own->sent);
    }
    pxl_mutex_unlock(&self->lock);
    return status;
}

static void upload_piece(void *context, size_t index)
{
    const piece part = take_piece(context, index);
    const pxl_copy *copy = &part.between;
    pxl_mutex_lock(&part.own->lock);
    const pxl_status status = pxl_event_wait(&part.own->sent);
    for (uint64_t row = 0; row < copy->rows && status == PXL_OK; row++)
        pxl_copy_streaming(copy->from.host + row * copy->row_bytes,
                           part.host + row * part.host_pitch, copy->row_bytes);
    pxl_end_streaming();
    transfer(context, &part, status);
    pxl_mutex_unlock(&part.own->lock);
}

static pxl_status fetch(staged_copy *self, const piece *part)
{
    PXL_TRY(transfer(self, part, pxl_event_wait(&part->own->sent)));
    const pxl_status status = pxl_event_wait(&part->own->sent);
    return status == PXL_OK ? status : transfer(self, part, status);
}

static void download_piece(void *context, size_t index)
{
    const piece part = take_piece(context, index);
    const pxl_copy *copy = &part.between;
    pxl_mutex_lock(&part.own->lock);
    const pxl_status status = fetch(context, &part);
    for (uint64_t row = 0; row < copy->rows && status == PXL_OK; row++)
        pxl_copy_streaming(part.host + row * part.host_pitch, copy->to.host + row * copy->row_bytes,
                           copy->row_bytes);
    pxl_end_streaming();
    pxl_mutex_unlock(&part.own->lock);
}

static pxl_status run_pieces(staged_copy *self, pxl_pool *threads, pxl_task *task)
{
    pxl_mutex_init(&self->lock);
    pxl_pool_run(threads, task);
    pxl_mutex_destroy(&self->lock);
    return pxl_repeat_status(&self->failure);
}

pxl_status pxl_copy_staged(pxl_queue *queue, const pxl_copy *copy)
{
    PXL_TRY(need_staging(queue->device));
    /* Or else every thread would spin, holding its chunk, until the kernels were done. */
    if (copy->to.host)
        PXL_TRY(pxl_queue_finish(queue));
    pxl_staging *staging = atomic_load(&queue->device->staging);
    const uint64_t most = atomic_fetch_add(&staging->copies, 1) ? CHUNK_BYTES : LONE_PIECE_BYTES;
    staged_copy self = {.whole = copy,
                        .staging = staging,
                        .piece_bytes = pxl_min(copy->row_bytes, most),
                        .piece_rows = pxl_max(most / copy->row_bytes, 1),
                        .pieces_across = pxl_divide_up(copy->row_bytes, most),
                        .queue = queue};
    pxl_task task = {.run = copy->to.host ? download_piece : upload_piece,
                     .context = &self,
                     .count = self.pieces_across * pxl_divide_up(copy->rows, self.piece_rows)};
    const pxl_status status = run_pieces(&self, staging->threads, &task);
    atomic_fetch_sub(&staging->copies, 1);
    return status;
}

typedef struct staged_reading {
    staged_copy copy; /* with no staging where the device is the CPU */
    const pxl_reading *reading;
} staged_reading;

static void read_piece(void *context, size_t index)
{
    staged_reading *self = context;
    const pxl_reading *reading = self->reading;
    pxl_staging *staging = self->copy.staging;
    const uint64_t offset = index * self->copy.piece_bytes;
    const uint64_t size = pxl_min(self->copy.piece_bytes, reading->from.size - offset);
    const pxl_buffer from = pxl_buffer_slice(reading->from, offset, size);
    const uint64_t first = offset / reading->item_bytes;
    if (!staging) {
        reading->read(reading->user, first, from.host, size / reading->item_bytes);
        return;
    }
    const size_t turn = next_turn(staging);
    const pxl_buffer to = pxl_buffer_slice(staging->ring, turn * CHUNK_PITCH, size);
    const piece part = {{to, from, size, 1, size, size}, .own = &staging->chunks[turn]};
    pxl_mutex_lock(&part.own->lock);
    if (fetch(&self->copy, &part) == PXL_OK)
        reading->read(reading->user, first, to.host, size / reading->item_bytes);
    pxl_mutex_unlock(&part.own->lock);
}

pxl_status pxl_read_in_pieces(pxl_queue *queue, const pxl_reading *reading)
{
    pxl_pool *threads = pxl_device_pool(queue->device);
    if (!threads)
        PXL_TRY(need_staging(queue->device));
    PXL_TRY(pxl_queue_finish(queue));
    const uint64_t step = reading->item_step * reading->item_bytes;
    staged_reading self = {{.staging = threads ? NULL : atomic_load(&queue->device->staging),
                            .piece_bytes = pxl_round_up(READ_PIECE_BYTES, step),
                            .queue = queue},
                           reading};
    pxl_task task = {read_piece, &self,
                     .count = pxl_divide_up(reading->from.size, self.copy.piece_bytes)};
    return run_pieces(&self.copy, threads ? threads : self.copy.staging->threads, &task);
}
