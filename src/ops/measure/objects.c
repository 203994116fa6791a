/* Where ids have no gaps, as after the step `label`, a record's place is its row. Then threads turn
 * pieces of the device's records into rows as they arrive, and the host never holds them all. */
#include "ops/measure/objects.h"

#include "base/streaming.h"
#include "device/staging.h"

/* Fewer are not worth the threads. */
#define LEAST_ROWS_IN_PIECES 8192

static const label_record *record_in(const pxl_census *census, size_t index)
{
    return (const label_record *)(census->records + index * census->record_bytes);
}

static inline void start_object(pxl_object *object, const label_record *record, unsigned gathers)
{
    object->area = record->amount;
    for (unsigned axis = 0; axis < 3 && gathers & GATHER_SHAPE; axis++) {
        object->low[axis] = ~record->inverted_low[axis];
        object->high[axis] = record->high[axis];
        object->coordinate_sums[axis] = record->coordinate_sums[axis];
    }
    if (!(gathers & GATHER_SUMS))
        return;
    object->least = ~record->inverted_least;
    object->most = record->most;
    for (unsigned i = 0; i < SUM_COUNT; i++)
        object->sums[i] = i < pxl_sum_count(gathers) ? record->sums[i] : 0;
}

static void add_record(pxl_object *object, const label_record *record, unsigned gathers)
{
    object->area += record->amount;
    for (unsigned axis = 0; axis < 3 && gathers & GATHER_SHAPE; axis++) {
        object->low[axis] = pxl_min(object->low[axis], ~record->inverted_low[axis]);
        object->high[axis] = pxl_max(object->high[axis], record->high[axis]);
        object->coordinate_sums[axis] += record->coordinate_sums[axis];
    }
    if (!(gathers & GATHER_SUMS))
        return;
    object->least = pxl_min(object->least, ~record->inverted_least);
    object->most = pxl_max(object->most, record->most);
    for (unsigned i = 0; i < pxl_sum_count(gathers); i++)
        object->sums[i] += record->sums[i];
}

typedef struct tour {
    const pxl_census *census;
    const pxl_visitor *visitor;
    uint32_t key_flip; /* of records that still have ids */
    atomic_bool has_gaps;
} tour;

/* All labels of `some` have their rows in a stretch from `row`. */
static void visit_records(const tour *self, const pxl_census *some, size_t row)
{
    pxl_object objects[PXL_OBJECTS_PER_VISIT];
    for (size_t next = 0; next < some->record_count;) {
        size_t count = 0;
        for (; count < PXL_OBJECTS_PER_VISIT && next < some->record_count; count++) {
            const uint32_t id = record_in(some, next)->id;
            objects[count].key = id ^ self->key_flip;
            start_object(&objects[count], record_in(some, next++), some->gathers);
            for (; next < some->record_count && record_in(some, next)->id == id; next++)
                add_record(&objects[count], record_in(some, next), some->gathers);
        }
        self->visitor->visit(self->visitor->user, row, objects, count);
        row += count;
    }
    pxl_end_streaming();
}

static pxl_census stretch_of(const pxl_census *census, const uint8_t *records, size_t count)
{
    return (pxl_census){census->gathers, (uint8_t *)records, .record_bytes = census->record_bytes,
                        .record_count = count};
}

static void visit_share(void *context, size_t share)
{
    const tour *self = context;
    const size_t first = share * PXL_ROWS_PER_SHARE;
    const pxl_census some =
        stretch_of(self->census, (const uint8_t *)record_in(self->census, first),
                   pxl_min(self->census->record_count - first, PXL_ROWS_PER_SHARE));
    visit_records(self, &some, first);
}

pxl_status pxl_visit_census(const pxl_census *census, const pxl_visitor *visitor)
{
    tour self = {census, visitor, 0, false};
    PXL_TRY(visitor->begin(visitor->user, census->label_count));
    if (census->record_count == census->label_count)
        pxl_share_rows(census, census->label_count, visit_share, &self);
    else
        visit_records(&self, census, 0);
    return PXL_OK;
}

static void visit_piece(void *user, uint64_t first, const uint8_t *records, uint64_t count)
{
    tour *self = user;
    const pxl_census some = stretch_of(self->census, records, count);
    for (size_t i = 0; i < count && !atomic_load(&self->has_gaps); i++)
        if (!record_in(&some, i)->id)
            atomic_store(&self->has_gaps, true);
    if (!atomic_load(&self->has_gaps))
        visit_records(self, &some, first);
}

static pxl_status visit_from_device(void *user, pxl_queue *queue, pxl_buffer records, bool *is_done)
{
    tour *self = user;
    const size_t record_bytes = self->census->record_bytes;
    const size_t rows = records.size / record_bytes;
    if (rows < LEAST_ROWS_IN_PIECES)
        return PXL_OK;
    PXL_TRY(self->visitor->begin(self->visitor->user, rows));
    const pxl_reading reading = {records, record_bytes, PXL_OBJECTS_PER_VISIT, visit_piece, self};
    PXL_TRY(pxl_read_in_pieces(queue, &reading));
    *is_done = !atomic_load(&self->has_gaps);
    return PXL_OK;
}

static void warn_if_mask(const pxl_survey *survey, const pxl_census *census, const char *step,
                         bool *has_warned)
{
    const pxl_shape *shape = &survey->stage->inputs[0]->shape;
    /* ImageJ and PNG hold a mask as 0 and 255. */
    const bool is_like_one = shape->kind == PXL_KIND_INTENSITY && shape->type == PXL_SAMPLE_U8 &&
                             census->label_count == 1 && record_in(census, 0)->id == UINT8_MAX;
    if (*has_warned || (shape->kind != PXL_KIND_MASK && !is_like_one))
        return;
    *has_warned = true;
    pxl_device_log(survey->queue->device, PXL_LOG_WARNING,
                   "%s: the image is a mask, which counts as one object; to take each of its parts "
                   "as one, put 'label' first",
                   step);
}

pxl_status pxl_visit_objects(pxl_survey *survey, unsigned gathers, const pxl_visitor *visitor,
                             const char *step, bool *has_warned)
{
    pxl_census census;
    tour direct = {&census, visitor, pxl_key_flip(survey->stage->inputs[0]->shape.type), false};
    pxl_census_offer offer = {visit_from_device, &direct, false};
    pxl_status status = pxl_take_census(survey, gathers, &offer, &census);
    if (status == PXL_OK && !offer.is_taken)
        status = pxl_visit_census(&census, visitor);
    if (status == PXL_OK)
        warn_if_mask(survey, &census, step, has_warned);
    pxl_census_clear(&census);
    return status;
}
