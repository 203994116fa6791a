#include "ops/values/tally.h"

#include "device/cpu/pool.h"
#include "ops/values/map.h"
#include "ops/values/wide.h"

#include <stdlib.h>
#include <string.h>

/* Enough groups to fill a GPU, and few enough that their additions to the tally cost little. */
#define TALLY_BLOCKS 1024

/* One walk over a channel, with whichever kernel has parameters here. */
typedef struct tallying {
    unsigned channel;
    pxl_buffer memory;
    tally_params *adding;
    count_params *counting;
} tallying;

static pxl_status visit(const pxl_work *work)
{
    const tallying *job = work->settings;
    const pxl_view *view = &work->from[0][job->channel];
    uint64_t groups;
    const block_sweep sweep = pxl_blocks_of(work, TALLY_BLOCKS, &groups);
    pxl_launch launch = {.buffers = {view->buffer, job->memory}};
    if (job->adding) {
        job->adding->sweep = sweep;
        job->adding->grid = view->grid;
        launch.params = job->adding;
        launch.params_size = sizeof *job->adding;
        launch.group_bytes = sizeof(tally_memory);
        return pxl_launch_values(work, "tally_samples", groups, launch);
    }
    count_params *params = job->counting;
    params->sweep = sweep;
    params->grid = view->grid;
    params->copies = params->bins <= MOST_GROUP_BINS;
    if (params->bins <= MOST_GROUP_BINS / 4 && pxl_device_pool(work->queue->device))
        params->copies = 4;
    launch.params = params;
    launch.params_size = sizeof *params;
    launch.group_bytes = sizeof(u32) * params->copies * params->bins;
    return pxl_launch_values(work, "count_samples", groups, launch);
}

static pxl_status start(pxl_survey *survey, unsigned channel, unsigned bins, tallying *job)
{
    *job = (tallying){.channel = channel};
    PXL_TRY(pxl_survey_memory(survey, 0, sizeof(tally) + bins * sizeof(u64), &job->memory));
    return pxl_queue_clear(survey->queue, job->memory);
}

static pxl_status walk(pxl_survey *survey, tallying job)
{
    pxl_walk over = {.reads = {survey->inputs[0]}, .visit = visit, .user = &job};
    return pxl_survey_walk(survey, &over);
}

static pxl_status add_up(pxl_survey *survey, tallying job, tally_params params)
{
    job.adding = &params;
    return walk(survey, job);
}

/* Counts, and brings back the tally and the bins in one piece. */
static pxl_status count(pxl_survey *survey, tallying job, count_params params, tally *total,
                        uint64_t *counts)
{
    job.counting = &params;
    PXL_TRY(walk(survey, job));
    uint8_t *both = malloc(job.memory.size);
    if (!both)
        return PXL_OUT_OF_MEMORY("a histogram");
    const pxl_status status = pxl_survey_download(survey, both, job.memory, job.memory.size);
    if (status == PXL_OK) {
        memcpy(total, both, sizeof *total);
        memcpy(counts, both + sizeof *total, params.bins * sizeof *counts);
    }
    free(both);
    return status;
}

static pxl_sample_type type_of(const pxl_survey *survey)
{
    return survey->stage->inputs[0]->shape.type;
}

static bool is_empty(const tally *total)
{
    return ~total->inverted_least > total->greatest;
}

static void read_extremes(const tally *total, pxl_sample_type type, double ends[2])
{
    ends[0] = is_empty(total) ? NAN : pxl_number_of_key(~total->inverted_least, type);
    ends[1] = is_empty(total) ? NAN : pxl_number_of_key(total->greatest, type);
}

static pxl_status tally_extremes(pxl_survey *survey, unsigned channel, tally *total)
{
    tallying job;
    PXL_TRY(start(survey, channel, 0, &job));
    PXL_TRY(add_up(survey, job, (tally_params){.finds_extremes = 1}));
    return pxl_survey_download(survey, total, job.memory, sizeof *total);
}

pxl_status pxl_find_extremes(pxl_survey *survey, unsigned channel, double ends[2])
{
    tally total;
    PXL_TRY(tally_extremes(survey, channel, &total));
    read_extremes(&total, type_of(survey), ends);
    return PXL_OK;
}

