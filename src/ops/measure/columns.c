/* Sums stay integers until they have been centred, so that nothing cancels in floating point. */
#include "ops/measure/columns.h"

#include <math.h>
#include <string.h>

#define TOP_BIT (UINT32_C(1) << 31)

__extension__ typedef __int128 signed_sum;

pxl_columns pxl_columns_of(const pxl_stage *stage)
{
    const pxl_shape *labels = &stage->inputs[0]->shape;
    const pxl_sample_type type = stage->inputs[1] ? stage->inputs[1]->shape.type : PXL_SAMPLE_NONE;
    pxl_columns columns = {labels->type, type, .count = type ? COLUMN_COUNT : COLUMN_MEAN};
    for (unsigned i = 0; i < COLUMN_MEAN; i++)
        columns.is_integer[i] = i < COLUMN_CENTROID || i >= COLUMN_LOW;
    if (type == PXL_SAMPLE_F32)
        return columns;
    columns.is_integer[COLUMN_LEAST] = columns.is_integer[COLUMN_MOST] = true;
    columns.is_integer[COLUMN_SUM] =
        pxl_box_pixels(pxl_whole_box(labels)) <= UINT64_C(1) << (63 - 8 * pxl_sample_bytes(type));
    return columns;
}

void pxl_column_name(unsigned column, char name[32])
{
    const char *start = PXL_COLUMN_NAMES;
    for (; column > 0; column--)
        start += strcspn(start, "|") + 1;
    snprintf(name, 32, "%.*s", (int)strcspn(start, "|"), start);
}

/* The processor converts 64 bits itself. */
static double real_of(signed_sum sum)
{
    return sum == (int64_t)sum ? (double)(int64_t)sum : (double)sum;
}

/* Of the terms, about a whole number near their mean. */
static double deviation_of(const pxl_object *object)
{
    const double area = (double)object->area;
    const signed_sum sum = (signed_sum)object->sums[SUM_TERMS];
    const signed_sum squares =
        (signed_sum)(object->sums[SUM_SQUARES_LOW] + (object->sums[SUM_SQUARES_HIGH] << 32));
    const int64_t middle = (int64_t)(real_of(sum) / area + 0.5);
    const signed_sum excess = sum - (signed_sum)middle * object->area;
    const double spread = real_of(squares - middle * (sum + excess));
    return sqrt((spread - real_of(excess) * real_of(excess) / area) / area);
}

static void measure_integers(const pxl_columns *columns, const pxl_object *object, pxl_rows *rows,
                             size_t row)
{
    const pxl_sample_type type = columns->intensity_type;
    const int64_t lowest = type == PXL_SAMPLE_I16   ? INT16_MIN
                           : type == PXL_SAMPLE_I32 ? INT32_MIN
                                                    : 0;
    const signed_sum sum = (signed_sum)object->sums[SUM_TERMS] + (signed_sum)lowest * object->area;
    rows->cells[COLUMN_MEAN][row].real = real_of(sum) / (double)object->area;
    rows->cells[COLUMN_LEAST][row].integer = lowest + object->least;
    rows->cells[COLUMN_MOST][row].integer = lowest + object->most;
    if (columns->is_integer[COLUMN_SUM])
        rows->cells[COLUMN_SUM][row].integer = (int64_t)sum;
    else
        rows->cells[COLUMN_SUM][row].real = real_of(sum);
    rows->cells[COLUMN_DEVIATION][row].real = deviation_of(object);
}

static uint32_t bits_of_key(uint32_t key)
{
    return key & TOP_BIT ? key ^ TOP_BIT : ~key;
}

static int exponent_of(uint32_t bits)
{
    return (int)pxl_max(bits >> 23 & 255, 1);
}

uint32_t pxl_peak_between(uint32_t least, uint32_t most)
{
    return (uint32_t)pxl_max(exponent_of(bits_of_key(least)), exponent_of(bits_of_key(most)));
}

/* By hand, since the caller's thread may be treating denormals as zero. */
static double float_of(uint32_t bits)
{
    const uint32_t mantissa = (bits & 0x7fffff) | (bits & 0x7f800000 ? 0x800000 : 0);
    const double size = exponent_of(bits) < 255 ? ldexp(mantissa, exponent_of(bits) - 150)
                        : bits & 0x7fffff       ? NAN
                                                : INFINITY;
    return bits & TOP_BIT ? -size : size;
}

static void measure_floats(const pxl_object *object, pxl_rows *rows, size_t row)
{
    const uint32_t least_bits = bits_of_key(object->least);
    const uint32_t most_bits = bits_of_key(object->most);
    const double most = float_of(most_bits);
    const double least = isnan(most) ? NAN : float_of(least_bits);
    rows->cells[COLUMN_LEAST][row].real = least;
    rows->cells[COLUMN_MOST][row].real = most;
    if (!isfinite(least) || !isfinite(most)) {
        rows->cells[COLUMN_MEAN][row].real = rows->cells[COLUMN_SUM][row].real =
            isnan(least + most) ? NAN : least + most;
        rows->cells[COLUMN_DEVIATION][row].real = NAN;
        return;
    }
    const int peak = (int)pxl_peak_between(object->least, object->most);
    const double unit = ldexp(1, peak - FLOAT_UNIT_BIAS);
    const pxl_wide_sum lifted = (object->sums[SUM_TERMS] << 32) + object->sums[SUM_FRACTIONS];
    const double sum = real_of((signed_sum)lifted - ((signed_sum)object->area << 63)) * unit;
    rows->cells[COLUMN_SUM][row].real = sum;
    rows->cells[COLUMN_MEAN][row].real = sum / (double)object->area;
    rows->cells[COLUMN_DEVIATION][row].real = deviation_of(object) * unit * 0x1p32;
}

static void measure_shape(const pxl_columns *columns, const pxl_object *object, pxl_rows *rows,
                          size_t row)
{
    rows->cells[COLUMN_LABEL][row].integer =
        (int64_t)object->key - pxl_key_flip(columns->label_type);
    rows->cells[COLUMN_AREA][row].integer = (int64_t)object->area;
    for (unsigned axis = 0; axis < 3; axis++) {
        rows->cells[COLUMN_CENTROID + axis][row].real =
            real_of((signed_sum)object->coordinate_sums[axis]) / (double)object->area;
        rows->cells[COLUMN_LOW + axis][row].integer = object->low[axis];
        rows->cells[COLUMN_HIGH + axis][row].integer = object->high[axis];
    }
}

void pxl_measure_objects(const pxl_columns *columns, const pxl_object *objects, size_t count,
                         pxl_rows *rows)
{
    for (size_t row = 0; row < count; row++) {
        measure_shape(columns, &objects[row], rows, row);
        if (columns->intensity_type == PXL_SAMPLE_F32)
            measure_floats(&objects[row], rows, row);
        else if (columns->intensity_type)
            measure_integers(columns, &objects[row], rows, row);
    }
}
