#include "ops/measure/measure.h"

#include "ops/measure/columns.h"

#define MOST_AREA 1e15
#define MOST_RADIUS 1000000

#define INTENSITY_OPTION                                                                          \
    {                                                                                             \
        "intensity", PXL_OPTION_IMAGE, .help = "the grey image to measure, such as @input or @c1" \
    }

#define RENUMBERS \
    "The result is u32, and its labels are numbered from 1 in the order of their old numbers."

pxl_status pxl_check_labels(const pxl_step *step)
{
    if (step->input->shape.type != PXL_SAMPLE_F32)
        return PXL_OK;
    return PXL_FAIL(PXL_ERROR_ARGUMENT, "labels are integers, and the image is f32; make labels "
                                        "with 'label', or use convert:type=u32 if it holds them");
}

static const pxl_operation operations[] = {
    {"measure", "A table with a row for each label: its size, place and intensity",
     "Rows are in the order of the labels' numbers, which may have gaps; every value but 0 is a "
     "label, so a mask is one object until `label` divides it. The columns are label, area (in "
     "pixels), centroid_x/y/z, "
     "min_x/y/z and max_x/y/z (inclusive, from 0); then, with an intensity image, intensity_mean, "
     "_min, _max, _sum and _std (of the population); then, if either image has a pixel size, "
     "physical_area or physical_volume, in the square or cube of the image's unit, which a file "
     "gives in the column unit. Sums of integers are exact. Floats are "
     "summed exactly down to 2^-62 of the object's largest, and their deviation is found to 2^-30 "
     "of that. A NaN makes its object's intensities NaN. An empty image gives no rows. A mask, or "
     "an image that does not look like labels, gets a warning.",
     "measure:intensity=@input", pxl_build_measure, .traits = PXL_REFUSES_COLOR | PXL_GIVES_TABLE,
     .options = {INTENSITY_OPTION}},
    {"paint", "Fill each label with one of its measurements",
     "The result is f32, and 0 in the background. The columns are those of measure.",
     "paint:column=area", pxl_build_paint, .traits = PXL_REFUSES_COLOR,
     .options = {{"column", PXL_OPTION_CHOICE, "area", .choices = PXL_COLUMN_NAMES,
                  .help = "what to paint"},
                 INTENSITY_OPTION}},
    {"remove-edge-labels", "Remove the labels that touch the image's edge",
     "An axis of size 1 has no edge. " RENUMBERS, "remove-edge-labels", pxl_build_selection,
     .variant = 3, .traits = PXL_REFUSES_COLOR,
     .options = {{"axes", PXL_OPTION_CHOICE, "xyz", .choices = "xyz|xy",
                  .help = "whose ends are edges; xy keeps what touches the first or last slice"}}},
    {"filter-labels", "Keep the labels whose size is within a range",
     "Both ends of the range are kept. " RENUMBERS, "filter-labels:min-size=20",
     pxl_build_selection, .traits = PXL_REFUSES_COLOR,
     .options = {{"min-size", PXL_OPTION_NUMBER, "0", 0, MOST_AREA, .is_integer = true,
                  .help = "the fewest pixels"},
                 {"max-size", PXL_OPTION_NUMBER, NULL, 0, MOST_AREA, .is_integer = true,
                  .help = "the most pixels; by default any number"}}},
    {"relabel", "Close the gaps between the labels' numbers", RENUMBERS, "relabel",
     pxl_build_selection, .traits = PXL_REFUSES_COLOR},
    {"label-edges", "Keep each label's outline",
     "A pixel stays if one of its 4 or 6 neighbours in the image has another value. Labels keep "
     "their numbers and type; clesperanto's detect_label_edges gives a mask of both sides instead.",
     "label-edges", pxl_build_label_edges, .traits = PXL_REFUSES_COLOR},
    {"erode-labels", "Shrink each label, away from the background and from other labels",
     "A pixel stays if its whole window has its label. The image's edge erodes nothing. Labels "
     "keep their numbers and type, so those that vanish leave gaps.",
     "erode-labels:radius=1", pxl_build_erode_labels, .traits = PXL_REFUSES_COLOR,
     .options = {{"radius", PXL_OPTION_AXES, "1", 0, MOST_RADIUS, .is_integer = true,
                  .help = "the window is 2 radius + 1 wide"},
                 {"shape", PXL_OPTION_CHOICE, "box", .choices = "box|sphere",
                  .help = "of the window"}}},
    {"overlay", "Draw the labels' outlines on a picture, in colour",
     "The result is 8-bit RGB, in the colours of colorize. A grey picture that is not 8-bit is "
     "stretched from its lowest value to its highest. In a stack, each slice has its own outlines.",
     "overlay:on=@input", pxl_build_overlay, .traits = PXL_REFUSES_COLOR,
     .options = {{"on", PXL_OPTION_IMAGE, "@input", .help = "the picture, grey or colour"}}},
    {"colorize", "Give each label a colour",
     "The result is 8-bit RGB on black. A label's colour depends only on its number, and near "
     "numbers differ most.",
     "colorize", pxl_build_colorize, .traits = PXL_REFUSES_COLOR},
};

const pxl_family pxl_measure_family = {"Measurement", operations, PXL_COUNT(operations)};
