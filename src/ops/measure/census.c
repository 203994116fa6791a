/* Each part's records are downloaded behind those so far, and merged into them. */
#include "ops/measure/census.h"

#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#define PAGE_BYTES 4096

typedef struct taker {
    pxl_survey *survey;
    pxl_census *census;
    pxl_census_offer *offer;
    /* A hash table of each key's latest record, counting from 1. A lone part needs none. */
    size_t *places;
    unsigned place_bits;
    size_t placed;
    bool is_unsorted;
} taker;

static const char *kernel_for(unsigned gathers)
{
    static const char *const names[] = {
        [GATHER_AREA] = "tally_areas",   [GATHER_PEAK] = "tally_peaks",
        [TALLY_SHAPES] = "tally_shapes", [TALLY_NARROW] = "tally_narrow",
        [TALLY_WIDE] = "tally_wide",     [TALLY_FLOATS] = "tally_floats"};
    return names[gathers];
}

size_t pxl_record_bytes(unsigned gathers)
{
    if (gathers & GATHER_SUMS)
        return gathers & GATHER_WIDE ? sizeof(label_record)
                                     : offsetof(label_record, sums[SUM_SQUARES_HIGH]);
    return gathers & GATHER_SHAPE ? offsetof(label_record, inverted_least)
                                  : offsetof(label_record, inverted_low);
}

static label_record *record_at(const pxl_census *census, size_t index)
{
    return (label_record *)(census->records + index * census->record_bytes);
}

void pxl_share_rows(const pxl_census *census, size_t rows, void (*run)(void *context, size_t share),
                    void *context)
{
    pxl_task task = {run, context, .count = pxl_divide_up(rows, PXL_ROWS_PER_SHARE)};
    if (task.count > 1 && census->threads) {
        pxl_pool_run(census->threads, &task);
        return;
    }
    for (size_t share = 0; share < task.count; share++)
        run(context, share);
}

bool pxl_merge_records(label_record *into, const label_record *more, unsigned gathers)
{
    const uint64_t amount = gathers & GATHER_PEAK ? pxl_max(into->amount, more->amount)
                                                  : (uint64_t)into->amount + more->amount;
    if (amount > UINT32_MAX)
        return false;
    into->amount = amount;
    for (unsigned axis = 0; axis < 3 && gathers & GATHER_SHAPE; axis++) {
        into->inverted_low[axis] = pxl_max(into->inverted_low[axis], more->inverted_low[axis]);
        into->high[axis] = pxl_max(into->high[axis], more->high[axis]);
        into->coordinate_sums[axis] += more->coordinate_sums[axis];
    }
    if (gathers & GATHER_SUMS) {
        into->inverted_least = pxl_max(into->inverted_least, more->inverted_least);
        into->most = pxl_max(into->most, more->most);
    }
    for (unsigned i = 0; i < pxl_sum_count(gathers); i++)
        into->sums[i] += more->sums[i];
    return true;
}

static size_t *place_of(const taker *self, uint32_t key)
{
    size_t at = key * UINT64_C(0x9e3779b97f4a7c15) >> (64 - self->place_bits);
    while (self->places[at] && record_at(self->census, self->places[at] - 1)->id != key)
        at = (at + 1) & (((size_t)1 << self->place_bits) - 1);
    return &self->places[at];
}

static pxl_status prepare_places(taker *self, size_t more)
{
    const size_t count = self->census->record_count;
    if (!self->places || 2 * (count + more) > (size_t)1 << self->place_bits) {
        while (2 * (count + more) > (size_t)1 << self->place_bits)
            self->place_bits++;
        free(self->places);
        self->places = calloc((size_t)1 << self->place_bits, sizeof *self->places);
        self->placed = 0;
        if (!self->places)
            return PXL_OUT_OF_MEMORY("the labels' measurements");
    }
    for (; self->placed < count; self->placed++)
        *place_of(self, record_at(self->census, self->placed)->id) = self->placed + 1;
    return PXL_OK;
}

