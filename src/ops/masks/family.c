/* The operations that make and combine masks. */
#include "ops/masks/masks.h"
#include "ops/operation.h"
#include "ops/values/map.h"

#include <float.h>

/* Truth tables, as MAP_LOGIC has them. */
enum {
    BOTH = 0x8,
    EITHER = 0xe,
    JUST_ONE = 0x6
};

static pxl_status add_test(const pxl_step *step, unsigned orders, double number,
                           const pxl_stage **result)
{
    return pxl_add_map(step->graph, pxl_test_recipe(step->input->shape.type, orders, number),
                       step->input, NULL, PXL_SAMPLE_U8, PXL_KIND_MASK, result);
}

static pxl_status build_threshold(const pxl_step *step, const pxl_stage **result)
{
    const pxl_value *value = pxl_step_value(step, "value");
    const pxl_value *method = pxl_step_value(step, "method");
    if (value->is_given && method->is_given)
        return PXL_FAIL(PXL_ERROR_ARGUMENT, "give 'value' or 'method', but not both");
    if (value->is_given)
        return add_test(step, ORDER_GREATER, value->numbers[0], result);
    return pxl_add_threshold(step->graph, step->input, (pxl_method)method->choice, result);
}

static pxl_status build_logic(const pxl_step *step, const pxl_stage **result)
{
    PXL_TRY(pxl_step_check_alike(step, "with"));
    const pxl_stage *other = pxl_step_value(step, "with")->image;
    const map_recipe recipe = {
        .action = MAP_LOGIC,
        .operand_types = {step->input->shape.type, other->shape.type},
        .result_type = PXL_SAMPLE_U8,
        .words = {(u32)step->operation->variant},
    };
    return pxl_add_map(step->graph, recipe, step->input, other, PXL_SAMPLE_U8, PXL_KIND_MASK,
                       result);
}

static pxl_status build_not(const pxl_step *step, const pxl_stage **result)
{
    return add_test(step, ORDER_EQUAL, 0, result);
}

#define FOREGROUND "Every value but 0 is foreground, and so is NaN."
#define LOGIC(word, table, text)                                                                  \
    {                                                                                             \
        .name = (word), .summary = (text), .details = FOREGROUND, .example = word ":with=@input", \
        .build = build_logic, .variant = (table),                                                 \
        .traits = PXL_CHANGES_VALUES | PXL_REFUSES_COLOR,                                         \
        .options = {{.name = "with",                                                              \
                     .type = PXL_OPTION_IMAGE,                                                    \
                     .is_required = true,                                                         \
                     .help = "a mask of the same size"}},                                         \
    }

static const pxl_operation operations[] = {
    {
        .name = "threshold",
        .summary = "Make a mask of the values above a threshold",
        .details =
            "A method sees the 256 bins that histogram gives, as in clesperanto, and chooses "
            "as scikit-image would from those bins. Integers that span fewer than 256 values leave "
            "bins empty, which can mislead triangle, so that gets a warning. A flat image gives an "
            "empty mask. NaN "
            "is background, and infinity is left out of the bins.",
        .example = "threshold:method=otsu",
        .build = build_threshold,
        .traits = PXL_CHANGES_VALUES | PXL_REFUSES_COLOR,
        .options =
            {
                {.name = "value",
                 .type = PXL_OPTION_NUMBER,
                 .least = -FLT_MAX,
                 .most = FLT_MAX,
                 .help = "the greatest value that is background"},
                {.name = "method",
                 .type = PXL_OPTION_CHOICE,
                 .default_value = "otsu",
                 .choices = PXL_METHODS,
                 .help = "how to choose the value, if it is not given"},
            },
    },
    LOGIC("and", BOTH, "Make a mask of what is in both of two masks"),
    LOGIC("or", EITHER, "Make a mask of what is in either of two masks"),
    LOGIC("xor", JUST_ONE, "Make a mask of what is in just one of two masks"),
    {
        .name = "not",
        .summary = "Make a mask of the background",
        .details = FOREGROUND,
        .example = "not",
        .build = build_not,
        .traits = PXL_CHANGES_VALUES | PXL_REFUSES_COLOR,
    },
};

const pxl_family pxl_masks_family = {"Masks", operations, PXL_COUNT(operations)};