/* A field of the tally, times 2^shift. */
static pxl_wide field_of(const tally *total, enum tally_field field, unsigned shift)
{
    return pxl_wide_add(pxl_wide_of(total->sums[field][0], false, shift),
                        pxl_wide_of(total->sums[field][1], true, shift + 32));
}

static void read_moments(const tally *total, bool is_float, pxl_summary *summary)
{
    const unsigned shift = is_float ? 2 * SUM_FRACTION_BITS - SQUARES_FRACTION_BITS : 0;
    const pxl_wide sum =
        pxl_wide_add(field_of(total, TALLY_SUM_LOW, 0), field_of(total, TALLY_SUM_HIGH, 32));
    const pxl_wide squares = pxl_wide_add(field_of(total, TALLY_SQUARES_LOW, shift),
                                          field_of(total, TALLY_SQUARES_HIGH, shift + 32));
    /* In whole numbers, the textbook's formula loses nothing. */
    const pxl_wide spread =
        pxl_wide_add(pxl_wide_multiply(squares, pxl_wide_of(summary->count, false, 0)),
                     pxl_wide_negative(pxl_wide_multiply(sum, sum)));
    int unit = 0;
    if (is_float) {
        frexp(fmax(fabs(summary->least), fabs(summary->greatest)), &unit);
        unit -= 24 + SUM_FRACTION_BITS;
    }
    const double samples = (double)summary->count;
    summary->whole_sum = (int64_t)((uint64_t)sum.limbs[1] << 32 | sum.limbs[0]);
    summary->sum = ldexp(pxl_wide_to_double(sum), unit);
    summary->mean = summary->sum / samples;
    summary->variance = ldexp(pxl_wide_to_double(spread), 2 * unit) / samples / samples;
}

pxl_status pxl_summarize(pxl_survey *survey, unsigned channel, pxl_summary *summary)
{
    const bool is_float = type_of(survey) == PXL_SAMPLE_F32;
    tallying job;
    PXL_TRY(start(survey, channel, 0, &job));
    PXL_TRY(add_up(survey, job, (tally_params){.finds_extremes = 1, .adds_up = !is_float}));
    if (is_float)
        PXL_TRY(add_up(survey, job, (tally_params){.adds_up = 1}));
    tally total;
    PXL_TRY(pxl_survey_download(survey, &total, job.memory, sizeof total));
    double ends[2];
    read_extremes(&total, type_of(survey), ends);
    *summary = (pxl_summary){.least = ends[0], .greatest = ends[1], .mean = NAN, .variance = NAN};
    if (is_empty(&total))
        return PXL_OK;
    summary->count = pxl_box_pixels(pxl_whole_box(&survey->stage->inputs[0]->shape)) -
                     total.sums[TALLY_SKIPPED][0];
    read_moments(&total, is_float, summary);
    return PXL_OK;
}

/* For u8, one pass counts every value, and the ends and the bins follow from that. */
static pxl_status count_bytes(pxl_survey *survey, unsigned channel, double ends[2], unsigned bins,
                              uint64_t *counts)
{
    const count_params params = {.ends = {0, UINT8_MAX}, .bins = UINT8_MAX + 1, .is_by_key = 1};
    uint64_t of_values[UINT8_MAX + 1];
    tallying job;
    tally total;
    PXL_TRY(start(survey, channel, params.bins, &job));
    PXL_TRY(count(survey, job, params, &total, of_values));
    double own[2] = {UINT8_MAX, 0};
    for (unsigned value = 0; value <= UINT8_MAX; value++)
        if (of_values[value]) {
            own[0] = fmin(own[0], value);
            own[1] = value;
        }
    pxl_complete_ends(ends, own);
    const uint64_t low = (uint64_t)ends[0];
    const uint64_t span = (uint64_t)ends[1] - low;
    memset(counts, 0, bins * sizeof *counts);
    for (uint64_t value = low; value <= pxl_min(low + span, UINT8_MAX); value++)
        counts[((value - low) * (bins - 1) + span / 2) / pxl_max(span, 1)] += of_values[value];
    return PXL_OK;
}

