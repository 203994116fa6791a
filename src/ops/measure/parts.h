/* Walking over labels in parts: boxes whose labels each have a row in a table on the device. The
 * table is sized by the tile and not by the ids, so any number of labels fits in any memory. */
#ifndef PXL_OPS_MEASURE_PARTS_H
#define PXL_OPS_MEASURE_PARTS_H

#include "graph/survey.h"
#include "ops/measure/kernels/interface.h"

extern const pxl_module pxl_measure_module;

/* On the host a label is known by its key, which is its id exclusive-or this. Keys sort as the
 * samples do. */
static inline uint32_t pxl_key_flip(pxl_sample_type type)
{
    return type == PXL_SAMPLE_I16 || type == PXL_SAMPLE_I32 ? UINT32_C(1) << 31 : 0;
}

/* A word for each label of an image, in the order of their keys. */
typedef struct pxl_answers {
    uint32_t *keys;
    uint32_t *words;
    size_t count;
} pxl_answers;

/* Clear it even after a failure. */
pxl_status pxl_answers_create(size_t count, pxl_answers *answers);
void pxl_answers_clear(pxl_answers *answers);

typedef struct pxl_part {
    const pxl_work *work;
    pxl_box box;
    uint32_t rows; /* some may belong to no label */
    label_params params;
    uint64_t groups;   /* of the sweep */
    pxl_launch launch; /* with the buffers that kernels/interface.h names */
} pxl_part;

typedef struct pxl_part_walk {
    pxl_store *other; /* may be null; the survey's output is written, and any other is read */
    const pxl_answers *answers; /* may be null; each part gets those of its rows */
    size_t record_bytes;        /* of undefined memory for each row */
    pxl_status (*visit)(void *user, pxl_part *part);
    void *user;
} pxl_part_walk;

/* The labels are the survey's first input. */
pxl_status pxl_walk_parts(pxl_survey *survey, const pxl_part_walk *walk);

pxl_status pxl_part_launch(const pxl_part *part, const char *kernel);

/* Fills the survey's output, of 32-bit samples, with each label's word and with 0 for background.
 */
pxl_status pxl_map_labels(pxl_survey *survey, const pxl_answers *answers);

#endif
