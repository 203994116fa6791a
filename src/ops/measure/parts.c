#include "ops/measure/parts.h"

#include "base/zeros.h"

#define SCRATCH_BYTES_PER_PIXEL 4
/* Enough for the smallest part, of TILE_STEP pixels, to have a label in each. */
#define LEAST_SCRATCH_BYTES 4096
#define MOST_SCRATCH_BYTES (256 << 20)
#define MOST_PIXELS (UINT64_C(1) << 31)
#define SLOTS_PER_ROW 2
/* Ids are their own rows while that wastes no more than these, and a row for each head. */
#define SPARE_ROWS 1024

typedef struct walker {
    pxl_survey *survey;
    const pxl_part_walk *walk;
    uint32_t key_flip;
} walker;

pxl_status pxl_answers_create(size_t count, pxl_answers *answers)
{
    *answers = (pxl_answers){pxl_allocate_zeros(count * sizeof(uint32_t)),
                             pxl_allocate_zeros(count * sizeof(uint32_t)), count};
    return answers->keys && answers->words ? PXL_OK : PXL_OUT_OF_MEMORY("a list of the labels");
}

void pxl_answers_clear(pxl_answers *answers)
{
    pxl_free_zeros(answers->keys, answers->count * sizeof(uint32_t));
    pxl_free_zeros(answers->words, answers->count * sizeof(uint32_t));
    *answers = (pxl_answers){0};
}

