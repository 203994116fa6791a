/* The steps that find objects. */
#include "ops/labels/labels.h"
#include "ops/linear/linear.h"
#include "ops/masks/masks.h"
#include "ops/operation.h"
#include "ops/values/values.h"

#define MOST_RADIUS 1000000

/* clang-format off */
#define CONNECTIVITY                                                               \
    {"connectivity", PXL_OPTION_CHOICE, "box", .choices = "box|diamond",           \
     .help = "8 neighbours (26 in 3D), or 4 (6 in 3D)"}
#define MASK {"mask", PXL_OPTION_IMAGE, .help = "where labels may be; by default everywhere"}
/* clang-format on */

static const int64_t until_full[3] = {INT64_MAX, INT64_MAX, INT64_MAX};

static bool is_box(const pxl_step *step)
{
    return pxl_step_value(step, "connectivity")->choice == 0;
}

static void whole_axes(const pxl_step *step, const char *name, int64_t axes[3])
{
    double given[3];
    pxl_step_axes(step, name, 0, given);
    for (unsigned axis = 0; axis < 3; axis++)
        axes[axis] = (int64_t)given[axis];
}

/* Each object of a mask becomes a seed of its own. */
static pxl_status as_seeds(const pxl_step *step, const pxl_stage *given, const pxl_stage **seeds)
{
    if (given->shape.kind == PXL_KIND_MASK)
        return pxl_add_components(step->graph, given, true, seeds);
    if (given->shape.type == PXL_SAMPLE_F32)
        return PXL_FAIL(PXL_ERROR_ARGUMENT,
                        "labels are integers, and these are f32; make them with threshold and "
                        "label, or put convert:type=u32 before this");
    return pxl_add_cast(step->graph, given, PXL_SAMPLE_U32, seeds);
}

static pxl_status build_label(const pxl_step *step, const pxl_stage **result)
{
    return pxl_add_components(step->graph, step->input, is_box(step), result);
}

/* A hole is an object of the background that touches no edge. */
static pxl_status build_fill_holes(const pxl_step *step, const pxl_stage **result)
{
    const pxl_stage *holes;
    PXL_TRY(pxl_add_operation(step->graph, "not", step->input, NULL, &holes));
    PXL_TRY(pxl_add_components(step->graph, holes, !is_box(step), &holes));
    PXL_TRY(pxl_add_operation(step->graph, "remove-edge-labels", holes, NULL, &holes));
    return pxl_add_operation(step->graph, "or", step->input, holes, result);
}

static pxl_status build_maxima(const pxl_step *step, const pxl_stage **result)
{
    int64_t radius[3];
    whole_axes(step, "radius", radius);
    return pxl_add_maxima(step->graph, step->input, radius, NULL, result);
}

static pxl_status build_voronoi_otsu(const pxl_step *step, const pxl_stage **result)
{
    pxl_graph *graph = step->graph;
    double spot_sigma[3];
    double outline_sigma[3];
    pxl_step_axes(step, "spot-sigma", 0, spot_sigma);
    pxl_step_axes(step, "outline-sigma", 0, outline_sigma);
    const pxl_stage *mask;
    PXL_TRY(pxl_add_gaussian(graph, step->input, outline_sigma, PXL_SAMPLE_F32, &mask));
    const pxl_stage *spots = mask;
    PXL_TRY(pxl_add_otsu_mask(graph, mask, &mask));
    if (spot_sigma[0] != outline_sigma[0] || spot_sigma[1] != outline_sigma[1] ||
        spot_sigma[2] != outline_sigma[2])
        PXL_TRY(pxl_add_gaussian(graph, step->input, spot_sigma, PXL_SAMPLE_F32, &spots));
    PXL_TRY(pxl_add_maxima(graph, spots, (const int64_t[]){1, 1, 1}, mask, &spots));
    PXL_TRY(pxl_add_components(graph, spots, true, &spots));
    return pxl_add_growth(graph, spots, mask, until_full, result);
}

static pxl_status build_growth(const pxl_step *step, const pxl_stage **result)
{
    int64_t radius[3];
    whole_axes(step, "radius", radius);
    const int64_t *steps = pxl_step_value(step, "radius")->count ? radius : until_full;
    const pxl_stage *seeds;
    PXL_TRY(pxl_step_check_alike(step, "mask"));
    PXL_TRY(as_seeds(step, step->input, &seeds));
    return pxl_add_growth(step->graph, seeds, pxl_step_value(step, "mask")->image, steps, result);
}

