/* Where players and viewers meet: each stream's newest picture, its state and its figures. Nothing
 * is queued, so a viewer can only miss pictures, never hold a player up. All calls are thread safe.
 */
#ifndef CLI_SERVE_BOARD_H
#define CLI_SERVE_BOARD_H

#include "arguments.h"

#include <pixlane/upload.h>

#include <stdatomic.h>

#define MOST_STREAMS 256
#define BOUNDARY "pixlane-frame"

/* One JPEG, wrapped once as a part of a multipart stream and shared by all its viewers. */
typedef struct picture {
    atomic_size_t references;
    size_t stream;
    uint64_t serial; /* from 1, in each stream */
    pxl_bytes jpeg;  /* within `part` */
    size_t part_size;
    char part[]; /* headers, the JPEG and the boundary after it */
} picture;

typedef enum stream_state {
    STREAM_STARTING,
    STREAM_PLAYING,
    STREAM_STILL,   /* no more frames will come, and the last stays on show */
    STREAM_OFFLINE, /* it is being tried again */
    STREAM_FAILED,  /* trying again could not help */
} stream_state;

typedef struct frame_shape {
    uint64_t width;
    uint64_t height;
    const char *upload; /* constant */
} frame_shape;

typedef struct stream_figures {
    const char *name; /* without any password; it lasts as long as the board */
    stream_state state;
    char reason[512]; /* why it is offline or has failed */
    frame_shape shape;
    uint64_t frames;
    uint64_t drops;
    uint64_t bytes;
    double latency_sum;
    /* These four cover the last few seconds. */
    double rate;
    double mean_latency;
    double p99_latency;
    double max_latency;
} stream_figures;

/* A viewer's place: it takes turns among the streams from `first`, and starts otherwise zeroed. */
typedef struct bookmark {
    size_t first;
    size_t count;
    size_t turn;
    uint64_t seen[MOST_STREAMS];
} bookmark;

typedef struct board board;

pxl_status create_board(const endpoint_list *inputs, board **made);
void destroy_board(board **self);
size_t stream_count(const board *self);

/* Ends every wait, now and later. */
void close_board(board *self);
bool board_is_closed(board *self);

/* Copies `jpeg`, and makes the stream a playing one. */
pxl_status post_picture(board *self, size_t stream, pxl_bytes jpeg, frame_shape shape);
void add_latency(board *self, size_t stream, double seconds);
void add_drops(board *self, size_t stream, uint64_t count);

/* A stream that is offline or has failed loses its picture, so that nobody takes it for new. */
void set_state(board *self, size_t stream, stream_state state, const char *reason);
stream_state state_of(board *self, size_t stream);
void read_figures(board *self, size_t stream, stream_figures *figures);

/* A picture that `place` has not seen, for the caller to release, or null after `seconds`. */
picture *await_picture(board *self, bookmark *place, double seconds);
void release_picture(picture **which);

#endif
