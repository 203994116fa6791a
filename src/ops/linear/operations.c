#include "ops/linear/linear.h"
#include "ops/linear/stencil.h"
#include "ops/linear/strips.h"
#include "ops/linear/window.h"
#include "ops/operation.h"
#include "ops/values/values.h"

static pxl_status add_blurred(const pxl_step *step, const char *option, pxl_sample_type type,
                              const pxl_stage **result)
{
    double sigma[3];
    pxl_step_axes(step, option, 0, sigma);
    return pxl_add_gaussian(step->graph, step->input, sigma, type, result);
}

static pxl_status build_gaussian(const pxl_step *step, const pxl_stage **result)
{
    return add_blurred(step, "sigma", pxl_step_type(step, step->input->shape.type), result);
}

static pxl_status build_difference(const pxl_step *step, const pxl_stage **result)
{
    const pxl_stage *first, *second;
    PXL_TRY(add_blurred(step, "sigma1", PXL_SAMPLE_F32, &first));
    PXL_TRY(add_blurred(step, "sigma2", PXL_SAMPLE_F32, &second));
    return pxl_add_arithmetic(step->graph, PXL_SUBTRACT, first, second,
                              pxl_step_type(step, PXL_SAMPLE_F32), result);
}

static pxl_status build_background(const pxl_step *step, const pxl_stage **result)
{
    const pxl_stage *background;
    PXL_TRY(add_blurred(step, "sigma", PXL_SAMPLE_F32, &background));
    return pxl_add_arithmetic(step->graph, step->operation->variant, step->input, background,
                              pxl_step_type(step, PXL_SAMPLE_F32), result);
}

static pxl_status build_statistic(const pxl_step *step, const pxl_stage **result)
{
    const pxl_statistic statistic = step->operation->variant;
    double radius[3];
    pxl_step_axes(step, "radius", 0, radius);
    const pxl_neighbourhood window = {{(int64_t)radius[0], (int64_t)radius[1], (int64_t)radius[2]},
                                      pxl_step_value(step, "shape")->choice == 1};
    const pxl_sample_type usual = statistic == PXL_MEAN ? step->input->shape.type : PXL_SAMPLE_F32;
    return pxl_add_statistic(step->graph, step->input, statistic, window,
                             pxl_step_type(step, usual), result);
}

static pxl_status build_slope(const pxl_step *step, const pxl_stage **result)
{
    return pxl_add_slope(step->graph, step->input, step->operation->variant, result);
}

static pxl_status build_convolve(const pxl_step *step, const pxl_stage **result)
{
    return pxl_add_convolution(step->graph, step->input, pxl_step_value(step, "kernel")->image,
                               result);
}

/* clang-format off */
#define SIGMA(option, words) \
    {option, PXL_OPTION_AXES, .most = PXL_MOST_SIGMA, .is_required = true, .help = (words)}

#define WINDOW_OPTIONS {                                                                    \
    {"radius", PXL_OPTION_AXES, "1", .most = PXL_MOST_BOX_RADIUS, .is_integer = true,       \
     .help = "the window is 2 * radius + 1 pixels wide; a sphere's radius is at most 400, " \
             "and 144 in a stack"},                                                         \
    {"shape", PXL_OPTION_CHOICE, "box", .choices = "box|sphere", .help = "of the window"}}
/* clang-format on */

