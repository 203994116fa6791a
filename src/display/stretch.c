/* Weights that change a row's length: Catmull-Rom, widened when the row shrinks. */
#include "display/tables.h"

#include "base/checked.h"

#include <math.h>
#include <string.h>

#define ONE (1 << DISPLAY_WEIGHT_BITS)

static double catmull_rom(double distance)
{
    const double d = fabs(distance);
    if (d < 1)
        return (1.5 * d - 2.5) * d * d + 1;
    return d < 2 ? ((2.5 - 0.5 * d) * d - 4) * d + 2 : 0;
}

static uint64_t span_of(uint64_t from, uint64_t to)
{
    return 2 * pxl_divide_up(2 * pxl_max(from, to), to);
}

uint32_t pxl_stretch_taps(uint64_t from, uint64_t to)
{
    return from == to ? 0 : (uint32_t)pxl_min(span_of(from, to), from);
}

static int64_t within(int64_t value, int64_t highest)
{
    return value < 0 ? 0 : value > highest ? highest : value;
}

static void fill_row(uint64_t from, uint64_t to, uint64_t column, i32 *row)
{
    const int64_t span = (int64_t)span_of(from, to);
    const double step = (double)from / (double)to;
    const double width = fmax(step, 1);
    const double centre = ((double)column + 0.5) * step - 0.5;
    const int64_t start = (int64_t)floor(centre) + 1 - span / 2;
    const int64_t first = within(start, (int64_t)(from - pxl_stretch_taps(from, to)));
    double total = 0;
    for (int64_t i = start; i < start + span; i++)
        total += catmull_rom(((double)i - centre) / width);

    /* Rounding the running sum makes the weights add up to exactly one, so flat stays flat. What
     * falls beyond an edge goes to the sample there. */
    double running = 0;
    i32 given = 0;
    row[0] = (i32)first;
    for (int64_t i = start; i < start + span; i++) {
        running += catmull_rom(((double)i - centre) / width);
        const i32 due = (i32)lround(running / total * ONE);
        row[1 + within(i, (int64_t)from - 1) - first] += due - given;
        given = due;
    }
}

void pxl_stretch_fill_table(uint64_t from, uint64_t to, i32 *table)
{
    const uint64_t length = pxl_stretch_taps(from, to) + 1;
    memset(table, 0, to * length * sizeof *table);
    for (uint64_t column = 0; column < to; column++)
        fill_row(from, to, column, table + column * length);
}
