/* A GPU's median of a middling window: the layout of its bit planes, and the window's masks. */
#include "ops/rank/window.h"

#include <stdlib.h>

/* A plane of this many words gives each lane two to make. */
#define USUAL_PLANE_WORDS 512
#define MOST_ROWS 64

typedef struct plane_kernel {
    const char *name;
    uint32_t words;
} plane_kernel;

#define LIST(name, fewest, middling, most) {#name, fewest}, {#name, middling}, {#name, most},
static const plane_kernel kernels[] = {PLANE_KERNELS(LIST)};

typedef struct layout {
    const char *kernel;   /* null if the window does not fit */
    planes_params params; /* but for the tiles */
    uint32_t group_bytes;
    uint32_t cost; /* in instructions for each median */
} layout;

static layout layout_with(const pxl_graph *graph, const pxl_shape *shape, const int64_t radius[3],
                          uint32_t record_words)
{
    const int64_t planes = pxl_sample_bytes(shape->type) == 4 ? 32 : 16;
    const int64_t words = (2 * radius[0] + 1) * record_words;
    const int64_t height = 32LL * record_words / (2 * radius[2] + 1) - 2 * radius[1];
    /* The list of rows, a word, and what the last window's spare words overrun. */
    const int64_t other_bytes = 32 * sizeof(i64) * record_words + 4LL * (1 + MOST_WINDOW_WORDS);
    const int64_t room = (graph->most_group_bytes - other_bytes) / (4 * planes);
    const int64_t records = (room < USUAL_PLANE_WORDS ? room : USUAL_PLANE_WORDS) / record_words;
    if (height < 1 || words > MOST_WINDOW_WORDS || records < 2 * radius[0] + 4)
        return (layout){0};
    const plane_kernel *kernel = kernels;
    while (kernel->words < words)
        kernel++;
    layout made = {.kernel = kernel->name,
                   .params = {.radius = {radius[0], radius[1], radius[2]},
                              .width = pxl_min(records - 2 * radius[0], shape->size[0]),
                              .height = pxl_min(pxl_min(height, MOST_ROWS), shape->size[1]),
                              .record_words = record_words,
                              .words = kernel->words,
                              .flip = pxl_rank_flip(shape->type, false)}};
    made.params.pitch = (made.params.width + 2 * radius[0]) * record_words;
    made.group_bytes = other_bytes + 4 * planes * made.params.pitch;
    /* Lanes read a record apart, so an even length makes them share banks. */
    const uint32_t conflicts = record_words & -record_words;
    made.cost = planes * kernel->words * pxl_max(3, 2ULL * conflicts) +
                planes * 24 * made.params.pitch / made.params.width / made.params.height;
    return made;
}

/* Longer records make longer windows, but each then serves more rows. */
static layout best_layout(const pxl_graph *graph, const pxl_shape *shape, const int64_t radius[3])
{
    layout best = {0};
    for (uint32_t record_words = 1; record_words <= MOST_WINDOW_WORDS; record_words++) {
        const layout other = layout_with(graph, shape, radius, record_words);
        if (other.kernel && (!best.kernel || other.cost < best.cost))
            best = other;
    }
    return best;
}

bool pxl_rank_fits_planes(const pxl_graph *graph, const pxl_shape *shape,
                          const pxl_rank_window *window)
{
    return best_layout(graph, shape, window->radius).kernel != NULL;
}

static pxl_status run_planes(const pxl_work *work)
{
    const layout *own = work->settings;
    planes_params params = own->params;
    params.from = work->from[0][0].grid;
    params.to = work->to[0].grid;
    const uint64_t groups =
        pxl_rank_cover(work->box, params.width, params.height, 1, &params.groups);
    const uint64_t work_in_group = (uint64_t)own->cost * params.width * params.height;
    return pxl_rank_launch(work, &pxl_rank_medians_module, own->kernel, groups,
                           (pxl_launch){.group_bytes = own->group_bytes,
                                        .params = &params,
                                        .params_size = sizeof params,
                                        .weight = 1 + (work_in_group >> 16)});
}

/* Sets the bits of the window of a group's row, and returns how many there are. */
static uint32_t draw_mask(const planes_params *params, const pxl_rank_window *window, int64_t row,
                          uint32_t *mask)
{
    const int64_t *radius = window->radius;
    uint32_t count = 0;
    int64_t at[3] = {0};
    for (at[2] = -radius[2]; at[2] <= radius[2]; at[2]++) {
        for (at[0] = -radius[0]; at[0] <= radius[0]; at[0]++) {
            const int64_t reach = pxl_rank_reach(window, 1, at);
            for (int64_t y = -reach; y <= reach; y++, count++) {
                const int64_t bit = (radius[0] + at[0]) * 32 * params->record_words +
                                    (row + radius[1] + y) * (2 * radius[2] + 1) + radius[2] + at[2];
                mask[bit / 32] |= 1U << bit % 32;
            }
        }
    }
    return count;
}

pxl_status pxl_rank_add_planes(pxl_graph *graph, const pxl_stage *input,
                               const pxl_rank_window *window, const pxl_stage **result)
{
    static const pxl_stage_type type = {.run = run_planes};
    const int64_t *radius = window->radius;
    layout own = best_layout(graph, &input->shape, radius);
    const size_t size = sizeof(uint32_t) * own.params.words * own.params.height;
    uint32_t *masks = calloc(pxl_max(size, 1), 1);
    if (!masks)
        return PXL_OUT_OF_MEMORY("a median's window");
    for (int64_t row = 0; row < own.params.height; row++)
        own.params.rank = draw_mask(&own.params, window, row, masks + row * own.params.words) / 2;
    const pxl_status status = pxl_add_stage(graph,
                                            &(pxl_stage){.type = &type,
                                                         .inputs = {input},
                                                         .shape = input->shape,
                                                         .halo = {radius[0], radius[1], radius[2]},
                                                         .settings = &own,
                                                         .settings_size = sizeof own,
                                                         .constants = masks,
                                                         .constants_size = size},
                                            result);
    free(masks);
    return status;
}
