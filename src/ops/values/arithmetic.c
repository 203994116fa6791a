/* The steps that work out each sample from itself, or from it and another. */
#include "ops/values/map.h"
#include "ops/values/steps.h"
#include "ops/values/values.h"

#include <string.h>

static pxl_sample_type kept_type(const pxl_step *step)
{
    return pxl_step_type(step, step->input->shape.type);
}

static pxl_status add_intensity(const pxl_step *step, map_recipe recipe, const pxl_stage *second,
                                pxl_sample_type type, const pxl_stage **result)
{
    return pxl_add_map(step->graph, recipe, step->input, second, type, PXL_KIND_INTENSITY, result);
}

/* Casting keeps order, so it may as well come first. */
static map_recipe clamp_recipe(pxl_sample_type type, double low, double high)
{
    map_recipe recipe = pxl_typed_recipe(MAP_CLAMP, type);
    recipe.words[0] = pxl_key_of_number(low, type);
    recipe.words[1] = pxl_key_of_number(high, type);
    return recipe;
}

static pxl_status add_with_number(const pxl_step *step, const double weights[2], double number,
                                  const pxl_stage **result)
{
    const pxl_arithmetic arithmetic = (pxl_arithmetic)step->operation->variant;
    const pxl_shape *shape = &step->input->shape;
    const pxl_sample_type type = kept_type(step);
    map_recipe recipe = pxl_float_recipe(MAP_QUOTIENT);
    if (arithmetic == PXL_ADD || arithmetic == PXL_SUBTRACT) {
        recipe = pxl_sum_recipe(shape->type, PXL_SAMPLE_NONE, weights, weights[1] * number, type);
    } else if (arithmetic == PXL_MULTIPLY) {
        recipe = pxl_scale_recipe(shape->type, number, type);
    } else if (arithmetic == PXL_DIVIDE) {
        memcpy(&recipe.words[3], &(float){(float)number}, sizeof(float));
    } else if (arithmetic == PXL_MINIMUM) {
        recipe = clamp_recipe(type, -INFINITY, number);
    } else if (arithmetic == PXL_MAXIMUM) {
        recipe = clamp_recipe(type, number, INFINITY);
    } else {
        return pxl_add_map(step->graph, pxl_typed_recipe(number != 0 ? MAP_COPY : MAP_FILL, type),
                           step->input, NULL, type, pxl_kind_kept(shape, type), result);
    }
    return add_intensity(step, recipe, NULL, type, result);
}

pxl_status pxl_build_arithmetic(const pxl_step *step, const pxl_stage **result)
{
    PXL_TRY(pxl_step_check_alike(step, "with"));
    const pxl_arithmetic arithmetic = (pxl_arithmetic)step->operation->variant;
    const pxl_value *with = pxl_step_value(step, "with");
    const double *weights = (const double[]){1, -1};
    if (arithmetic == PXL_ADD) {
        if (pxl_step_value(step, "weights")->count != 2)
            return PXL_FAIL(PXL_ERROR_ARGUMENT,
                            "'weights' takes two numbers, for the image and for 'with': 2x-1");
        weights = pxl_step_value(step, "weights")->numbers;
    }
    if (!with->image)
        return add_with_number(step, weights, with->numbers[0], result);
    const pxl_sample_type type = kept_type(step);
    if (arithmetic != PXL_ADD)
        return pxl_add_arithmetic(step->graph, arithmetic, step->input, with->image, type, result);
    return add_intensity(
        step, pxl_sum_recipe(step->input->shape.type, with->image->shape.type, weights, 0, type),
        with->image, type, result);
}

pxl_status pxl_build_clamp(const pxl_step *step, const pxl_stage **result)
{
    double ends[2];
    PXL_TRY(pxl_step_ends(step, ends));
    if (isnan(ends[0]) && isnan(ends[1]))
        return PXL_FAIL(PXL_ERROR_ARGUMENT, "give 'min', 'max' or both");
    const map_recipe recipe = clamp_recipe(kept_type(step), isnan(ends[0]) ? -INFINITY : ends[0],
                                           isnan(ends[1]) ? INFINITY : ends[1]);
    return add_intensity(step, recipe, NULL, kept_type(step), result);
}

