/* Every step that makes a sample from the samples at the same place. A batch is fetched, cast to
 * the type that the action works in, acted on, cast again and stored. So the code grows with the
 * sum of the types and actions, and not with their product. */
#ifndef PXL_OPS_VALUES_KERNELS_MAP_H
#define PXL_OPS_VALUES_KERNELS_MAP_H

#include "ops/values/kernels/batch.h"

/* Sets each of `a` to a float that is worked out from its value x. */
#define MAP_FLOATS(value)                    \
    FOR_EACH_SAMPLE(i, count) {              \
        const float x = float_of_bits(a[i]); \
        a[i] = float_bits(value);            \
    }

LONG_PHASE float one_root(float x)
{
    return exact_square_root(x);
}

LONG_PHASE float one_log(float x)
{
    return natural_log(x);
}

LONG_PHASE float one_power(float x, float y)
{
    return power_of(x, y);
}

INLINE u32 foreground_bits(u32 type)
{
    return type == SAMPLE_F32 ? INFINITY_BITS : 0xffffffffU;
}

INLINE void clamp_batch(u32 type, u32 *a, u32 count, u32 low, u32 high)
{
    (void)count;
    FOR_EACH_SAMPLE(i, count) {
        const u32 bits = sample_of_key(larger(smaller(loose_key(a[i], type), high), low), type);
        a[i] = type == SAMPLE_F32 && is_nan(a[i]) ? a[i] : bits;
    }
}

INLINE void test_batch(u32 type, u32 *a, u32 count, const map_recipe recipe)
{
    (void)count;
    const u32 outside = recipe.words[2];
    FOR_EACH_SAMPLE(i, count)
        a[i] = loose_key(a[i], type) - recipe.words[0] <= recipe.words[1] ? outside ^ 1 : outside;
}

/* A NaN in either wins. */
INLINE void choose_batch(u32 type, u32 *a, const u32 *b, u32 count, bool wants_less)
{
    (void)count;
    const u32 flip = wants_less ? 0 : 0xffffffffU;
    FOR_EACH_SAMPLE(i, count) {
        const u32 key = smaller(loose_key(a[i], type) ^ flip, loose_key(b[i], type) ^ flip);
        const bool has_nan = type == SAMPLE_F32 && is_nan(larger(a[i] << 1, b[i] << 1) >> 1);
        a[i] = has_nan ? CANONICAL_NAN : sample_of_key(key ^ flip, type);
    }
}

/* Divides by 2^32 - 1, to the nearest. */
INLINE u32 stretched(u32 bits, const map_recipe recipe)
{
    const u64 scaled =
        (u64)((bits - recipe.words[0]) * recipe.words[1]) * recipe.words[2] + SIGN_BIT;
    return (u32)((scaled + (scaled >> 32)) >> 32) + recipe.words[3];
}

INLINE float rescaled(float x, const map_recipe recipe)
{
    const float part =
        one_quotient(multiply_add(x, recipe.numbers[3], -recipe.numbers[0]), recipe.numbers[1]);
    return multiply_add(part < 0 ? 0 : part > 1 ? 1 : part, recipe.numbers[4], recipe.numbers[2]);
}

INLINE void map_one(u32 *a, u32 count, const map_recipe recipe)
{
    const u32 action = recipe.action;
    const u32 type = recipe.operand_types[0];
    if (action == MAP_FILL) {
        FOR_EACH_SAMPLE(i, count)
            a[i] = recipe.words[0];
    } else if (action == MAP_CLAMP) {
        BY_ORDER(clamp_batch, type, a, count, recipe.words[0], recipe.words[1]);
    } else if (action == MAP_WITHIN) {
        BY_ORDER(test_batch, type, a, count, recipe);
    } else if (action == MAP_ABSOLUTE) {
        FOR_EACH_SAMPLE(i, count)
            a[i] = type == SAMPLE_F32 ? a[i] & ~SIGN_BIT : magnitude((i32)a[i]);
    } else if (action == MAP_STRETCH) {
        FOR_EACH_SAMPLE(i, count)
            a[i] = stretched(a[i], recipe);
    } else if (action == MAP_WHOLE_AFFINE) {
        FOR_EACH_SAMPLE(i, count)
            a[i] = a[i] * recipe.words[0] + recipe.words[2];
    } else if (action == MAP_AFFINE) {
        MAP_FLOATS(multiply_add(x - recipe.numbers[0], recipe.numbers[1], recipe.numbers[2]))
    } else if (action == MAP_RESCALE) {
        MAP_FLOATS(rescaled(x, recipe))
    } else if (action == MAP_POWER) {
        MAP_FLOATS(one_power(x, recipe.numbers[0]))
    } else if (action == MAP_SQUARE) {
        MAP_FLOATS(x * x)
    } else if (action == MAP_ROOT) {
        MAP_FLOATS(one_root(x))
    } else if (action == MAP_LOG) {
        MAP_FLOATS(one_log(x))
    }
}

