/* Sums are a heading and a census's records in one piece of memory, which is also what is sent. */
#include "ops/measure/sums.h"

#include "ops/measure/columns.h"
#include "ops/measure/measure.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define MARK "pixlane sums " PXL_VERSION_TEXT
#define HIGHEST_EXPONENT 255

/* What all parts of one image agree on. It has no padding. */
typedef struct whole_image {
    char mark[48];
    int64_t size[3];
    double pixel_size[3];
    char unit[32];
    uint32_t label_type;
    uint32_t intensity_type;
} whole_image;

struct pxl_sums {
    whole_image whole;
    uint64_t pixels; /* of the parts so far */
    uint64_t record_count;
    uint64_t records[];
};

typedef struct float_record {
    label_record record;
    uint64_t peak; /* the exponent that gave its sums their unit */
} float_record;

static unsigned gathers_of(const whole_image *whole)
{
    const pxl_sample_type type = (pxl_sample_type)whole->intensity_type;
    return type ? pxl_tally_for(type) : TALLY_SHAPES;
}

static bool has_floats(const whole_image *whole)
{
    return whole->intensity_type == PXL_SAMPLE_F32;
}

static size_t record_bytes_of(const whole_image *whole)
{
    return has_floats(whole) ? sizeof(float_record) : pxl_record_bytes(gathers_of(whole));
}

static label_record *record_of(const pxl_sums *sums, size_t index)
{
    return (label_record *)((uint8_t *)sums->records + index * record_bytes_of(&sums->whole));
}

static uint64_t peak_of(const label_record *record)
{
    return ((const float_record *)record)->peak;
}

static pxl_shape shape_of(const whole_image *whole, uint32_t type)
{
    pxl_shape shape = {.type = (pxl_sample_type)type, .channels = 1};
    memcpy(shape.size, whole->size, sizeof shape.size);
    memcpy(shape.pixel_size, whole->pixel_size, sizeof shape.pixel_size);
    memcpy(shape.unit, whole->unit, sizeof shape.unit - 1);
    return shape;
}

static uint64_t pixels_of(const whole_image *whole)
{
    return pxl_multiply(pxl_multiply(whole->size[0], whole->size[1]), whole->size[2]);
}

/* The last record, too, is read through a pointer to a whole one. */
static pxl_status create(const whole_image *whole, uint64_t pixels, size_t room, pxl_sums **sums)
{
    *sums = calloc(1, sizeof **sums + room * record_bytes_of(whole) + sizeof(float_record));
    if (!*sums)
        return PXL_OUT_OF_MEMORY("the labels' measurements");
    (*sums)->whole = *whole;
    (*sums)->pixels = pixels;
    return PXL_OK;
}

void pxl_sums_destroy(pxl_sums **sums)
{
    if (!sums)
        return;
    free(*sums);
    *sums = NULL;
}

typedef struct summing {
    const pxl_sums_part *part;
    pxl_sums **sums;
} summing;

/* That of the float with this magnitude, by hand, since denormals may be being flushed. */
static uint32_t exponent_of(double peak)
{
    const int exponent = !isfinite(peak) ? HIGHEST_EXPONENT : peak == 0 ? 1 : ilogb(peak) + 127;
    return exponent < 1 ? 1 : (uint32_t)pxl_min(exponent, HIGHEST_EXPONENT);
}

static pxl_status raise_peaks(const pxl_sums_part *part, pxl_answers *peaks)
{
    if (part->peak_count != peaks->count)
        return PXL_FAIL(PXL_ERROR_ARGUMENT,
                        "f32 intensities need a peak for each of the part's %zu labels, and there "
                        "are %zu",
                        peaks->count, part->peak_count);
    for (size_t i = 0; i < peaks->count; i++) {
        if (exponent_of(part->peaks[i]) < peaks->words[i])
            return PXL_FAIL(PXL_ERROR_ARGUMENT,
                            "peak %zu is %g, and its label has a greater magnitude in this part", i,
                            part->peaks[i]);
        peaks->words[i] = exponent_of(part->peaks[i]);
    }
    return PXL_OK;
}

static pxl_status keep_census(const pxl_stage *stage, const pxl_census *census,
                              const pxl_answers *peaks)
{
    const summing *self = stage->settings;
    const uint64_t *origin = self->part->origin;
    const pxl_shape *shape = &stage->inputs[0]->shape;
    whole_image whole = {MARK, .label_type = shape->type,
                         .intensity_type = stage->inputs[1] ? stage->inputs[1]->shape.type : 0};
    memcpy(whole.size, self->part->whole_size, sizeof whole.size);
    memcpy(whole.pixel_size, shape->pixel_size, sizeof whole.pixel_size);
    snprintf(whole.unit, sizeof whole.unit, "%s", shape->unit);
    PXL_TRY(create(&whole, pxl_box_pixels(pxl_whole_box(shape)), census->record_count, self->sums));
    (*self->sums)->record_count = census->record_count;
    for (size_t i = 0, row = 0; i < census->record_count; i++) {
        label_record *record = record_of(*self->sums, i);
        memcpy(record, census->records + i * census->record_bytes, census->record_bytes);
        for (unsigned axis = 0; axis < 3; axis++) {
            record->inverted_low[axis] -= (uint32_t)origin[axis];
            record->high[axis] += (uint32_t)origin[axis];
            record->coordinate_sums[axis] += origin[axis] * record->amount;
        }
        if (!peaks->words)
            continue;
        row += peaks->keys[row] != record->id;
        ((float_record *)record)->peak = peaks->words[row];
    }
    return PXL_OK;
}

