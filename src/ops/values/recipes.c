/* Turns numbers into recipes for the kernel that maps samples, choosing the cheapest arithmetic
 * that is exact enough. */
#include "ops/values/map.h"

#include <float.h>
#include <math.h>
#include <string.h>

#define SIGN 0x80000000U
#define LARGEST_DENORMAL 0x7fffffU

static const struct range {
    double lowest;
    double highest;
} ranges[] = {
    [PXL_SAMPLE_U8] = {0, UINT8_MAX},          [PXL_SAMPLE_U16] = {0, UINT16_MAX},
    [PXL_SAMPLE_I16] = {INT16_MIN, INT16_MAX}, [PXL_SAMPLE_U32] = {0, UINT32_MAX},
    [PXL_SAMPLE_I32] = {INT32_MIN, INT32_MAX}, [PXL_SAMPLE_F32] = {0, 1},
};

double pxl_lowest_of(pxl_sample_type type)
{
    return ranges[type].lowest;
}

double pxl_highest_of(pxl_sample_type type)
{
    return ranges[type].highest;
}

uint32_t pxl_key_of_number(double number, pxl_sample_type type)
{
    if (type == PXL_SAMPLE_F32) {
        const float nearest = (float)number;
        uint32_t bits;
        memcpy(&bits, &nearest, sizeof bits);
        return bits & SIGN ? ~bits : bits | SIGN;
    }
    const double whole = rint(fmin(fmax(number, ranges[type].lowest), ranges[type].highest));
    return (uint32_t)(whole + (ranges[type].lowest < 0 ? SIGN : 0));
}

double pxl_number_of_key(uint32_t key, pxl_sample_type type)
{
    if (type != PXL_SAMPLE_F32)
        return (double)key - (ranges[type].lowest < 0 ? SIGN : 0);
    const uint32_t bits = key & SIGN ? key ^ SIGN : ~key;
    float number;
    memcpy(&number, &bits, sizeof number);
    return (bits & ~SIGN) <= LARGEST_DENORMAL ? 0 : number;
}

map_recipe pxl_typed_recipe(enum map_action action, pxl_sample_type type)
{
    return (map_recipe){.action = action, .operand_types = {type, type}, .result_type = type};
}

map_recipe pxl_float_recipe(enum map_action action)
{
    return pxl_typed_recipe(action, PXL_SAMPLE_F32);
}

static bool is_whole(double number, double most)
{
    return number == rint(number) && fabs(number) <= most;
}

static double largest_magnitude(pxl_sample_type type)
{
    return fmax(ranges[type].highest, -ranges[type].lowest);
}

map_recipe pxl_sum_recipe(pxl_sample_type first, pxl_sample_type second, const double weights[2],
                          double constant, pxl_sample_type to)
{
    const double other = second ? weights[1] : 0;
    const double bound = fabs(weights[0]) * largest_magnitude(first) +
                         fabs(other) * largest_magnitude(second) + fabs(constant);
    if (first != PXL_SAMPLE_F32 && second != PXL_SAMPLE_F32 && is_whole(weights[0], MOST_WEIGHT) &&
        is_whole(other, MOST_WEIGHT) && is_whole(constant, MOST_CONSTANT))
        return (map_recipe){
            .offset = (i64)constant,
            .action = bound > INT32_MAX ? MAP_EXACT_SUM
                      : second          ? MAP_WHOLE_SUM
                                        : MAP_WHOLE_AFFINE,
            .operand_types = {first, second},
            .result_type = bound > INT32_MAX ? to : PXL_SAMPLE_I32,
            .words = {(u32)(i32)weights[0], (u32)(i32)other, (u32)(i64)constant},
        };
    map_recipe recipe = pxl_float_recipe(second ? MAP_SUM : MAP_AFFINE);
    recipe.numbers[second ? 0 : 1] = (float)weights[0];
    recipe.numbers[second ? 1 : 2] = (float)(second ? other : constant);
    return recipe;
}