/* A u32 is made signed by taking 2^31 from it, which the offset gives back. */
INLINE void sum_exactly(u32 *a, const u32 *b, u32 count, const map_recipe recipe)
{
    (void)count;
    const u32 flip_a = recipe.operand_types[0] == SAMPLE_U32 ? SIGN_BIT : 0;
    const u32 flip_b = recipe.operand_types[1] == SAMPLE_U32 ? SIGN_BIT : 0;
    const i64 weight_a = (i32)recipe.words[0];
    const i64 weight_b = (i32)recipe.words[1];
    const i64 offset = recipe.offset + weight_a * flip_a + weight_b * flip_b;
    const i64 lowest = lowest_of(recipe.result_type);
    const i64 highest = highest_of(recipe.result_type);
#define EXACT_SUM(i) ((i32)(a[i] ^ flip_a) * weight_a + (i32)(b[i] ^ flip_b) * weight_b + offset)
    if (recipe.result_type == SAMPLE_F32) {
        FOR_EACH_SAMPLE(i, count)
            a[i] = float_bits((float)EXACT_SUM(i));
    } else {
        FOR_EACH_SAMPLE(i, count) {
            const i64 sum = EXACT_SUM(i);
            a[i] = (u32)(sum < lowest ? lowest : sum > highest ? highest : sum);
        }
    }
}

INLINE void multiply_exactly(u32 *a, const u32 *b, u32 count, const map_recipe recipe)
{
    (void)count;
    const u32 signs_a = recipe.operand_types[0] == SAMPLE_U32 ? 0 : 0xffffffffU;
    const u32 signs_b = recipe.operand_types[1] == SAMPLE_U32 ? 0 : 0xffffffffU;
    const u32 most_below = magnitude(lowest_of(recipe.result_type));
    const u32 most_above = highest_of(recipe.result_type);
    FOR_EACH_SAMPLE(i, count) {
        const u32 sign_a = (u32)((i32)a[i] >> 31) & signs_a;
        const u32 sign_b = (u32)((i32)b[i] >> 31) & signs_b;
        const u32 sign = sign_a ^ sign_b;
        const u64 product = (u64)((a[i] ^ sign_a) - sign_a) * ((b[i] ^ sign_b) - sign_b);
        const u32 size = (u32)(product >> 32) ? 0xffffffffU : (u32)product;
        a[i] = (smaller(size, sign ? most_below : most_above) ^ sign) - sign;
    }
}

INLINE u32 is_in_order(float x, float y, u32 orders)
{
    const u32 otherwise = orders / ORDER_NONE;
    const u32 changes = otherwise ? ~orders : orders;
    return otherwise ^ (((x < y) & changes / ORDER_LESS) | ((x == y) & changes / ORDER_EQUAL) |
                        ((x > y) & changes / ORDER_GREATER));
}

/* A batch as floats, and what rounding took from each integer. */
INLINE void round_batch(batch *samples, batch *lost, u32 count, u32 type)
{
    (void)count;
    const u32 signs = type == SAMPLE_U32 ? 0 : 0xffffffffU;
    FOR_EACH_SAMPLE(i, count) {
        const u32 bits = samples->bits[i];
        const float high = (float)((i32)(bits >> 8) - (i32)((bits & signs & SIGN_BIT) >> 7)) * 256;
        const float low = (float)(i32)(bits & 255);
        const float sum = high + low;
        lost->bits[i] = type == SAMPLE_F32 ? 0 : float_bits((high - sum) + low);
        samples->bits[i] = type == SAMPLE_F32 ? bits : float_bits(sum);
    }
}

/* Rounding keeps order, so only samples that round alike need a second look. */
INLINE void compare_exactly(batch *a, batch *b, u32 count, const map_recipe recipe)
{
    batch lost_a;
    batch lost_b;
    round_batch(a, &lost_a, count, recipe.operand_types[0]);
    round_batch(b, &lost_b, count, recipe.operand_types[1]);
    FOR_EACH_SAMPLE(i, count) {
        const bool is_tied = float_of_bits(a->bits[i]) == float_of_bits(b->bits[i]);
        const u32 x = is_tied ? lost_a.bits[i] : a->bits[i];
        const u32 y = is_tied ? lost_b.bits[i] : b->bits[i];
        a->bits[i] = is_in_order(float_of_bits(x), float_of_bits(y), recipe.words[0]);
    }
}