/* The first touch of new pages is slow, and threads can share it. */
static void touch_records(void *context, size_t share)
{
    const pxl_census *census = context;
    const size_t share_bytes = PXL_ROWS_PER_SHARE * census->record_bytes;
    for (size_t at = share * share_bytes; at < pxl_min((share + 1) * share_bytes, census->capacity);
         at += PAGE_BYTES)
        census->records[at] = 0;
}

static pxl_status make_room(pxl_census *census, size_t more)
{
    const size_t used = census->record_count * census->record_bytes;
    /* The last record, too, is read through a pointer to a whole one. */
    const size_t needed = used + more * census->record_bytes + sizeof(label_record);
    if (needed <= census->capacity)
        return PXL_OK;
    bool is_new;
    uint8_t *records = pxl_shelf_take(census->shelf, PXL_FOR_RECORDS, used + needed, &is_new);
    if (!records)
        return PXL_OUT_OF_MEMORY("the labels' measurements");
    if (used)
        memcpy(records, census->records, used);
    pxl_shelf_put(NULL, PXL_FOR_RECORDS, census->records);
    census->records = records;
    census->capacity = used + needed;
    if (!used && is_new)
        pxl_share_rows(census, more, touch_records, census);
    return PXL_OK;
}

typedef struct order_check {
    const pxl_census *census;
    size_t rows;
    atomic_bool is_broken;
} order_check;

static void check_share(void *context, size_t share)
{
    order_check *self = context;
    const size_t first = share * PXL_ROWS_PER_SHARE;
    uint32_t before = first > 0 ? record_at(self->census, first - 1)->id : 0;
    for (size_t i = first; i < pxl_min(first + PXL_ROWS_PER_SHARE, self->rows); i++) {
        if (record_at(self->census, i)->id <= before) {
            atomic_store(&self->is_broken, true);
            return;
        }
        before = record_at(self->census, i)->id;
    }
}

/* Whether the first records all have a label, in ascending order, as after the step `label`. */
static bool are_in_order(const pxl_census *census, size_t rows)
{
    order_check check = {census, rows, false};
    pxl_share_rows(census, rows, check_share, &check);
    return !atomic_load(&check.is_broken);
}

static pxl_status take_records(taker *self, pxl_buffer records, size_t rows)
{
    pxl_census *census = self->census;
    const size_t first = census->record_count;
    const uint32_t key_flip = pxl_key_flip(self->survey->stage->inputs[0]->shape.type);
    PXL_TRY(make_room(census, rows));
    if (first > 0)
        PXL_TRY(prepare_places(self, rows));
    PXL_TRY(pxl_survey_download(self->survey, record_at(census, first), records, records.size));
    if (first == 0 && !key_flip && are_in_order(census, rows)) {
        census->label_count = census->record_count = rows;
        return PXL_OK;
    }
    for (size_t i = first; i < first + rows; i++) {
        label_record *record = record_at(census, i);
        if (!record->id)
            continue;
        record->id ^= key_flip;
        const size_t known = first > 0 ? *place_of(self, record->id) : 0;
        if (known && pxl_merge_records(record_at(census, known - 1), record, census->gathers))
            continue;
        census->label_count += !known;
        self->is_unsorted |= census->record_count > 0 &&
                             record->id < record_at(census, census->record_count - 1)->id;
        if (i > census->record_count)
            memcpy(record_at(census, census->record_count), record, census->record_bytes);
        census->record_count++;
    }
    return PXL_OK;
}

static bool is_whole_and_in_order(const taker *self, const pxl_part *part)
{
    const pxl_shape *shape = &self->survey->stage->inputs[0]->shape;
    const uint32_t first = part->params.first_id;
    const uint32_t signs_differ = (first ^ (first + part->rows - 1)) & pxl_key_flip(shape->type);
    return pxl_box_pixels(part->box) == pxl_box_pixels(pxl_whole_box(shape)) &&
           !part->params.slot_count && !signs_differ;
}