static pxl_status take_census(pxl_survey *survey, pxl_answers *peaks, pxl_census *census)
{
    const summing *self = survey->settings;
    const pxl_stage *intensity = survey->stage->inputs[1];
    if (!intensity || intensity->shape.type != PXL_SAMPLE_F32)
        return pxl_take_census(survey, intensity ? TALLY_NARROW : TALLY_SHAPES, NULL, census);
    PXL_TRY(pxl_find_peaks(survey, peaks));
    PXL_TRY(raise_peaks(self->part, peaks));
    return pxl_take_float_census(survey, peaks, census);
}

static pxl_status survey_sums(pxl_survey *survey)
{
    pxl_census census = {0};
    pxl_answers peaks = {0};
    /* A run that falls short of memory starts again. */
    pxl_sums_destroy(((const summing *)survey->settings)->sums);
    pxl_status status = take_census(survey, &peaks, &census);
    if (status == PXL_OK)
        status = keep_census(survey->stage, &census, &peaks);
    pxl_answers_clear(&peaks);
    pxl_census_clear(&census);
    return status;
}

pxl_status pxl_add_summing(pxl_graph *graph, const pxl_stage *labels, const pxl_stage *intensity,
                           const pxl_sums_part *part, pxl_sums **sums, const pxl_stage **result)
{
    static const pxl_stage_type type = {.survey = survey_sums, .gives_table = true};
    summing settings = {part, sums};
    const pxl_stage stage = {&type, .inputs = {labels, intensity}, .settings = &settings,
                             .settings_size = sizeof settings};
    return pxl_add_stage(graph, &stage, result);
}

pxl_status pxl_sums_bytes(const pxl_sums *sums, pxl_bytes *bytes)
{
    PXL_REQUIRE(sums);
    PXL_REQUIRE(bytes);
    bytes->data = (const uint8_t *)sums;
    bytes->size = sizeof *sums + sums->record_count * record_bytes_of(&sums->whole);
    return PXL_OK;
}

static bool is_sound_heading(const pxl_sums *heading, size_t size)
{
    const whole_image *whole = &heading->whole;
    for (unsigned axis = 0; axis < 3; axis++)
        if (whole->size[axis] < 1 || whole->size[axis] > PXL_PIPELINE_MAX_SIDE)
            return false;
    return whole->label_type >= PXL_SAMPLE_U8 && whole->label_type < PXL_SAMPLE_F32 &&
           whole->intensity_type <= PXL_SAMPLE_F32 && pixels_of(whole) <= PXL_MOST_IMAGE_PIXELS &&
           heading->pixels <= pixels_of(whole) &&
           pxl_multiply(heading->record_count, record_bytes_of(whole)) == size - sizeof *heading;
}

/* Within these bounds, nothing overflows on the way to the table. */
static bool is_sound_record(const whole_image *whole, const label_record *record)
{
    bool is_sound = record->amount > 0;
    for (unsigned axis = 0; axis < 3; axis++)
        is_sound &= ~record->inverted_low[axis] <= record->high[axis] &&
                    record->high[axis] < whole->size[axis] &&
                    record->coordinate_sums[axis] <= (uint64_t)record->high[axis] * record->amount;
    const unsigned gathers = gathers_of(whole);
    const uint64_t most_sum = (uint64_t)record->amount * UINT32_MAX;
    for (unsigned i = 0; i < pxl_sum_count(gathers); i++)
        is_sound &= record->sums[i] <= most_sum;
    return is_sound;
}

static bool has_sound_records(const pxl_sums *sums)
{
    uint64_t area = 0;
    for (size_t i = 0; i < sums->record_count; i++) {
        const label_record *record = record_of(sums, i);
        area = pxl_add(area, record->amount);
        if (!is_sound_record(&sums->whole, record) ||
            (i > 0 && record->id < record_of(sums, i - 1)->id))
            return false;
    }
    return area <= sums->pixels;
}

#define DAMAGED()                \
    PXL_FAIL(PXL_ERROR_ARGUMENT, \
             "the sums are damaged or cut short; send all that pxl_sums_bytes() gives")

/* Destroy the sums even after a failure. */
static pxl_status read_sums(const void *bytes, size_t size, pxl_sums **sums)
{
    pxl_sums heading;
    if (size < sizeof heading)
        return DAMAGED();
    memcpy(&heading, bytes, sizeof heading);
    if (memcmp(heading.whole.mark, MARK, sizeof MARK) != 0)
        return PXL_FAIL(PXL_ERROR_ARGUMENT, "these are not sums from pixlane " PXL_VERSION_TEXT
                                            "; install the same version on every machine");
    if (!is_sound_heading(&heading, size))
        return DAMAGED();
    PXL_TRY(create(&heading.whole, 0, heading.record_count, sums));
    memcpy(*sums, bytes, size);
    return has_sound_records(*sums) ? PXL_OK : DAMAGED();
}

