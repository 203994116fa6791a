/* Steps that choose among the samples of a window. */
#include "ops/operation.h"
#include "ops/rank/window.h"
#include "ops/values/values.h"

static pxl_rank_window window_of(const pxl_step *step)
{
    double radius[3];
    pxl_step_axes(step, "radius", 0, radius);
    return (pxl_rank_window){{(int64_t)radius[0], (int64_t)radius[1], (int64_t)radius[2]},
                             .is_sphere = pxl_step_value(step, "shape")->choice == 1};
}

/* The variants of most steps here: which extreme comes first. */
enum {
    LOWEST,
    HIGHEST
};

static pxl_status add_extreme(const pxl_step *step, const pxl_stage *input, int which,
                              const pxl_stage **result)
{
    return (which == LOWEST ? pxl_add_minimum : pxl_add_maximum)(step->graph, input,
                                                                 window_of(step), result);
}

static pxl_status build_median(const pxl_step *step, const pxl_stage **result)
{
    return pxl_add_median(step->graph, step->input, window_of(step), result);
}

static pxl_status build_extreme(const pxl_step *step, const pxl_stage **result)
{
    return add_extreme(step, step->input, step->operation->variant, result);
}

static pxl_status build_both(const pxl_step *step, const pxl_stage **result)
{
    const pxl_stage *first;
    PXL_TRY(build_extreme(step, &first));
    return add_extreme(step, first, step->operation->variant == LOWEST ? HIGHEST : LOWEST, result);
}

static bool subtracts_as_it_goes(const pxl_step *step, const pxl_rank_window *window)
{
    const pxl_sample_type type = step->input->shape.type;
    return step->graph->prefers_rows && !window->is_sphere &&
           (window->radius[0] > 0 || window->radius[1] > 0) && type == pxl_step_type(step, type) &&
           type != PXL_SAMPLE_I16 && type != PXL_SAMPLE_I32;
}

static pxl_status build_hat(const pxl_step *step, const pxl_stage **result)
{
    const bool is_top = step->operation->variant == LOWEST;
    const pxl_stage *background;
    pxl_rank_window window = window_of(step);
    PXL_TRY(pxl_rank_settle(&window, &step->input->shape));
    if (subtracts_as_it_goes(step, &window)) {
        const pxl_rank_hat hat = {is_top ? HAT_TOP : HAT_BOTTOM, step->input};
        PXL_TRY(build_extreme(step, &background));
        return pxl_rank_add_box(step->graph, background, window, !is_top, hat, result);
    }
    PXL_TRY(build_both(step, &background));
    return pxl_add_arithmetic(step->graph, PXL_SUBTRACT, is_top ? step->input : background,
                              is_top ? background : step->input,
                              pxl_step_type(step, step->input->shape.type), result);
}

static pxl_status run_foreground(const pxl_work *work)
{
    uint64_t groups;
    const foreground_params params = {work->from[0][0].grid, work->to[0].grid,
                                      pxl_sweep_of(work->box, &groups)};
    return pxl_rank_launch_typed(work, &pxl_rank_masks_module, "foreground", groups,
                                 (pxl_launch){.params = &params, .params_size = sizeof params});
}

static pxl_status build_on_mask(const pxl_step *step, const pxl_stage **result)
{
    static const pxl_stage_type type = {.run = run_foreground};
    pxl_stage made = {.type = &type, .inputs = {step->input}, .shape = step->input->shape};
    made.shape.type = PXL_SAMPLE_U8;
    made.shape.kind = PXL_KIND_MASK;
    const pxl_stage *mask;
    PXL_TRY(pxl_add_stage(step->graph, &made, &mask));
    return add_extreme(step, mask, step->operation->variant, result);
}

/* clang-format off */
#define WINDOW_OPTIONS                                                                 \
    {                                                                                  \
        {.name = "radius", .type = PXL_OPTION_AXES, .default_value = "1", .least = 0,  \
         .most = 1000000, .is_integer = true,                                          \
         .help = "in pixels; the window is twice this and one wide"},                  \
        {.name = "shape", .type = PXL_OPTION_CHOICE, .default_value = "box",           \
         .choices = "box|sphere",                                                      \
         .help = "a sphere is the disc or ellipsoid in the box, of radius up to 1000"}, \
    }