/* The first entry whose key is not lower. */
static size_t find_answer(const pxl_answers *answers, uint32_t key, size_t guess)
{
    if (guess > 0 && guess < answers->count && answers->keys[guess - 1] < key &&
        key <= answers->keys[guess])
        return guess;
    size_t low = 0;
    for (size_t high = answers->count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (answers->keys[middle] < key)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static pxl_status upload_answers(const walker *self, const pxl_part *part)
{
    const pxl_answers *answers = self->walk->answers;
    if (!answers || part->rows == 0)
        return PXL_OK;
    const size_t size = part->rows * sizeof(uint32_t);
    uint32_t *words = pxl_allocate_zeros(size);
    if (!words)
        return PXL_OUT_OF_MEMORY("a list of the labels");
    const bool is_hashed = part->params.slot_count;
    pxl_status status = PXL_OK;
    if (is_hashed)
        status = pxl_survey_download(self->survey, words, part->launch.buffers[BUFFER_IDS], size);
    size_t next = 0;
    for (uint32_t row = 0; row < part->rows; row++) {
        const uint32_t key =
            (is_hashed ? words[row] : part->params.first_id + row) ^ self->key_flip;
        next = find_answer(answers, key, next);
        words[row] =
            next < answers->count && answers->keys[next] == key ? answers->words[next++] : 0;
    }
    if (status == PXL_OK)
        status = pxl_survey_upload(self->survey, part->launch.buffers[BUFFER_ANSWERS], words, size);
    pxl_free_zeros(words, size);
    return status;
}

static uint64_t scratch_bytes(const void *user, pxl_box box)
{
    (void)user;
    const uint64_t wanted = pxl_multiply(pxl_box_pixels(box), SCRATCH_BYTES_PER_PIXEL);
    return pxl_min(pxl_max(wanted, LEAST_SCRATCH_BYTES), MOST_SCRATCH_BYTES);
}

/* Shares the scratch out, and returns how many rows it holds. */
static uint32_t lay_out(const walker *self, pxl_part *part)
{
    const uint64_t row_bytes[] = {[BUFFER_SLOTS] = SLOTS_PER_ROW * sizeof(label_slot),
                                  [BUFFER_IDS] = sizeof(uint32_t),
                                  [BUFFER_ANSWERS] = sizeof(uint32_t),
                                  [BUFFER_RECORDS] = self->walk->record_bytes};
    uint64_t all_row_bytes = 0;
    for (unsigned i = BUFFER_SLOTS; i <= BUFFER_RECORDS; i++)
        all_row_bytes += row_bytes[i];
    const uint64_t padding = (uint64_t)(BUFFER_RECORDS - BUFFER_BOUNDS) * PXL_BUFFER_ALIGNMENT;
    const uint64_t rows = (scratch_bytes(self, part->work->box) - padding) / all_row_bytes;
    uint64_t offset = 0;
    for (unsigned i = BUFFER_BOUNDS; i <= BUFFER_RECORDS; i++) {
        const uint64_t size = i == BUFFER_BOUNDS ? sizeof(label_bounds) : rows * row_bytes[i];
        if (size)
            part->launch.buffers[i] = pxl_buffer_slice(part->work->scratch, offset, size);
        offset += pxl_round_up(size, PXL_BUFFER_ALIGNMENT);
    }
    return (uint32_t)rows;
}

pxl_status pxl_part_launch(const pxl_part *part, const char *kernel)
{
    pxl_launch launch = part->launch;
    launch.params = &part->params;
    launch.params_size = sizeof part->params;
    return pxl_work_launch(part->work, &pxl_measure_module, kernel, part->groups, launch);
}

static pxl_status find_bounds(const walker *self, const pxl_part *part, const char *kernel,
                              label_bounds *bounds)
{
    const pxl_buffer buffer = part->launch.buffers[BUFFER_BOUNDS];
    PXL_TRY(pxl_queue_clear(part->work->queue, buffer));
    PXL_TRY(pxl_part_launch(part, kernel));
    return pxl_survey_download(self->survey, bounds, buffer, sizeof *bounds);
}

static bool use_ids_as_rows(pxl_part *part, uint32_t least, uint32_t most, uint64_t labels,
                            uint32_t capacity)
{
    if (most < least || most - least >= pxl_min(capacity, 2 * labels + SPARE_ROWS))
        return false;
    part->params.first_id = least;
    part->rows = most - least + 1;
    return true;
}

/* The answers may settle the rows without a look at the labels. */
static pxl_status give_rows(const walker *self, pxl_part *part, uint32_t capacity, bool *fits)
{
    const pxl_answers *known = self->walk->answers;
    *fits = pxl_box_pixels(part->box) <= MOST_PIXELS;
    if (!*fits || (known && known->count == 0))
        return PXL_OK;
    if (known &&
        use_ids_as_rows(part, known->keys[0] ^ self->key_flip,
                        known->keys[known->count - 1] ^ self->key_flip, known->count, capacity))
        return PXL_OK;
    label_bounds bounds;
    PXL_TRY(find_bounds(self, part, "bound_labels", &bounds));
    if (bounds.heads == 0 ||
        use_ids_as_rows(part, ~bounds.inverted_least, bounds.most, bounds.heads, capacity))
        return PXL_OK;
    *fits = bounds.heads <= capacity;
    if (!*fits)
        return PXL_OK;
    part->params.slot_count = SLOTS_PER_ROW * bounds.heads;
    PXL_TRY(pxl_queue_clear(part->work->queue,
                            pxl_buffer_slice(part->launch.buffers[BUFFER_SLOTS], 0,
                                             part->params.slot_count * sizeof(label_slot))));
    PXL_TRY(find_bounds(self, part, "hash_labels", &bounds));
    part->rows = bounds.rows;
    return PXL_OK;
}

static pxl_status visit_box(const walker *self, const pxl_work *work, pxl_box box);

/* NOLINTNEXTLINE(misc-no-recursion): a box can be halved only some fifty times */
static pxl_status visit_halves(const walker *self, const pxl_work *work, pxl_box box)
{
    const unsigned axis = pxl_box_side(box, 2) > 1 ? 2 : pxl_box_side(box, 1) > 1;
    pxl_box rest = box;
    box.to[axis] = rest.from[axis] =
        box.from[axis] + (int64_t)pxl_round_up(pxl_box_side(box, axis) / 2, axis ? 1 : TILE_STEP);
    PXL_TRY(visit_box(self, work, box));
    return visit_box(self, work, rest);
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static pxl_status visit_box(const walker *self, const pxl_work *work, pxl_box box)
{
    const pxl_store *other = self->walk->other;
    const pxl_view none = {0};
    const pxl_view view = !other                          ? none
                          : other == self->survey->output ? work->to[0]
                                                          : work->from[1][0];
    pxl_part part = {
        work, box,
        .params = {work->from[0][0].grid, view.grid, .record_bytes = self->walk->record_bytes},
        .launch = {.group_bytes = sizeof(label_bounds),
                   .buffers = {work->from[0][0].buffer, view.buffer}}};
    part.params.sweep = pxl_sweep_of(box, &part.groups);
    bool fits;
    PXL_TRY(give_rows(self, &part, lay_out(self, &part), &fits));
    if (!fits)
        return visit_halves(self, work, box);
    PXL_TRY(upload_answers(self, &part));
    return self->walk->visit(self->walk->user, &part);
}

static pxl_status visit_tile(const pxl_work *work)
{
    return visit_box(work->settings, work, work->box);
}

pxl_status pxl_walk_parts(pxl_survey *survey, const pxl_part_walk *walk)
{
    walker self = {survey, walk, pxl_key_flip(survey->stage->inputs[0]->shape.type)};
    const bool writes = walk->other && walk->other == survey->output;
    pxl_walk tiles = {.reads = {survey->inputs[0], writes ? NULL : walk->other},
                      .writes = writes ? walk->other : NULL,
                      .scratch_bytes = scratch_bytes,
                      .visit = visit_tile,
                      .user = &self};
    return pxl_survey_walk(survey, &tiles);
}

static pxl_status map_part(void *user, pxl_part *part)
{
    (void)user;
    return pxl_part_launch(part, "map_labels");
}

pxl_status pxl_map_labels(pxl_survey *survey, const pxl_answers *answers)
{
    const pxl_part_walk walk = {survey->output, answers, .visit = map_part};
    return pxl_walk_parts(survey, &walk);
}
