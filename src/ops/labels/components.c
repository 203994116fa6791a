/* Labelling connected components.
 *
 * An image that does not fit is labelled in slabs that follow each other in scan order, each
 * numbered on from the one before. So the lowest number among an object's pieces is that of its
 * first pixel, and all that is left is to join the pieces along the seams and close the gaps. */
#include "ops/labels/labels.h"

#include "base/platform.h"
#include "ops/labels/bands_interface.h"
#include "ops/labels/seams.h"

/* Few bands have few seams, and several for each core even out their work. */
#define BANDS_PER_CORE UINT64_C(2)
#define LEAST_BAND_WORDS 256
#define MOST_BAND_WORDS (1 << 20)

typedef struct labelling {
    pxl_survey *survey;
    bool is_box;
    uint64_t count; /* of pieces so far */
} labelling;

static uint64_t counts_bytes(pxl_box box)
{
    return sizeof(u32) * (pxl_divide_up(pxl_bit_plane_bytes(box) / sizeof(u32), GROUP_WORDS) + 1);
}

static uint64_t scratch_bytes(const void *user, pxl_box box)
{
    (void)user;
    return pxl_multiply(pxl_bit_plane_bytes(box), 2 + (1 << RUN_SHIFT)) + counts_bytes(box);
}

static pxl_status join_by_bands(const pxl_work *work, components_params whole, pxl_launch launch)
{
    const bit_plane plane = whole.plane;
    const uint64_t rows = (uint64_t)plane.size[1] * plane.size[2];
    const uint64_t share = pxl_divide_up(plane.words, BANDS_PER_CORE * pxl_core_count());
    const uint64_t words = pxl_min(pxl_max(share, LEAST_BAND_WORDS), MOST_BAND_WORDS);
    const band_params params = {plane, whole.is_box, pxl_divide_up(words, plane.across)};
    const uint64_t bands = pxl_divide_up(rows, params.rows);
    launch.params = &params;
    launch.params_size = sizeof params;
    PXL_TRY(pxl_work_launch(work, &pxl_labels_rows_module, "join_within_bands", bands, launch));
    return pxl_work_launch(work, &pxl_labels_rows_module, "join_between_bands", bands, launch);
}

static pxl_status join_by_words(const pxl_work *work, bit_plane plane, pxl_launch launch)
{
    const pxl_module *module = &pxl_labels_module;
    const uint64_t groups = pxl_divide_up(plane.words, JOIN_WORDS);
    const uint64_t bands = plane.across * pxl_divide_up(plane.size[1], BAND_ROWS) * plane.size[2];
    PXL_TRY(pxl_work_launch(work, module, "link_runs", pxl_divide_up(bands, JOIN_WORDS), launch));
    PXL_TRY(pxl_work_launch(work, module, "chain_heads", groups, launch));
    PXL_TRY(pxl_work_launch(work, module, "flatten_heads", groups, launch));
    return pxl_work_launch(work, module, "join_runs", groups, launch);
}

static pxl_status find_roots(const pxl_work *work, components_params params, pxl_launch launch)
{
    const labelling *self = work->settings;
    const pxl_module *module = &pxl_labels_module;
    const uint64_t groups = pxl_divide_up(params.plane.words, JOIN_WORDS);
    launch.params = &params;
    launch.params_size = sizeof params;
    PXL_TRY(self->survey->graph->prefers_rows ? join_by_bands(work, params, launch)
                                              : join_by_words(work, params.plane, launch));
    params.notes_roots = true;
    PXL_TRY(pxl_work_launch(work, module, "flatten_heads", groups, launch));
    launch.group_bytes = sizeof(u32) * (KERNEL_MAX_LANES + COLLECTIVE_WORDS);
    PXL_TRY(pxl_work_launch(work, module, "count_roots", params.groups, launch));
    return pxl_work_launch(work, module, "add_up_roots", 1, launch);
}

static pxl_status count_pieces(labelling *self, pxl_buffer total)
{
    u32 count;
    PXL_TRY(pxl_survey_download(self->survey, &count, total, sizeof count));
    self->count += count;
    if (self->count >= UINT32_MAX)
        return PXL_FAIL(
            PXL_ERROR_UNSUPPORTED,
            "label: there are more objects, or pieces of them in tiles, than 32 bits can "
            "number; remove specks first, or raise the memory limit");
    return PXL_OK;
}

static pxl_status label_slab(const pxl_work *work)
{
    labelling *self = work->settings;
    const bit_plane plane = pxl_bit_plane_of(work->box);
    const uint64_t plane_bytes = pxl_bit_plane_bytes(work->box);
    pxl_buffer scratch = work->scratch;
    const pxl_buffer bits = pxl_carve(&scratch, plane_bytes);
    const pxl_buffer parents = pxl_carve(&scratch, plane_bytes << RUN_SHIFT);
    const pxl_buffer roots = pxl_carve(&scratch, plane_bytes);
    pxl_launch launch = {.buffers = {bits, parents, roots, scratch, work->to[0].buffer}};
    const components_params params = {plane, self->is_box,
                                      .groups = pxl_divide_up(plane.words, GROUP_WORDS)};
    const bool by_rows = self->survey->graph->prefers_rows;
    PXL_TRY(pxl_pack_bits(work, work->from[0][0], plane, bits, by_rows));
    PXL_TRY(find_roots(work, params, launch));

    uint64_t groups;
    const number_params numbering = {pxl_sweep_of(work->box, &groups), work->to[0].grid, plane,
                                     .labels_before = self->count};
    launch.params = &numbering;
    launch.params_size = sizeof numbering;
    PXL_TRY(by_rows ? pxl_work_launch(work, &pxl_labels_rows_module, "number_rows", params.groups,
                                      launch)
                    : pxl_work_launch(work, &pxl_labels_module, "number_pixels", groups, launch));
    if (pxl_box_pixels(work->box) == pxl_box_pixels(pxl_whole_box(&work->stage->shape)))
        return PXL_OK;
    return count_pieces(self, pxl_buffer_slice(scratch, sizeof(u32) * params.groups, sizeof(u32)));
}

static pxl_status label_image(pxl_survey *survey)
{
    labelling self = {survey, *(const bool *)survey->settings, 0};
    pxl_walk walk = {.reads = {survey->inputs[0]},
                     .writes = survey->output,
                     .is_in_slabs = true,
                     .most_pixels = PXL_MOST_BIT_PLANE_PIXELS,
                     .scratch_bytes = scratch_bytes,
                     .visit = label_slab,
                     .user = &self};
    PXL_TRY(pxl_survey_walk(survey, &walk));
    return self.count ? pxl_join_slabs(survey, walk.tile, self.count, self.is_box) : PXL_OK;
}

pxl_status pxl_add_components(pxl_graph *graph, const pxl_stage *mask, bool is_box,
                              const pxl_stage **result)
{
    static const pxl_stage_type type = {.survey = label_image};
    const pxl_stage stage = {.type = &type,
                             .inputs = {mask},
                             .shape = pxl_as_labels(mask->shape),
                             .settings = &is_box,
                             .settings_size = sizeof is_box};
    return pxl_add_stage(graph, &stage, result);
}