/* clang-format on */

#define ORDER_OF_FLOATS "NaN counts as higher than infinity, and -0 as lower than 0."
#define DETAILS_OF_HATS                                                                            \
    "A flat image gives 0. Signed integers saturate where the difference does not fit, and SciPy " \
    "wraps; a wider type= keeps it. Where floats are NaN or infinite, the result may be NaN."
#define DETAILS_OF_MASKS                                                                           \
    "Any sample but 0 is foreground, and the result is a mask. Borders repeat the nearest pixel, " \
    "so objects are not eroded from the image's edge, as they are by SciPy's default."

static const pxl_operation operations[] = {
    {.name = "median",
     .summary = "The middle value of a window, which removes specks and keeps edges",
     .details = "Exact in every type. The radius can be up to 5792 in 2D and 255 in 3D, and the "
                "quickest are 1 to 4 in 2D and 1 in 3D. " ORDER_OF_FLOATS,
     .example = "median:radius=2x2x1",
     .build = build_median,
     .options = WINDOW_OPTIONS},
    {.name = "minimum",
     .summary = "The lowest value of a window",
     .details = "The time for a box hardly grows with its radius. " ORDER_OF_FLOATS
                " So the result is NaN only where the whole window is.",
     .example = "minimum:radius=3",
     .build = build_extreme,
     .variant = LOWEST,
     .options = WINDOW_OPTIONS},
    {.name = "maximum",
     .summary = "The highest value of a window",
     .details = "The time for a box hardly grows with its radius. " ORDER_OF_FLOATS
                " So a NaN spreads to every window that has it.",
     .example = "maximum:radius=3,shape=sphere",
     .build = build_extreme,
     .variant = HIGHEST,
     .options = WINDOW_OPTIONS},
    {.name = "opening",
     .summary = "A minimum and then a maximum, which removes bright details",
     .details = ORDER_OF_FLOATS,
     .example = "opening:radius=2",
     .build = build_both,
     .variant = LOWEST,
     .options = WINDOW_OPTIONS},
    {.name = "closing",
     .summary = "A maximum and then a minimum, which fills dark details",
     .details = ORDER_OF_FLOATS,
     .example = "closing:radius=2",
     .build = build_both,
     .variant = HIGHEST,
     .options = WINDOW_OPTIONS},
    {.name = "top-hat",
     .summary = "The image less its opening: bright details without their background",
     .details = DETAILS_OF_HATS,
     .example = "top-hat:radius=10x10",
     .build = build_hat,
     .variant = LOWEST,
     .traits = PXL_CHANGES_VALUES,
     .options = WINDOW_OPTIONS},
    {.name = "bottom-hat",
     .summary = "The image's closing less the image: dark details, made bright",
     .details = DETAILS_OF_HATS,
     .example = "bottom-hat:radius=10x10",
     .build = build_hat,
     .variant = HIGHEST,
     .traits = PXL_CHANGES_VALUES,
     .options = WINDOW_OPTIONS},
    {.name = "erode",
     .summary = "Shrinks a mask to the pixels whose whole window is foreground",
     .details = DETAILS_OF_MASKS,
     .example = "erode:radius=1",
     .build = build_on_mask,
     .variant = LOWEST,
     .traits = PXL_REFUSES_COLOR,
     .options = WINDOW_OPTIONS},
    {.name = "dilate",
     .summary = "Grows a mask to the pixels whose window has any foreground",
     .details = "Any sample but 0 is foreground, and the result is a mask.",
     .example = "dilate:radius=2,shape=sphere",
     .build = build_on_mask,
     .variant = HIGHEST,
     .traits = PXL_REFUSES_COLOR,
     .options = WINDOW_OPTIONS},
};

const pxl_family pxl_rank_family = {"Rank filters and morphology", operations,
                                    PXL_COUNT(operations)};