static pxl_status build_watershed(const pxl_step *step, const pxl_stage **result)
{
    const pxl_stage *seeds;
    PXL_TRY(pxl_step_check_alike(step, "seeds"));
    PXL_TRY(pxl_step_check_alike(step, "mask"));
    PXL_TRY(as_seeds(step, pxl_step_value(step, "seeds")->image, &seeds));
    return pxl_add_watershed(step->graph, step->input, seeds, pxl_step_value(step, "mask")->image,
                             is_box(step), result);
}

static const pxl_operation operations[] = {
    {"label", "Number the connected objects of a mask",
     "Labels are u32, from 1, in the order of each object's first pixel, as in SciPy. Any sample "
     "that is not 0 is foreground, so objects that touch become one even if their values differ.",
     "label:connectivity=diamond", build_label, .traits = PXL_REFUSES_COLOR,
     .options = {CONNECTIVITY}},
    {"fill-holes", "Fill the background that a mask encloses",
     "A hole is background that does not reach the image's edge. In a stack that includes the "
     "first "
     "and last slice, so a tube is no hole; --per-slice fills it. The default equals SciPy's.",
     "fill-holes", build_fill_holes, .traits = PXL_REFUSES_COLOR,
     .options = {{"connectivity", PXL_OPTION_CHOICE, "box", .choices = "box|diamond",
                  .help = "of the mask; the background has the other"}}},
    {"maxima", "Make a mask of the local maxima",
     "Only neighbours inside the image count, so a pixel at the edge can be one. Of equal "
     "neighbours "
     "the first in scan order wins, so a flat image has one, at its first pixel. NaN is above all "
     "numbers.",
     "maxima:radius=2", build_maxima, .traits = PXL_REFUSES_COLOR,
     .options = {{"radius", PXL_OPTION_AXES, "1", 0, MOST_RADIUS, .is_integer = true,
                  .help = "of the box in which a maximum is the highest"}}},
    {"voronoi-otsu", "Label bright objects, and part those that touch",
     "The image is blurred with outline-sigma and cut at Otsu's threshold. The maxima of the image "
     "blurred with spot-sigma that lie in this mask are labelled, and grown within it as by "
     "voronoi. "
     "Parts of the mask without a maximum stay 0, and a flat image has no labels.",
     "voronoi-otsu:spot-sigma=5,outline-sigma=2", build_voronoi_otsu, .traits = PXL_REFUSES_COLOR,
     .options = {{"spot-sigma", PXL_OPTION_AXES, "2", 0, PXL_MOST_SIGMA,
                  .help = "raise it if objects fall apart, and lower it if they merge"},
                 {"outline-sigma", PXL_OPTION_AXES, "2", 0, PXL_MOST_SIGMA,
                  .help = "raise it for smoother outlines"}}},
    {"dilate-labels", "Grow labels into the background, without merging them",
     "Box and diamond steps take turns, box first, and a background pixel takes its largest "
     "neighbouring label. A step's mask is labelled first, but a file of 0 and 255 counts as one "
     "label, so put label before this. Negative labels are background, and labels outside `mask` "
     "are dropped.",
     "dilate-labels:radius=3", build_growth, .traits = PXL_REFUSES_COLOR,
     .options = {{"radius", PXL_OPTION_AXES, "1", 0, MOST_RADIUS, .is_integer = true,
                  .help = "how many steps to take"},
                 MASK}},
    {"voronoi", "Grow labels until they fill the image, or a mask",
     "As dilate-labels, until nothing changes. Parts of the mask without a label stay 0.",
     "voronoi", build_growth, .traits = PXL_REFUSES_COLOR, .options = {MASK}},
    {"watershed", "Flood an image from seeds, lowest values first",
     "A pixel takes the label of the neighbour that the water reaches first: at the lowest level, "
     "and within a level in the fewest steps. Of equals, the largest label wins. So it equals "
     "scikit-image's wherever there are no ties; that has diamond as its default. A mask as seeds "
     "is labelled first. NaN is the highest value, and a 32-bit integer type's two highest are "
     "taken as equal.",
     "watershed:seeds=seeds.tif", build_watershed, .traits = PXL_REFUSES_COLOR,
     .options = {{"seeds", PXL_OPTION_IMAGE, .is_required = true, .help = "labels to start from"},
                 MASK,
                 CONNECTIVITY}},
};

const pxl_family pxl_labels_family = {"Labels", operations, PXL_COUNT(operations)};
