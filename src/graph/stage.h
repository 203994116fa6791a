/* A graph of stages. A stage makes any box of its result from boxes of its inputs, which is all
 * that the tiler needs to know. An operation is one stage or several. */
#ifndef PXL_GRAPH_STAGE_H
#define PXL_GRAPH_STAGE_H

#include "base/checked.h"
#include "device/device.h"
#include "kernel/tile.h"

#include <pixlane/table.h>

#define PXL_MOST_INPUTS 4
#define PXL_MOST_CHANNELS 4
/* More than any file system holds, and far from overflowing a count of bytes. */
#define PXL_MOST_IMAGE_PIXELS (UINT64_C(1) << 50)
/* Devices that are checked without being opened are taken to have this, the least of OpenCL 1.2. */
#define PXL_LEAST_GROUP_BYTES (31 * 1024)

/* Along x, y and z, from `from` to just before `to`. */
typedef struct pxl_box {
    int64_t from[3];
    int64_t to[3];
} pxl_box;

static inline int64_t pxl_box_side(pxl_box box, unsigned axis)
{
    return box.to[axis] > box.from[axis] ? box.to[axis] - box.from[axis] : 0;
}

static inline uint64_t pxl_box_pixels(pxl_box box)
{
    return pxl_multiply(pxl_multiply(pxl_box_side(box, 0), pxl_box_side(box, 1)),
                        pxl_box_side(box, 2));
}

static inline pxl_box pxl_box_grown(pxl_box box, const int64_t halo[3])
{
    for (unsigned axis = 0; axis < 3; axis++) {
        box.from[axis] -= halo[axis];
        box.to[axis] += halo[axis];
    }
    return box;
}

static inline pxl_box pxl_box_union(pxl_box a, pxl_box b)
{
    for (unsigned axis = 0; axis < 3; axis++) {
        a.from[axis] = b.from[axis] < a.from[axis] ? b.from[axis] : a.from[axis];
        a.to[axis] = b.to[axis] > a.to[axis] ? b.to[axis] : a.to[axis];
    }
    return a;
}

/* What a stage's result is. Each channel is a plane of its own: grey, or red, green and blue, then
 * perhaps alpha. Only colour on its way in or out is packed, and has the planes of its format. */
typedef struct pxl_shape {
    int64_t size[3];
    pxl_sample_type type;
    unsigned channels;
    pxl_format packed; /* none unless it is */
    pxl_matrix matrix; /* these two are zero unless it is packed */
    pxl_range range;
    pxl_kind kind;
    double pixel_size[3];
    char unit[32];
} pxl_shape;

static inline pxl_box pxl_whole_box(const pxl_shape *shape)
{
    return (pxl_box){.to = {shape->size[0], shape->size[1], shape->size[2]}};
}

static inline unsigned pxl_sample_bytes(pxl_sample_type type)
{
    return type == PXL_SAMPLE_U8 ? 1 : type <= PXL_SAMPLE_I16 ? 2 : 4;
}

/* One plane of a tile. In a packed plane, the grid's box still counts pixels, and starts and (short
 * of the image's end) ends at an even y. Its `origin` is that of the row's first byte. */
typedef struct pxl_view {
    pxl_buffer buffer;
    tile_grid grid;
} pxl_view;

typedef struct pxl_stage pxl_stage;
typedef struct pxl_survey pxl_survey;

/* One box for a stage to make. Unless the stage sees all channels, it is asked for each in turn,
 * which is then plane 0 of every tile; a grey input serves each channel. */
typedef struct pxl_work {
    pxl_queue *queue;
    const pxl_stage *stage;
    void *settings;
    pxl_box box;
    unsigned channel;
    pxl_view from[PXL_MOST_INPUTS][PXL_MOST_CHANNELS];
    pxl_view to[PXL_MOST_CHANNELS]; /* with just this box; it overlaps no input */
    pxl_buffer scratch;             /* undefined, and only for this call's launches */
    pxl_buffer constants;
} pxl_work;

typedef struct pxl_stage_type {
    /* The box of an input that `box` is made from. It may leave the image; where it lies wholly
     * outside, the input's grid is empty. Null means the same box, grown by the stage's `halo`. */
    pxl_box (*needs)(const pxl_stage *stage, unsigned input, pxl_box box);
    /* May be null. */
    uint64_t (*scratch_bytes)(const pxl_stage *stage, pxl_box box);
    /* Queues the work, and does not wait for it. */
    pxl_status (*run)(const pxl_work *work);
    /* For a result that depends on the whole image: runs once for each image, before any `run`.
     * Without `run`, it makes the result itself. See survey.h. */
    pxl_status (*survey)(pxl_survey *survey);
    bool sees_all_channels;
    bool gives_table; /* from its survey, and no image */
} pxl_stage_type;

struct pxl_stage {
    const pxl_stage_type *type; /* null for an image that the caller supplies */
    const pxl_stage *inputs[PXL_MOST_INPUTS];
    pxl_shape shape;
    int64_t halo[3];
    /* Copied when the stage is added. A survey may change the settings, for `run` to read. */
    void *settings;
    size_t settings_size;
    const void *constants; /* such as weights; they are put on the device once */
    size_t constants_size;
    /* Roughly what a core spends on a sample, beyond a plain pass over it. See estimate.h. */
    double extra_nanoseconds;
    size_t index; /* the graph's to set; inputs come before their stage */
};

static inline pxl_box pxl_stage_needs(const pxl_stage *stage, unsigned input, pxl_box box)
{
    return stage->type->needs ? stage->type->needs(stage, input, box)
                              : pxl_box_grown(box, stage->halo);
}

typedef struct pxl_graph {
    /* Kernels that work along rows suit the device: it is our own CPU back end. Tests clear this,
     * to run a GPU's kernels as C. Results must not depend on either field. */
    bool prefers_rows;
    uint32_t most_group_bytes;
    bool is_for_region;  /* of the results, so no image is to be made whole just to save memory */
    const char *warning; /* a constant, about a step that is unlikely to do what was meant */
    pxl_stage **stages;
    size_t stage_count;
} pxl_graph;

/* Adds a copy of `stage`. It refuses a result with a side beyond the limit. */
pxl_status pxl_add_stage(pxl_graph *graph, const pxl_stage *stage, const pxl_stage **added);
void pxl_graph_clear(pxl_graph *graph);

/* For `run`: launches a module's kernel. Zero lanes are the most that the device gives that kernel,
 * and larger requests are lowered to that, so kernels loop over their work by `lanes`. */
pxl_status pxl_work_launch(const pxl_work *work, const pxl_module *module, const char *kernel,
                           uint64_t groups, pxl_launch launch);

/* For pixel kernels: shares a box out, and says into how many groups. */
tile_sweep pxl_sweep_of(pxl_box box, uint64_t *groups);

#endif
