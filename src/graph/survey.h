/* For stages that must see a whole image. Their inputs are complete, in stores, which are on the
 * device where they fit and otherwise in the caller's images or in temporary files. A survey is
 * straight code that walks over stores as often as it likes, and the tiler feeds each walk. */
#ifndef PXL_GRAPH_SURVEY_H
#define PXL_GRAPH_SURVEY_H

#include "base/shelf.h"
#include "device/cpu/pool.h"
#include "graph/stage.h"

typedef struct pxl_store pxl_store;
typedef struct pxl_runner pxl_runner;

struct pxl_survey {
    pxl_queue *queue;
    const pxl_graph *graph;
    const pxl_stage *stage;
    void *settings;
    pxl_buffer constants;
    pxl_store *inputs[PXL_MOST_INPUTS];
    pxl_store *output; /* to fill, if the stage has no `run` and gives no table */
    pxl_table *table;  /* to set, if it gives one; it is destroyed after a failure */
    pxl_runner *runner;
};

/* Visits boxes that cover the image once, in scan order and on the survey's queue. If all fits,
 * that is one box. A visit sees all channels, has `user` as its settings, and may wait for the
 * queue. */
typedef struct pxl_walk {
    pxl_store *reads[PXL_MOST_INPUTS]; /* of one size */
    /* May be null. A visit writes all of its box. If this is among the reads too, the two tiles may
     * or may not be the same memory, and a halo may hold old values or new ones. */
    pxl_store *writes;
    int64_t halo[3];      /* of the reads */
    bool is_uncut[3];     /* boxes span this whole axis */
    bool is_in_slabs;     /* each box is a stretch of the image in scan order */
    uint64_t most_pixels; /* in a box, with its halo and padding; 0 for any number */
    uint64_t (*scratch_bytes)(const void *user, pxl_box box); /* may be null */
    pxl_status (*visit)(const pxl_work *work);
    bool (*skips)(const void *user, pxl_box box); /* may be null; such a box stays as it is */
    void *user;
    /* The sides of the boxes, but for the last along an axis. Zero leaves them to the planner, and
     * the walk fills them in before the first visit, so that a later walk can have the same. */
    int64_t tile[3];
} pxl_walk;

/* If not even the smallest box fits, the message gives the memory that would do. */
pxl_status pxl_survey_walk(pxl_survey *survey, pxl_walk *walk);

/* Another store, with undefined samples, that lasts until the survey ends. */
pxl_status pxl_survey_add_store(pxl_survey *survey, const pxl_shape *shape, pxl_store **store);

#define PXL_SURVEY_SLOTS 4

/* Device memory that counts against the limit, and that walks leave alone. It lasts as long as the
 * survey or, if the stage has a `run`, until the image is done. Asking for more in a slot loses
 * what it held, and asking for 0 frees it. Within a visit it may fail where it would not have
 * before. */
pxl_status pxl_survey_memory(pxl_survey *survey, unsigned slot, uint64_t size, pxl_buffer *buffer);

/* The most that pxl_survey_memory() could give now, which would leave nothing for tiles. */
uint64_t pxl_survey_room(const pxl_survey *survey);

/* Copies between the host and the device, and waits. */
pxl_status pxl_survey_download(pxl_survey *survey, void *to, pxl_buffer from, uint64_t size);
pxl_status pxl_survey_upload(pxl_survey *survey, pxl_buffer to, const void *from, uint64_t size);

/* Copies a box of a store with one channel, from or to rows that follow each other on the host. */
pxl_status pxl_survey_read(pxl_survey *survey, const pxl_store *store, pxl_box box, void *to);
pxl_status pxl_survey_write(pxl_survey *survey, pxl_store *store, pxl_box box, const void *from);

/* Memory and threads for work on the host, which the pipeline keeps. Either may be null. */
pxl_shelf *pxl_survey_shelf(pxl_survey *survey);
pxl_pool *pxl_survey_threads(pxl_survey *survey);

/* For long work outside walks: fails if the caller has cancelled. */
pxl_status pxl_survey_poll(pxl_survey *survey);

/* A table of zeros, whose columns are then added in order. `values` is for the caller to fill. */
pxl_status pxl_table_create(uint64_t rows, pxl_table **table);
/* The same with undefined values, in memory that goes back to the shelf. */
pxl_status pxl_table_create_unfilled(uint64_t rows, size_t most_columns, pxl_shelf *shelf,
                                     pxl_table **table);
pxl_status pxl_table_add_integers(pxl_table *table, const char *name, int64_t **values);
pxl_status pxl_table_add_doubles(pxl_table *table, const char *name, double **values);

/* Makes the latest column a physical size. */
void pxl_table_set_unit(pxl_table *table, const char *unit);

/* Another reference, for pxl_table_destroy() to drop. */
pxl_table *pxl_table_retain(pxl_table *table);

#endif
