/* A thread that reads a source's frames while its caller is busy with earlier ones. A few may wait.
 * Beyond those a file's reading pauses, and a live source drops its oldest frame. */
#ifndef PXL_IO_READ_AHEAD_H
#define PXL_IO_READ_AHEAD_H

#include "io/cancel.h"

/* As many as a camera has buffers, to ride out a slow write. */
#define PXL_LIVE_FRAMES_WAITING 4

typedef struct pxl_read_ahead pxl_read_ahead;

/* Both are called on the thread. */
typedef struct pxl_ahead_reader {
    pxl_status (*read)(void *user, pxl_frame **frame);
    void (*note_drop)(void *user);
    void *user;
    double frame_seconds; /* of a live source; zero for any other */
} pxl_ahead_reader;

pxl_status pxl_read_ahead_start(const pxl_ahead_reader *reader, pxl_read_ahead **ahead);

/* The caller must first see to it that a read in progress returns. Accepts a null handle. */
void pxl_read_ahead_stop(pxl_read_ahead **ahead);

/* Gives what each read gave, in order, but for frames that were dropped. After
 * PXL_ERROR_CANCELLED it must not be called again. */
pxl_status pxl_read_ahead_take(pxl_read_ahead *ahead, const pxl_cancel *cancel, pxl_frame **frame);

/* False if taking would wait longer than `seconds`. */
bool pxl_read_ahead_wait(pxl_read_ahead *ahead, double seconds);

#endif
