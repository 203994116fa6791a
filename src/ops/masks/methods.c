/* Where several bins do equally well, the first is chosen, as in scikit-image. */
#include "ops/masks/methods.h"

#include <math.h>
#include <stdbool.h>

#define LAST (PXL_THRESHOLD_BINS - 1)
/* Li's iteration moves one way, by more than half a bin each time. */
#define MOST_ROUNDS (2 * PXL_THRESHOLD_BINS)

/* The samples on one side of a threshold. */
typedef struct side {
    double count;
    double sum;     /* of their bins */
    double squares; /* of the bins' counts */
} side;

typedef struct splits {
    const uint64_t *counts;
    side below[PXL_THRESHOLD_BINS]; /* up to and including each bin */
    side above[PXL_THRESHOLD_BINS];
} splits;

static side with_bin(side others, unsigned bin, uint64_t count)
{
    const double size = (double)count;
    return (side){others.count + size, others.sum + size * bin, others.squares + size * size};
}

static double mean_of(side samples)
{
    return samples.sum / samples.count;
}

static double best_split(const splits *all, double (*score)(side below, side above))
{
    unsigned best = 0;
    for (unsigned bin = 1; bin < LAST; bin++)
        if (score(all->below[bin], all->above[bin]) > score(all->below[best], all->above[best]))
            best = bin;
    return best;
}

static double variance_between(side below, side above)
{
    const double gap = above.sum * below.count - below.sum * above.count;
    return gap * gap / (below.count * above.count);
}

static double correlation(side below, side above)
{
    return below.count * below.count / below.squares * (above.count * above.count / above.squares);
}

static double otsu(const splits *all)
{
    return best_split(all, variance_between);
}

static double yen(const splits *all)
{
    return best_split(all, correlation);
}

/* The bin that lies farthest below the line from the peak to the end of the longer tail. */
static double triangle(const splits *all)
{
    unsigned peak = 0;
    for (unsigned bin = 1; bin <= LAST; bin++)
        peak = all->counts[bin] > all->counts[peak] ? bin : peak;
    const bool is_on_right = peak < LAST - peak;
    const unsigned width = is_on_right ? LAST - peak : peak;
    unsigned best = 0;
    double deepest = -INFINITY;
    for (unsigned along = 0; along < width; along++) {
        const unsigned bin = is_on_right ? LAST - along : along;
        const double depth = (double)all->counts[peak] * along - (double)all->counts[bin] * width;
        best = depth > deepest ? bin : best;
        deepest = fmax(depth, deepest);
    }
    return best;
}

static double mean(const splits *all)
{
    return mean_of(all->below[LAST]);
}

static double li(const splits *all)
{
    double threshold = mean(all);
    for (unsigned round = 0; round < MOST_ROUNDS; round++) {
        const unsigned bin = (unsigned)fmin(threshold, LAST - 1);
        const double below = mean_of(all->below[bin]);
        const double above = mean_of(all->above[bin]);
        const double before = threshold;
        if (below > 0)
            threshold = (above - below) / (log(above) - log(below));
        if (fabs(threshold - before) <= 0.5)
            break;
    }
    return threshold;
}

/* The first bin that is midway between the means on either side of it. */
static double isodata(const splits *all)
{
    unsigned bin = 0;
    while (bin < LAST - 1 && (mean_of(all->below[bin]) + mean_of(all->above[bin])) / 2 >= bin + 1)
        bin++;
    return bin;
}

double pxl_choose_threshold(pxl_method method, const uint64_t counts[PXL_THRESHOLD_BINS])
{
    static double (*const methods[])(const splits *) = {
        [PXL_OTSU] = otsu, [PXL_YEN] = yen,         [PXL_TRIANGLE] = triangle,
        [PXL_LI] = li,     [PXL_ISODATA] = isodata, [PXL_MEAN] = mean,
    };
    splits all = {.counts = counts, .below = {with_bin((side){0}, 0, counts[0])}};
    for (unsigned bin = 1; bin <= LAST; bin++)
        all.below[bin] = with_bin(all.below[bin - 1], bin, counts[bin]);
    for (unsigned bin = LAST; bin > 0; bin--)
        all.above[bin - 1] = with_bin(all.above[bin], bin, counts[bin]);
    return methods[method](&all);
}