static pxl_status tally_part(void *user, pxl_part *part)
{
    taker *self = user;
    if (part->rows == 0)
        return PXL_OK;
    const unsigned gathers = self->census->gathers;
    const pxl_buffer records = pxl_buffer_slice(part->launch.buffers[BUFFER_RECORDS], 0,
                                                part->rows * self->census->record_bytes);
    const bool by_rows = self->survey->graph->prefers_rows;
    tile_sweep *sweep = &part->params.sweep;
    part->params.lines_are_rows = by_rows;
    sweep->blocks_across =
        pxl_divide_up(pxl_box_side(part->box, 0), by_rows ? BLOCK_STEPS : BLOCK_LINES);
    sweep->blocks_down =
        pxl_divide_up(pxl_box_side(part->box, 1), by_rows ? BLOCK_LINES : BLOCK_STEPS);
    part->groups = (uint64_t)sweep->blocks_across * sweep->blocks_down * pxl_box_side(part->box, 2);
    part->launch.group_bytes = sizeof(uint32_t) * BLOCK_SLOTS * BLOCK_FIELDS(gathers);
    PXL_TRY(pxl_queue_clear(part->work->queue, records));
    PXL_TRY(pxl_part_launch(part, kernel_for(gathers)));
    pxl_census_offer *offer = self->offer;
    if (offer && is_whole_and_in_order(self, part))
        PXL_TRY(offer->take(offer->user, self->survey->queue, records, &offer->is_taken));
    return offer && offer->is_taken ? PXL_OK : take_records(self, records, part->rows);
}

static int compare_keys(const void *a, const void *b)
{
    const uint32_t first = *(const uint32_t *)a;
    const uint32_t second = *(const uint32_t *)b;
    return (first > second) - (first < second);
}

static pxl_status gather(pxl_survey *survey, unsigned gathers, const pxl_answers *peaks,
                         pxl_census_offer *offer, pxl_census *census)
{
    *census =
        (pxl_census){gathers, .record_bytes = pxl_record_bytes(gathers),
                     .shelf = pxl_survey_shelf(survey), .threads = pxl_survey_threads(survey)};
    taker self = {.survey = survey, .census = census, .offer = offer};
    const pxl_part_walk walk = {gathers & (GATHER_SUMS | GATHER_PEAK) ? survey->inputs[1] : NULL,
                                peaks, census->record_bytes, tally_part, &self};
    const pxl_status status = pxl_walk_parts(survey, &walk);
    free(self.places);
    if (status == PXL_OK && self.is_unsorted)
        qsort(census->records, census->record_count, census->record_bytes, compare_keys);
    return status;
}

pxl_status pxl_find_peaks(pxl_survey *survey, pxl_answers *peaks)
{
    pxl_census census;
    *peaks = (pxl_answers){0};
    pxl_status status = gather(survey, GATHER_PEAK, NULL, NULL, &census);
    if (status == PXL_OK)
        status = pxl_answers_create(census.record_count, peaks);
    for (size_t i = 0; status == PXL_OK && i < peaks->count; i++) {
        peaks->keys[i] = record_at(&census, i)->id;
        peaks->words[i] = record_at(&census, i)->amount;
    }
    pxl_census_clear(&census);
    return status;
}

pxl_status pxl_take_float_census(pxl_survey *survey, const pxl_answers *peaks, pxl_census *census)
{
    return gather(survey, TALLY_FLOATS, peaks, NULL, census);
}

pxl_status pxl_take_census(pxl_survey *survey, unsigned gathers, pxl_census_offer *offer,
                           pxl_census *census)
{
    if (gathers & GATHER_SUMS)
        gathers = pxl_tally_for(survey->stage->inputs[1]->shape.type);
    if (gathers != TALLY_FLOATS)
        return gather(survey, gathers, NULL, offer, census);
    pxl_answers peaks;
    *census = (pxl_census){0};
    pxl_status status = pxl_find_peaks(survey, &peaks);
    if (status == PXL_OK)
        status = gather(survey, gathers, &peaks, offer, census);
    pxl_answers_clear(&peaks);
    return status;
}

void pxl_census_clear(pxl_census *census)
{
    pxl_shelf_put(census->shelf, PXL_FOR_RECORDS, census->records);
    *census = (pxl_census){0};
}