pxl_status pxl_build_power(const pxl_step *step, const pxl_stage **result)
{
    const double exponent = pxl_step_value(step, "exponent")->numbers[0];
    map_recipe recipe = pxl_float_recipe(exponent == 2     ? MAP_SQUARE
                                         : exponent == 0.5 ? MAP_ROOT
                                                           : MAP_POWER);
    recipe.numbers[0] = (float)exponent;
    return add_intensity(step, recipe, NULL, pxl_step_type(step, PXL_SAMPLE_F32), result);
}

pxl_status pxl_build_log(const pxl_step *step, const pxl_stage **result)
{
    return add_intensity(step, pxl_float_recipe(MAP_LOG), NULL, pxl_step_type(step, PXL_SAMPLE_F32),
                         result);
}

pxl_status pxl_build_absolute(const pxl_step *step, const pxl_stage **result)
{
    const pxl_sample_type from = step->input->shape.type;
    if (from != PXL_SAMPLE_F32 && pxl_lowest_of(from) == 0)
        return pxl_add_cast(step->graph, step->input, kept_type(step), result);
    map_recipe recipe = pxl_typed_recipe(MAP_ABSOLUTE, from);
    recipe.result_type = from == PXL_SAMPLE_F32 ? from : PXL_SAMPLE_U32;
    return add_intensity(step, recipe, NULL, kept_type(step), result);
}

pxl_status pxl_build_invert(const pxl_step *step, const pxl_stage **result)
{
    const pxl_sample_type from = step->input->shape.type;
    if (step->input->shape.kind == PXL_KIND_MASK)
        return pxl_add_map(step->graph, pxl_test_recipe(from, ORDER_EQUAL, 0), step->input, NULL,
                           kept_type(step), PXL_KIND_MASK, result);
    const map_recipe recipe =
        pxl_sum_recipe(from, PXL_SAMPLE_NONE, (const double[]){-1, 0},
                       pxl_lowest_of(from) + pxl_highest_of(from), kept_type(step));
    return add_intensity(step, recipe, NULL, kept_type(step), result);
}

static bool fits_in_float(pxl_sample_type type)
{
    return type != PXL_SAMPLE_U32 && type != PXL_SAMPLE_I32;
}

pxl_status pxl_build_compare(const pxl_step *step, const pxl_stage **result)
{
    static const unsigned orders_of[] = {
        ORDER_GREATER,
        ORDER_LESS,
        ORDER_EQUAL,
        ORDER_GREATER | ORDER_EQUAL,
        ORDER_LESS | ORDER_EQUAL,
        ORDER_LESS | ORDER_GREATER | ORDER_NONE,
    };
    PXL_TRY(pxl_step_check_alike(step, "with"));
    const pxl_value *with = pxl_step_value(step, "with");
    const unsigned orders = orders_of[pxl_step_value(step, "is")->choice];
    const pxl_sample_type own = step->input->shape.type;
    map_recipe recipe = pxl_float_recipe(MAP_COMPARE);
    recipe.result_type = PXL_SAMPLE_U8;
    recipe.words[0] = orders;
    if (!with->image) {
        recipe = pxl_test_recipe(own, orders, with->numbers[0]);
    } else if (!fits_in_float(own) || !fits_in_float(with->image->shape.type)) {
        recipe.action = MAP_EXACT_COMPARE;
        recipe.operand_types[0] = own;
        recipe.operand_types[1] = with->image->shape.type;
    }
    return pxl_add_map(step->graph, recipe, step->input, with->image, PXL_SAMPLE_U8, PXL_KIND_MASK,
                       result);
}
