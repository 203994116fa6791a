/* The percentile, against a sorted list. */
#include "base/latency.h"

#include "support/check.h"

#include <math.h>

static int by_value(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

TEST(the_99th_percentile_is_never_low_and_at_most_a_step_high)
{
    static double times[5000];
    static pxl_latencies all;
    for (uint64_t seed = 0; seed < 100; seed++) {
        uint64_t random = seed;
        const size_t count = 1 + random_below(&random, seed % 2 ? 5000 : 200);
        all = (pxl_latencies){0};
        double sum = 0;
        for (size_t i = 0; i < count; i++) {
            times[i] = 2e-6 * exp2(random_below(&random, 25000) / 1000.0);
            pxl_latencies_add(&all, times[i]);
            sum += times[i];
        }
        qsort(times, count, sizeof *times, by_value);
        const double exact = times[(99 * count + 99) / 100 - 1];
        assert_true(pxl_latencies_p99(&all) >= exact * (1 - 1e-12));
        assert_true(pxl_latencies_p99(&all) <= exact * 1.022);
        assert_true(all.most == times[count - 1]);
        assert_true(pxl_latencies_mean(&all) == sum / (double)count);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_99th_percentile_is_never_low_and_at_most_a_step_high),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
