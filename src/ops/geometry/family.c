/* The table of geometric operations. */
#include "ops/geometry/geometry.h"

#include <pixlane/pipeline.h>

#define SIDE PXL_PIPELINE_MAX_SIDE
#define MOST_ANGLES 65536

#define WHOLE(option, kind, lowest, text)                                                  \
    .name = (option), .type = (kind), .least = (lowest), .most = SIDE, .is_integer = true, \
    .help = (text)
#define CHOICE(option, list, usual, text)                                                     \
    .name = (option), .type = PXL_OPTION_CHOICE, .choices = (list), .default_value = (usual), \
    .help = (text)
#define INTERPOLATION                                 \
    CHOICE("interpolation", PXL_INTERPOLATIONS, NULL, \
           "by default `nearest` for masks and labels, and otherwise `linear`")
#define CANVAS(usual) \
    CHOICE("canvas", "same|fit", usual, "keep the input's size, or hold the whole result")
#define AS_SCIPY                                                                                  \
    "Outside the image is 0, and edges blend with it, as in SciPy's mode `grid-constant`. A NaN " \
    "or an infinity spreads to the pixels that draw on it, perhaps as NaN."

static const pxl_operation operations[] = {
    {.name = "crop",
     .summary = "Cut out a box",
     .details = "A box that reaches outside the image is refused.",
     .example = "crop:size=20x16,origin=4x8",
     .build = pxl_build_crop,
     .options = {{WHOLE("size", PXL_OPTION_AXES, 1, "of the box; by default, to the far edge")},
                 {WHOLE("origin", PXL_OPTION_AXES, 0, "the box's first pixel"),
                  .default_value = "0"}}},
    {.name = "pad",
     .summary = "Put the image on a larger canvas of zeros",
     .example = "pad:size=300x200,origin=8x4",
     .build = pxl_build_pad,
     .options = {{WHOLE("size", PXL_OPTION_AXES, 1, "of the canvas; by default, just enough")},
                 {WHOLE("origin", PXL_OPTION_AXES, 0, "where the image's first pixel goes"),
                  .default_value = "0"}}},
    {.name = "flip",
     .summary = "Reverse one axis",
     .example = "flip:axis=x",
     .build = pxl_build_flip,
     .options = {{CHOICE("axis", "x|y|z", "x", "x exchanges left and right")}}},
    {.name = "transpose",
     .summary = "Exchange two axes",
     .example = "transpose:axes=xz",
     .build = pxl_build_transpose,
     .options = {{CHOICE("axes", "xy|xz|yz", "xy", "the two to exchange")}}},
    {.name = "slice",
     .summary = "Take one plane of a stack",
     .details = "The other two axes become x and y, in their order, as in NumPy.",
     .example = "slice:index=3",
     .build = pxl_build_slice,
     .options = {{WHOLE("index", PXL_OPTION_NUMBER, 0, "counting from 0"), .is_required = true},
                 {CHOICE("axis", "x|y|z", "z", "the axis that `index` counts along")}}},
    {.name = "resize",
     .summary = "Change the number of pixels",
     .details =
         "`width` or `height` alone keeps the aspect, to the nearest pixel, and leaves the "
         "depth. `linear` is Pillow's bilinear filter, which is anti-aliased when it shrinks "
         "and does not darken edges. An axis that shrinks more than 32 times is first "
         "averaged in whole blocks, like Pillow's with `reducing_gap=4`. A NaN or an "
         "infinity spreads to the pixels that draw on it. YUV stays YUV, with its subsampling, "
         "unless it shrinks that much or `type` or `nearest` is given.",
     .example = "resize:width=24",
     .build = pxl_build_resize,
     .traits = PXL_TAKES_PACKED | PXL_BLENDS,
     .options = {{WHOLE("width", PXL_OPTION_NUMBER, 1, "in pixels")},
                 {WHOLE("height", PXL_OPTION_NUMBER, 1, "in pixels")},
                 {WHOLE("depth", PXL_OPTION_NUMBER, 1, "in slices")},
                 {.name = "factor",
                  .type = PXL_OPTION_AXES,
                  .least = 1e-9,
                  .most = SIDE,
                  .help = "multiplies the sides, in place of the three above"},
                 {INTERPOLATION}}},
    {.name = "rotate",
     .summary = "Turn each slice about its middle",
     .details = "With `canvas=fit`, multiples of 90 degrees are exact. SciPy's angles go the other "
                "way. " AS_SCIPY,
     .example = "rotate:degrees=30",
     .build = pxl_build_rotate,
     .traits = PXL_BLENDS,
     .options = {{.name = "degrees", .is_required = true, .help = "clockwise"},
                 {INTERPOLATION},
                 {CANVAS("fit")}}},
    {.name = "translate",
     .summary = "Shift the image",
     .details = "Whole offsets are exact. " AS_SCIPY,
     .example = "translate:offset=2.5x-3",
     .build = pxl_build_translate,
     .traits = PXL_BLENDS,
     .options = {{.name = "offset",
                  .type = PXL_OPTION_AXES,
                  .least = -SIDE / 2.0,
                  .most = SIDE / 2.0,
                  .is_required = true,
                  .help = "in pixels: to the right, down, and to later slices"},
                 {INTERPOLATION}}},
    {.name = "affine",
     .summary = "Transform the image by a matrix",
     .details = "The matrix takes the input's (x, y, 1) or (x, y, z, 1) to the result's position, "
                "with the first pixel's centre at 0; SciPy takes the inverse, with z first. "
                "`canvas=fit` ignores its last column. Shrinking is not anti-aliased, as it is in "
                "`resize`. " AS_SCIPY,
     .example = "affine:matrix=1x0.25x-4x0x1.5x2",
     .build = pxl_build_affine,
     .traits = PXL_BLENDS,
     .options = {{.name = "matrix",
                  .type = PXL_OPTION_LIST,
                  .least = -SIDE,
                  .most = SIDE,
                  .is_required = true,
                  .help = "row by row: 6 numbers for each slice, or 12 for the stack"},
                 {INTERPOLATION},
                 {CANVAS("same")}}},
    {.name = "radial-reslice",
     .summary = "Cut a stack along rays from its middle",
     .details =
         "As CLIJ's resliceRadial: x is the distance from the pixel (width / 2, height / 2), "
         "up to the corner's, y is the input's z, and each slice is one angle. The first ray "
         "points down and the rest follow anticlockwise. " AS_SCIPY,
     .example = "radial-reslice:angles=36",
     .build = pxl_build_radial_reslice,
     .traits = PXL_BLENDS,
     .options = {{.name = "angles",
                  .default_value = "360",
                  .least = 1,
                  .most = MOST_ANGLES,
                  .is_integer = true,
                  .help = "how many rays share the full turn"},
                 {INTERPOLATION}}},
    {.name = "project",
     .summary = "Reduce one axis to its maximum, minimum, mean or sum",
     .details = "The other two axes become x and y, in their order, as in NumPy. `mean` and `sum` "
                "are f32. Integers are summed exactly and rounded once, so `type=u32` gives exact "
                "sums. A NaN makes its result NaN. Along z, an image of one slice gets a "
                "warning: frames are not projected together.",
     .example = "project:method=max",
     .build = pxl_build_project,
     .options = {{CHOICE("method", "max|min|mean|sum", "max", "what to keep of each line")},
                 {CHOICE("axis", "x|y|z", "z", "the axis to reduce")}}},
};

const pxl_family pxl_geometry_family = {"Geometry", operations, PXL_COUNT(operations)};