pxl_status pxl_count_bins(pxl_survey *survey, unsigned channel, double ends[2], unsigned bins,
                          uint64_t *counts)
{
    if (type_of(survey) == PXL_SAMPLE_U8)
        return count_bytes(survey, channel, ends, bins, counts);
    const pxl_sample_type type = pxl_widest_like(type_of(survey));
    count_params params = {.bins = bins};
    for (unsigned i = 0; i < 2; i++) {
        params.is_tallied[i] = isnan(ends[i]) != 0;
        params.ends[i] = params.is_tallied[i] ? 0 : pxl_key_of_number(ends[i], type);
    }
    tallying job;
    PXL_TRY(start(survey, channel, bins, &job));
    if (params.is_tallied[0] || params.is_tallied[1])
        PXL_TRY(add_up(survey, job, (tally_params){.finds_extremes = 1}));
    tally total;
    PXL_TRY(count(survey, job, params, &total, counts));
    double own[2];
    read_extremes(&total, type, own);
    pxl_complete_ends(ends, own);
    return PXL_OK;
}

/* The search for one sample: the one with `rank` others before it, among these keys. */
typedef struct search {
    uint32_t low;
    uint32_t high;
    uint64_t rank;
} search;

typedef struct key_counts {
    search range;
    unsigned shift;
    uint64_t counts[MOST_GROUP_BINS];
} key_counts;

static pxl_status count_keys(pxl_survey *survey, unsigned channel, search range, key_counts *found)
{
    *found = (key_counts){.range = range};
    while ((range.high - range.low) >> found->shift >= MOST_GROUP_BINS)
        found->shift++;
    const count_params params = {
        .ends = {range.low, range.high},
        .bins = ((range.high - range.low) >> found->shift) + 1,
        .is_by_key = 1,
        .key_shift = found->shift,
    };
    tallying job;
    tally total;
    PXL_TRY(start(survey, channel, params.bins, &job));
    return count(survey, job, params, &total, found->counts);
}

/* Narrows to one bin every search that is among the keys that were counted. */
static void narrow(search *searches, unsigned search_count, const key_counts *found)
{
    for (search *each = searches; each < searches + search_count; each++) {
        if (each->low != found->range.low || each->high != found->range.high)
            continue;
        unsigned bin = 0;
        while (bin < (each->high - each->low) >> found->shift && each->rank >= found->counts[bin])
            each->rank -= found->counts[bin++];
        each->low += bin << found->shift;
        each->high = each->low + pxl_min(each->high - each->low, (1U << found->shift) - 1);
    }
}

/* Each histogram settles 12 more bits of the keys, for all the searches that agree so far. */
pxl_status pxl_find_percentiles(pxl_survey *survey, unsigned channel, const double *percents,
                                unsigned wanted, double *values)
{
    tally total;
    PXL_TRY(tally_extremes(survey, channel, &total));
    for (unsigned i = 0; i < wanted; i++)
        values[i] = NAN;
    if (is_empty(&total))
        return PXL_OK;
    const search whole = {~total.inverted_least, total.greatest, 0};
    key_counts found;
    PXL_TRY(count_keys(survey, channel, whole, &found));
    uint64_t samples = 0;
    for (unsigned bin = 0; bin < MOST_GROUP_BINS; bin++)
        samples += found.counts[bin];
    search searches[2 * PXL_MOST_PERCENTILES];
    double places[PXL_MOST_PERCENTILES];
    for (size_t i = 0; i < wanted; i++) {
        places[i] = (double)(samples - 1) * (percents[i] / 100);
        searches[2 * i] = (search){whole.low, whole.high, (uint64_t)floor(places[i])};
        searches[2 * i + 1] = (search){whole.low, whole.high, (uint64_t)ceil(places[i])};
    }
    narrow(searches, 2 * wanted, &found);
    for (unsigned i = 0; i < 2 * wanted; i++)
        while (searches[i].low < searches[i].high) {
            PXL_TRY(count_keys(survey, channel, searches[i], &found));
            narrow(searches, 2 * wanted, &found);
        }
    for (size_t i = 0; i < wanted; i++) {
        const double below = pxl_number_of_key(searches[2 * i].low, type_of(survey));
        const double above = pxl_number_of_key(searches[2 * i + 1].low, type_of(survey));
        values[i] = below + (above - below) * (places[i] - floor(places[i]));
    }
    return PXL_OK;
}
