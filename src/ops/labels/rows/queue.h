/* A queue that gives its lowest entry first, where none is ever put in below the latest taken.
 * Entries with that latest value skip the heap, for a stack at the other end of the same memory. */
#ifndef PXL_OPS_LABELS_ROWS_QUEUE_H
#define PXL_OPS_LABELS_ROWS_QUEUE_H

#include "kernel/prelude.h"

#define HEAP_WAYS 4

/* An entry has its value in the high half. */
typedef struct rising_queue {
    u64 *heap;
    size_t count;
    u64 *top;
    u64 *end;
} rising_queue;

INLINE rising_queue empty_queue(u64 *memory, size_t entries)
{
    const rising_queue queue = {memory, 0, memory + entries, memory + entries};
    return queue;
}

INLINE bool is_empty(const rising_queue *queue)
{
    return queue->count == 0 && queue->top == queue->end;
}

INLINE void put_higher(rising_queue *queue, u64 entry)
{
    size_t at = queue->count++;
    for (; at > 0 && entry < queue->heap[(at - 1) / HEAP_WAYS]; at = (at - 1) / HEAP_WAYS)
        queue->heap[at] = queue->heap[(at - 1) / HEAP_WAYS];
    queue->heap[at] = entry;
}

INLINE void put_level(rising_queue *queue, u64 entry)
{
    *--queue->top = entry;
}

INLINE u64 take_lowest(rising_queue *queue)
{
    if (queue->top != queue->end)
        return *queue->top++;
    u64 *heap = queue->heap;
    const u64 lowest = heap[0];
    const size_t count = --queue->count;
    const u64 last = heap[count];
    size_t at = 0;
    for (size_t first = 1; first < count; first = HEAP_WAYS * at + 1) {
        size_t child = first;
        u64 least = heap[first];
        for (size_t i = 1; i < HEAP_WAYS; i++) {
            /* The entry past the heap is `last`, which stops the descent anyway. */
            const size_t other = first + i < count ? first + i : count;
            child = heap[other] < least ? other : child;
            least = heap[other] < least ? heap[other] : least;
        }
        if (least >= last)
            break;
        heap[at] = least;
        at = child;
    }
    heap[at] = last;
    return lowest;
}

#endif
