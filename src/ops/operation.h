/* An operation is declared once. That drives the step parser, `pixlane ops`, the reference page and
 * the test that runs every operation on every device. */
#ifndef PXL_OPS_OPERATION_H
#define PXL_OPS_OPERATION_H

#include "graph/stage.h"

#include <pixlane/operations.h>

#include <math.h>

#define PXL_MOST_OPTIONS 6
#define PXL_MOST_NUMBERS 16

typedef struct pxl_option {
    const char *name;
    pxl_option_type type;
    const char *default_value; /* as in a step; may be null */
    double least;              /* of each number; both 0 for any finite number */
    double most;
    bool is_integer;
    bool is_required;
    const char *choices; /* "box|sphere" */
    const char *help;
} pxl_option;

/* An option as it was given, or its default; all zero if it has neither. */
typedef struct pxl_value {
    bool is_given;
    unsigned count;
    double numbers[PXL_MOST_NUMBERS];
    unsigned choice;
    const char *text;
    const pxl_stage *image; /* null for a number */
} pxl_value;

typedef struct pxl_operation pxl_operation;

/* One use of an operation, on an image of a known shape. */
typedef struct pxl_step {
    pxl_graph *graph;
    const pxl_operation *operation;
    const pxl_stage *input;
    /* `type=`, or none. An operation that computes in float stores as this, so as to round once.
     * Any other may ignore it, and its result is then converted. */
    pxl_sample_type type;
    pxl_value values[PXL_MOST_OPTIONS];
} pxl_step;

enum pxl_trait {
    /* It does more than move, average or choose samples, so alpha is not for it to change. */
    PXL_CHANGES_VALUES = 1,
    PXL_REFUSES_COLOR = 2,
    PXL_GIVES_TABLE = 4,
    PXL_TAKES_PACKED = 8, /* its input is not unpacked first */
    PXL_BLENDS = 16,      /* it averages neighbours, unless its interpolation is `nearest` */
};

struct pxl_operation {
    const char *name;
    const char *summary; /* one line, with no full stop */
    const char *details; /* sentences, or null */
    const char *example; /* a step that works on a grey stack of at least 32x32x8 */
    /* Adds the stages, or refuses the step. The step's name is put in front of the message. */
    pxl_status (*build)(const pxl_step *step, const pxl_stage **result);
    int variant; /* for a `build` that serves several operations */
    unsigned traits;
    pxl_option options[PXL_MOST_OPTIONS];
};

typedef struct pxl_family {
    const char *name;
    const pxl_operation *operations;
    size_t count;
} pxl_family;

/* Null past the last. `family` may be null. */
const pxl_operation *pxl_operation_at(size_t index, const pxl_family **family);

size_t pxl_option_count(const pxl_operation *operation);

/* `name` is one of the operation's options. */
const pxl_value *pxl_step_value(const pxl_step *step, const char *name);

/* An option's number for each axis. An axis that was left out gets `untouched`, and so does z where
 * one number stands for every axis of an image with one slice. */
void pxl_step_axes(const pxl_step *step, const char *name, double untouched, double axes[3]);

/* `type=` if it was given, and otherwise `usual`. */
static inline pxl_sample_type pxl_step_type(const pxl_step *step, pxl_sample_type usual)
{
    return step->type ? step->type : usual;
}

/* Refuses an image-valued option whose size is not the input's, or that is colour where the input
 * is not of the same colour. An option without an image passes. */
pxl_status pxl_step_check_alike(const pxl_step *step, const char *name);

/* Builds on another operation, with `image` (which may be null) as its first option and all else
 * zero, which is the first of a choice. */
pxl_status pxl_add_operation(pxl_graph *graph, const char *name, const pxl_stage *input,
                             const pxl_stage *image, const pxl_stage **result);

/* For messages: "640x480" or "640x480x12". */
typedef struct pxl_size_text {
    char text[64];
} pxl_size_text;

pxl_size_text pxl_size_of(const pxl_shape *shape);

#endif