static const pxl_operation operations[] = {
    {
        .name = "gaussian",
        .summary = "Blur with a Gaussian",
        .details = "The weights reach floor(4 * sigma) pixels and sum to 1, as in CLIJ; SciPy "
                   "rounds that radius instead. Nothing is rounded to an integer between the axes. "
                   "A NaN or an infinity spreads as far as the weights reach.",
        .example = "gaussian:sigma=2x2x1",
        .build = build_gaussian,
        .traits = PXL_BLENDS,
        .options = {SIGMA("sigma", "the standard deviation in pixels; 0 leaves an axis alone")},
    },
    {
        .name = "difference-of-gaussians",
        .summary = "Subtract one Gaussian blur from another, to bring out spots of a size",
        .details = "The result is f32, and is positive on bright spots if sigma1 is the smaller. "
                   "A flat image gives 0, but for rounding.",
        .example = "difference-of-gaussians:sigma1=1,sigma2=3",
        .build = build_difference,
        .traits = PXL_CHANGES_VALUES,
        .options = {SIGMA("sigma1", "of the first blur, in pixels"),
                    SIGMA("sigma2", "of the blur that is subtracted")},
    },
    {
        .name = "subtract-background",
        .summary = "Subtract a Gaussian blur of the image",
        .details =
            "The result is f32, and may be negative. A flat image gives 0, but for rounding.",
        .example = "subtract-background:sigma=10",
        .build = build_background,
        .variant = PXL_SUBTRACT,
        .traits = PXL_CHANGES_VALUES,
        .options = {SIGMA("sigma", "of the blur, in pixels; larger than the objects")},
    },
    {
        .name = "divide-background",
        .summary = "Divide by a Gaussian blur of the image, to even out its lighting",
        .details = "The result is f32. A flat image gives 1, but for rounding, and NaN where all "
                   "within reach is 0.",
        .example = "divide-background:sigma=10",
        .build = build_background,
        .variant = PXL_DIVIDE,
        .traits = PXL_CHANGES_VALUES,
        .options = {SIGMA("sigma", "of the blur, in pixels; larger than the objects")},
    },
    {
        .name = "mean",
        .summary = "The mean of each pixel's neighbourhood",
        .details = "Integers are summed exactly and rounded once, where SciPy truncates after each "
                   "axis. A NaN or an infinity affects only the windows that hold it. The time "
                   "hardly grows with a box's radius; a sphere's grows with the radius, and in a "
                   "stack with its square.",
        .example = "mean:radius=2",
        .build = build_statistic,
        .variant = PXL_MEAN,
        .traits = PXL_BLENDS,
        .options = WINDOW_OPTIONS,
    },
    {
        .name = "variance",
        .summary = "The variance of each pixel's neighbourhood",
        .details = "The result is f32: the mean squared distance from the window's mean, as in "
                   "numpy.var. An offset costs no precision, and a flat window gives exactly 0. A "
                   "NaN or an infinity makes the windows that hold it NaN or infinite.",
        .example = "variance:radius=2,shape=sphere",
        .build = build_statistic,
        .variant = PXL_VARIANCE,
        .traits = PXL_CHANGES_VALUES,
        .options = WINDOW_OPTIONS,
    },
    {
        .name = "standard-deviation",
        .summary = "The standard deviation of each pixel's neighbourhood",
        .details = "The square root of `variance`, as f32.",
        .example = "standard-deviation:radius=2",
        .build = build_statistic,
        .variant = PXL_STANDARD_DEVIATION,
        .traits = PXL_CHANGES_VALUES,
        .options = WINDOW_OPTIONS,
    },
    {
        .name = "sobel",
        .summary = "The magnitude of the Sobel gradient, which is large at edges",
        .details = "The result is f32, and is not normalised, as in SciPy: a slope of 1 gives 8, "
                   "and 32 in a stack. A flat image gives 0. A NaN or an infinity spreads to its "
                   "neighbours.",
        .example = "sobel",
        .build = build_slope,
        .variant = PXL_SOBEL,
        .traits = PXL_CHANGES_VALUES,
    },
    {
        .name = "laplace",
        .summary = "The sum of the second differences along each axis",
        .details = "The result is f32, from the 4 or 6 nearest neighbours. It is negative on a "
                   "bright spot, as in SciPy; clesperanto's has the other sign. A flat image gives "
                   "0. A NaN or an infinity spreads to those neighbours.",
        .example = "laplace",
        .build = build_slope,
        .variant = PXL_LAPLACE,
        .traits = PXL_CHANGES_VALUES,
    },
    {
        .name = "convolve",
        .summary = "Convolve with an image of weights",
        .details = "The result is f32. As in SciPy, the kernel is mirrored and is not normalised, "
                   "and its centre is at half its size, rounded down; clesperanto does not mirror "
                   "it. A NaN spreads over the whole kernel, even where a weight is 0.",
        .example = "convolve:kernel=@input",
        .build = build_convolve,
        .traits = PXL_CHANGES_VALUES,
        .options = {{"kernel", PXL_OPTION_IMAGE, .is_required = true,
                     .help = "a grey image of up to 262,144 pixels"}},
    },
};

const pxl_family pxl_linear_family = {"Linear filters", operations,
                                      sizeof operations / sizeof operations[0]};
