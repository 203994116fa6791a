/* Medians. A window that has a network gets that. On a GPU, one of middling size is found from bit
 * planes, and a large one by sliding histograms. The CPU has histograms of columns for a box of
 * bytes, and otherwise takes the quickest of bisection, sorted blocks and sliding histograms. All
 * are exact, so the device may decide. */
#include "ops/rank/networks_interface.h"
#include "ops/rank/window.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define MOST_HELD_BYTES (60ULL * 1024)
#define BLOCK_HEIGHT 32

typedef struct network {
    const char *kernel;
    pxl_rank_window window;
    const network_step *steps;
    size_t count;
} network;

#define READ(...) {STEP_READ, {__VA_ARGS__}},
#define SORT(...) {STEP_SORT, {__VA_ARGS__}},
#define LOWER(...) {STEP_LOWER, {__VA_ARGS__}},
#define HIGHER(...) {STEP_HIGHER, {__VA_ARGS__}},
#define WRITE(...) {STEP_WRITE, {__VA_ARGS__}},
#define DEFINE_STEPS(name, ...) \
    static const network_step name[] = {NETWORK_##name(READ, SORT, LOWER, HIGHER, WRITE)};
#define DESCRIBE(name, x, y, z, is_sphere) {#name, {{x, y, z}, is_sphere}, name, PXL_COUNT(name)},

NETWORKS(DEFINE_STEPS)

static const network networks[] = {NETWORKS(DESCRIBE)};

typedef struct median {
    const pxl_module *module;
    const char *kernel;
    block_params params; /* but for the tiles */
    uint32_t group_bytes;
    uint32_t weight;
    double nanoseconds;
} median;

static const network *network_for(const pxl_rank_window *window)
{
    for (size_t i = 0; i < PXL_COUNT(networks); i++)
        if (networks[i].window.is_sphere == window->is_sphere &&
            memcmp(networks[i].window.radius, window->radius, sizeof window->radius) == 0)
            return &networks[i];
    return NULL;
}

static pxl_status run_blocks(const pxl_work *work)
{
    const median *own = work->settings;
    block_params params = own->params;
    params.from = work->from[0][0].grid;
    params.to = work->to[0].grid;
    const uint64_t groups =
        pxl_rank_cover(work->box, params.size[0], params.size[1], params.size[2], &params.groups);
    const pxl_launch launch = {.group_bytes = own->group_bytes,
                               .params = &params,
                               .params_size = sizeof params,
                               .weight = own->weight};
    return pxl_rank_launch(work, own->module, own->kernel, groups, launch);
}

static pxl_status add_blocks(pxl_graph *graph, const pxl_stage *input, median *own,
                             const void *constants, size_t constants_size, const pxl_stage **result)
{
    static const pxl_stage_type type = {.run = run_blocks};
    const i32 *radius = own->params.radius;
    return pxl_add_stage(graph,
                         &(pxl_stage){.type = &type,
                                      .inputs = {input},
                                      .shape = input->shape,
                                      .halo = {radius[0], radius[1], radius[2]},
                                      .settings = own,
                                      .settings_size = sizeof *own,
                                      .constants = constants,
                                      .constants_size = constants_size,
                                      .extra_nanoseconds = own->nanoseconds},
                         result);
}

/* Finds the tallest block whose keys fit, for the CPU. Its keys are signed. */
static bool fit_rows(median *own, pxl_sample_type type)
{
    const uint32_t key_bytes = pxl_sample_bytes(type) == 4 ? 4 : 2;
    block_params *params = &own->params;
    own->module = &pxl_rank_rows_module;
    params->flip ^= key_bytes == 4 ? 0x80000000U : type == PXL_SAMPLE_U8 ? 0 : 0x80008000U;
    for (i32 height = BLOCK_HEIGHT; height >= NETWORK_ROWS; height /= 2) {
        const i32 size[3] = {(i32)(MEDIAN_ROW_BYTES / key_bytes), height, 1};
        uint64_t bytes = key_bytes;
        for (unsigned axis = 0; axis < 3; axis++) {
            params->size[axis] = size[axis];
            params->held[axis] = size[axis] + 2 * params->radius[axis];
            bytes = pxl_multiply(bytes, params->held[axis]);
        }
        own->group_bytes = bytes;
        if (bytes <= MOST_HELD_BYTES)
            return true;
    }
    return false;
}

static pxl_status add_network(pxl_graph *graph, const pxl_stage *input, median own,
                              const network *chosen, const pxl_stage **result)
{
    if (graph->prefers_rows) {
        fit_rows(&own, input->shape.type);
        own.kernel = "network";
        own.params.count = chosen->count;
        own.weight = 1 + chosen->count / 64;
        own.nanoseconds = 0.006 * (double)chosen->count * pxl_sample_bytes(input->shape.type);
        return add_blocks(graph, input, &own, chosen->steps, chosen->count * sizeof(network_step),
                          result);
    }
    const i32 *radius = own.params.radius;
    i32 *size = own.params.size;
    size[0] = NETWORK_WORDS * (pxl_sample_bytes(input->shape.type) == 4 ? 1 : 2);
    size[1] = NETWORK_HEIGHT(radius[2]);
    size[2] = NETWORK_DEPTH(radius[2]);
    own.module = &pxl_rank_networks_module;
    own.kernel = chosen->kernel;
    own.group_bytes = NETWORK_PITCH * 4 * (size[1] + 2 * radius[1]) * (size[2] + 2 * radius[2]);
    return add_blocks(graph, input, &own, NULL, 0, result);
}

/* Leaves the time at infinity if the window does not fit. */
static void fit_bisection(pxl_sample_type type, const pxl_rank_window *window, median *own)
{
    const int64_t *radius = window->radius;
    own->nanoseconds = INFINITY;
    if (!fit_rows(own, type))
        return;
    uint32_t samples = 0;
    int64_t at[3] = {0};
    for (at[2] = -radius[2]; at[2] <= radius[2]; at[2]++) {
        for (at[0] = -radius[0]; at[0] <= radius[0]; at[0]++) {
            const int64_t reach = pxl_rank_reach(window, 1, at);
            samples += reach < 0 ? 0 : 2 * reach + 1;
        }
    }
    own->kernel = "bisection";
    own->params.rank = samples / 2;
    own->weight = samples * pxl_sample_bytes(type);
    /* A vector holds half as many wide keys, but they seldom differ in all their bits. */
    own->nanoseconds = 0.45 * own->weight * (pxl_sample_bytes(type) == 4 ? 1.5 : 1);
}

static pxl_status add_bisection(pxl_graph *graph, const pxl_stage *input, median own,
                                const pxl_rank_window *window, const pxl_stage **result)
{
    const int64_t *radius = window->radius;
    const i32 *held = own.params.held;
    window_column *columns = calloc((2 * radius[0] + 1) * (2 * radius[2] + 1), sizeof *columns);
    if (!columns)
        return PXL_OUT_OF_MEMORY("a median's window");
    int64_t at[3] = {0};
    for (at[2] = -radius[2]; at[2] <= radius[2]; at[2]++) {
        for (at[0] = -radius[0]; at[0] <= radius[0]; at[0]++) {
            const int64_t reach = pxl_rank_reach(window, 1, at);
            if (reach < 0)
                continue;
            const int64_t row = (radius[2] + at[2]) * held[1] + radius[1] - reach;
            columns[own.params.count++] = (window_column){
                .place = row * held[0] + radius[0] + at[0], .length = 2 * reach + 1};
        }
    }
    const pxl_status status =
        add_blocks(graph, input, &own, columns, own.params.count * sizeof *columns, result);
    free(columns);
    return status;
}

static pxl_status add_in_rows(pxl_graph *graph, const pxl_stage *input, median own,
                              const pxl_rank_window *window, const pxl_stage **result)
{
    if (pxl_rank_fits_columns(&input->shape, window))
        return pxl_rank_add_columns(graph, input, window, result);
    const double by_order = pxl_rank_order_nanoseconds(&input->shape, window);
    const double by_histogram = pxl_rank_histogram_nanoseconds(&input->shape, window);
    fit_bisection(input->shape.type, window, &own);
    if (own.nanoseconds < fmin(by_order, by_histogram))
        return add_bisection(graph, input, own, window, result);
    return by_order < by_histogram ? pxl_rank_add_order(graph, input, window, result)
                                   : pxl_rank_add_histogram(graph, input, *window, result);
}

pxl_status pxl_add_median(pxl_graph *graph, const pxl_stage *input, pxl_rank_window window,
                          const pxl_stage **result)
{
    PXL_TRY(pxl_rank_settle(&window, &input->shape));
    const int64_t *radius = window.radius;
    *result = input;
    if ((radius[0] | radius[1] | radius[2]) == 0)
        return PXL_OK;
    if (pxl_rank_is_small_median(graph, &window))
        return pxl_rank_add_small_median(graph, input, &window, result);
    median own = {.params = {.radius = {radius[0], radius[1], radius[2]},
                             .flip = pxl_rank_flip(input->shape.type, false),
                             .one = 1}};
    const network *chosen = network_for(&window);
    if (chosen)
        return add_network(graph, input, own, chosen, result);
    if (graph->prefers_rows)
        return add_in_rows(graph, input, own, &window, result);
    if (pxl_rank_fits_planes(graph, &input->shape, &window))
        return pxl_rank_add_planes(graph, input, &window, result);
    return pxl_rank_add_histogram(graph, input, window, result);
}