static pxl_status wrong_peak(const whole_image *whole, uint32_t key)
{
    return PXL_FAIL(PXL_ERROR_ARGUMENT,
                    "the peak of label %" PRId64 " was not its greatest magnitude in the whole "
                    "image; give every part that one",
                    (int64_t)key - pxl_key_flip((pxl_sample_type)whole->label_type));
}

static pxl_status append(pxl_sums *sums, const label_record *record)
{
    label_record *last = sums->record_count ? record_of(sums, sums->record_count - 1) : NULL;
    const bool is_known = last && last->id == record->id;
    if (is_known && has_floats(&sums->whole) && peak_of(last) != peak_of(record))
        return wrong_peak(&sums->whole, record->id);
    if (!is_known || !pxl_merge_records(last, record, gathers_of(&sums->whole)))
        memcpy(record_of(sums, sums->record_count++), record, record_bytes_of(&sums->whole));
    return PXL_OK;
}

/* Destroy `both` even after a failure. */
static pxl_status join(const pxl_sums *a, const pxl_sums *b, pxl_sums **both)
{
    /* NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): the pixel sizes are copies */
    if (memcmp(&a->whole, &b->whole, sizeof a->whole) != 0)
        return PXL_FAIL(PXL_ERROR_ARGUMENT, "these sums are of another image: its size, pixel size "
                                            "or sample types differ from those so far");
    if (a->pixels + b->pixels > pixels_of(&a->whole))
        return PXL_FAIL(PXL_ERROR_ARGUMENT,
                        "the parts have more pixels than the whole image; add each just once");
    PXL_TRY(create(&a->whole, a->pixels + b->pixels, a->record_count + b->record_count, both));
    for (size_t i = 0, k = 0; i < a->record_count || k < b->record_count;) {
        const bool is_from_a = k == b->record_count ||
                               (i < a->record_count && record_of(a, i)->id <= record_of(b, k)->id);
        PXL_TRY(append(*both, is_from_a ? record_of(a, i++) : record_of(b, k++)));
    }
    return PXL_OK;
}

pxl_status pxl_sums_add(pxl_sums **sums, pxl_bytes bytes)
{
    PXL_REQUIRE(sums);
    PXL_REQUIRE(bytes.data);
    pxl_sums *more = NULL;
    pxl_sums *both = NULL;
    pxl_status status = read_sums(bytes.data, bytes.size, &more);
    if (status == PXL_OK && *sums)
        status = join(*sums, more, &both);
    if (status == PXL_OK) {
        pxl_sums **kept = both ? &both : &more;
        free(*sums);
        *sums = *kept;
        *kept = NULL;
    }
    free(more);
    free(both);
    return status;
}

/* The table takes each label's unit from its extremes. */
static pxl_status check_peaks(const pxl_sums *sums)
{
    for (size_t i = 0; i < sums->record_count;) {
        const label_record *first = record_of(sums, i);
        uint32_t peak = 0;
        for (; i < sums->record_count && record_of(sums, i)->id == first->id; i++)
            peak = pxl_max(peak, pxl_peak_between(~record_of(sums, i)->inverted_least,
                                                  record_of(sums, i)->most));
        if (peak != peak_of(first))
            return wrong_peak(&sums->whole, first->id);
    }
    return PXL_OK;
}

pxl_status pxl_sums_tabulate(const pxl_sums *sums, pxl_table **table)
{
    PXL_REQUIRE(table);
    *table = NULL;
    PXL_REQUIRE(sums);
    const whole_image *whole = &sums->whole;
    if (sums->pixels != pixels_of(whole))
        return PXL_FAIL(PXL_ERROR_ARGUMENT,
                        "the parts so far have %" PRIu64 " of the image's %" PRIu64
                        " pixels; add the others first",
                        sums->pixels, pixels_of(whole));
    if (has_floats(whole))
        PXL_TRY(check_peaks(sums));
    pxl_census census = {gathers_of(whole), (uint8_t *)sums->records,
                         .record_bytes = record_bytes_of(whole),
                         .record_count = sums->record_count};
    for (size_t i = 0; i < sums->record_count; i++)
        census.label_count += i == 0 || record_of(sums, i)->id != record_of(sums, i - 1)->id;
    const pxl_stage labels = {.shape = shape_of(whole, whole->label_type)};
    const pxl_stage intensity = {.shape = shape_of(whole, whole->intensity_type)};
    const pxl_stage stage = {.inputs = {&labels, whole->intensity_type ? &intensity : NULL}};
    const pxl_status status = pxl_tabulate_census(&stage, &census, table);
    if (status != PXL_OK)
        pxl_table_destroy(table);
    return status;
}