INLINE void map_two(batch *first, batch *second, u32 count, const map_recipe recipe)
{
    u32 *a = first->bits;
    const u32 *b = second->bits;
    const u32 action = recipe.action;
    const u32 in_a = foreground_bits(recipe.operand_types[0]);
    const u32 in_b = foreground_bits(recipe.operand_types[1]);
    if (action == MAP_SUM) {
        MAP_FLOATS(multiply_add(float_of_bits(b[i]), recipe.numbers[1], x * recipe.numbers[0]))
    } else if (action == MAP_PRODUCT) {
        MAP_FLOATS(x * float_of_bits(b[i]))
    } else if (action == MAP_QUOTIENT) {
        MAP_FLOATS(one_quotient(x, float_of_bits(b[i])))
    } else if (action == MAP_WHOLE_SUM) {
        FOR_EACH_SAMPLE(i, count)
            a[i] = a[i] * recipe.words[0] + b[i] * recipe.words[1];
    } else if (action == MAP_EXACT_SUM) {
        sum_exactly(a, b, count, recipe);
    } else if (action == MAP_EXACT_PRODUCT) {
        multiply_exactly(a, b, count, recipe);
    } else if (action == MAP_MINIMUM || action == MAP_MAXIMUM) {
        BY_ORDER(choose_batch, recipe.operand_types[0], a, b, count, action == MAP_MINIMUM);
    } else if (action == MAP_MASK) {
        FOR_EACH_SAMPLE(i, count)
            a[i] = b[i] & in_b ? a[i] : 0;
    } else if (action == MAP_LOGIC) {
        FOR_EACH_SAMPLE(i, count)
            a[i] = recipe.words[0] >> ((a[i] & in_a ? 1 : 0) | (b[i] & in_b ? 2 : 0)) & 1;
    } else if (action == MAP_COMPARE) {
        FOR_EACH_SAMPLE(i, count)
            a[i] = is_in_order(float_of_bits(a[i]), float_of_bits(b[i]), recipe.words[0]);
    } else {
        compare_exactly(first, second, count, recipe);
    }
}

INLINE void prepare_first(batch *a, u32 count, u32 type, const map_recipe recipe)
{
    spread_batch(a, type);
    if (recipe.is_from_origin) {
        const u32 flip = key_of_sample(0, type);
        FOR_EACH_SAMPLE(i, count)
            a->bits[i] = larger(a->bits[i] ^ flip, recipe.words[0]) - recipe.words[0];
    }
    cast_batch(a, count, recipe.is_from_origin ? SAMPLE_U32 : type, recipe.operand_types[0]);
}

LONG_PHASE void map_batch(const map_params params, const kernel_buffers buffers, const patch where)
{
    const map_recipe recipe = params.recipe;
    batch a;
    fetch_batch(&a, buffers.at[0], params.from[0], where);
    if (recipe.action < MAP_SUM) {
        prepare_first(&a, where.count, params.from[0].type, recipe);
        map_one(a.bits, where.count, recipe);
    } else {
        batch b;
        if (params.from[1].type)
            fetch_batch(&b, buffers.at[1], params.from[1], where);
        else
            FOR_EACH_SAMPLE(i, where.count)
                b.bits[i] = recipe.words[3];
        spread_batch(&a, params.from[0].type);
        cast_batch(&a, where.count, params.from[0].type, recipe.operand_types[0]);
        if (params.from[1].type) {
            spread_batch(&b, params.from[1].type);
            cast_batch(&b, where.count, params.from[1].type, recipe.operand_types[1]);
        }
        map_two(&a, &b, where.count, recipe);
    }
    if (params.to.type != SAMPLE_F32 || recipe.result_type != SAMPLE_F32)
        cast_batch(&a, where.count, recipe.result_type, params.to.type);
    else if (recipe.action != MAP_COPY)
        FOR_EACH_SAMPLE(i, where.count)
            a.bits[i] = is_nan(a.bits[i]) ? CANONICAL_NAN : a.bits[i];
    store_batch(buffers.at[2], params.to, where, &a);
}

KERNEL(map_samples, map_params, VALUES_LANES, 4)
{
    const block own = block_for(params.sweep, group);
    FOR_EACH_LANE(lane, lanes) {
        FOR_EACH_BATCH(own, lane, lanes, x, y)
            map_batch(params, buffers, patch_at(own, x, y, BATCH_SHIFT, BATCH_ROWS));
    }
}

#endif
