#include "base/latency.h"

#include "base/checked.h"

#include <math.h>
#include <stddef.h>

#define SHORTEST 1e-6

void pxl_latencies_add(pxl_latencies *all, double seconds)
{
    const double step = ceil(log2(fmax(seconds / SHORTEST, 1)) * PXL_LATENCY_STEPS);
    all->counts[pxl_min((uint64_t)step, PXL_COUNT(all->counts) - 1)]++;
    all->count++;
    all->sum += seconds;
    all->most = fmax(all->most, seconds);
}

double pxl_latencies_mean(const pxl_latencies *all)
{
    return all->count ? all->sum / (double)all->count : 0;
}

double pxl_latencies_p99(const pxl_latencies *all)
{
    uint64_t seen = 0;
    for (size_t step = 0; step < PXL_COUNT(all->counts) - 1; step++) {
        seen += all->counts[step];
        if (seen >= all->count - all->count / 100)
            return fmin(SHORTEST * exp2((double)step / PXL_LATENCY_STEPS), all->most);
    }
    return all->most;
}