map_recipe pxl_scale_recipe(pxl_sample_type from, double factor, pxl_sample_type to)
{
    const pxl_sample_type type = factor < 0 ? PXL_SAMPLE_I32 : PXL_SAMPLE_U32;
    if (from == PXL_SAMPLE_F32 || to == PXL_SAMPLE_F32 || fabs(factor) <= MOST_WEIGHT ||
        pxl_number_of_key(pxl_key_of_number(factor, type), type) != factor)
        return pxl_sum_recipe(from, PXL_SAMPLE_NONE, (const double[]){factor, 0}, -0.0, to);
    return (map_recipe){
        .action = MAP_EXACT_PRODUCT,
        .operand_types = {from, type},
        .result_type = to,
        .words = {[3] = pxl_key_of_number(factor, type) ^ pxl_key_of_number(0, type)},
    };
}

map_recipe pxl_rescale_recipe(pxl_sample_type from, double low, double high, pxl_sample_type to)
{
    const double span = ranges[to].highest - ranges[to].lowest;
    map_recipe recipe = pxl_float_recipe(MAP_RESCALE);
    recipe.numbers[2] = (float)ranges[to].lowest;
    if (pxl_sample_bytes(from) < 4 && pxl_sample_bytes(to) < 4 && high - low >= 1) {
        /* Rounding to a narrow integer hides a product's error, and clips. */
        recipe.action = MAP_AFFINE;
        recipe.numbers[0] = (float)low;
        recipe.numbers[1] = (float)(span / (high - low));
        return recipe;
    }
    if (from != PXL_SAMPLE_F32 && pxl_sample_bytes(from) == 4) {
        recipe.is_from_origin = 1;
        recipe.words[0] = pxl_key_of_number(floor(low), from);
        const double origin = pxl_number_of_key(recipe.words[0], from);
        low -= origin;
        high -= origin;
    }
    /* The range is worked out as the kernel works out a sample, so that `high` gives just 1. */
    const float scale = high - low > FLT_MAX / 2 ? 0.25F : 1;
    recipe.numbers[0] = (float)low * scale;
    recipe.numbers[1] = fmaxf((float)high * scale - recipe.numbers[0], FLT_MIN);
    recipe.numbers[3] = scale;
    recipe.numbers[4] = (float)span;
    return recipe;
}

/* Keys from `first` to `last`. Where there are none, `first` is where they would be. */
typedef struct key_range {
    int64_t first;
    int64_t last;
} key_range;

static key_range keys_equal_to(double number, pxl_sample_type type)
{
    const int64_t key = pxl_key_of_number(number, type);
    const double nearest = pxl_number_of_key(key, type);
    if (type != PXL_SAMPLE_F32)
        return (key_range){key + (nearest < number), key - (nearest > number)};
    if (nearest == 0)
        return (key_range){SIGN - 1 - LARGEST_DENORMAL, SIGN + LARGEST_DENORMAL};
    return (key_range){key, key};
}

map_recipe pxl_test_recipe(pxl_sample_type type, unsigned orders, double number)
{
    bool is_reversed = orders & ORDER_NONE;
    if (is_reversed)
        orders = ~orders;
    const key_range equal = keys_equal_to(number, type);
    key_range keys = {
        orders & ORDER_LESS    ? pxl_key_of_number(-INFINITY, type)
        : orders & ORDER_EQUAL ? equal.first
                               : equal.last + 1,
        orders & ORDER_GREATER ? pxl_key_of_number(INFINITY, type)
        : orders & ORDER_EQUAL ? equal.last
                               : equal.first - 1,
    };
    if (keys.first > keys.last) {
        keys = (key_range){0, UINT32_MAX};
        is_reversed = !is_reversed;
    }
    return (map_recipe){
        .action = MAP_WITHIN,
        .operand_types = {type},
        .result_type = PXL_SAMPLE_U8,
        .words = {(u32)keys.first, (u32)(keys.last - keys.first), is_reversed},
    };
}
