#include "ops/labels/seams.h"

#include <stdlib.h>

#define BAND_PIXELS (1 << 19)

typedef struct joiner {
    pxl_survey *survey;
    const int64_t *size;
    bool is_box;
    int64_t band_rows;
    u32 *parents; /* never above the piece itself */
    u32 *band;
    u32 *earlier; /* with room for a row more at each end */
} joiner;

static u32 root_of(u32 *parents, u32 piece)
{
    while (parents[piece] != piece)
        piece = parents[piece] = parents[parents[piece]];
    return piece;
}

static void unite(u32 *parents, u32 a, u32 b)
{
    a = root_of(parents, a);
    b = root_of(parents, b);
    parents[pxl_max(a, b)] = pxl_min(a, b);
}

/* Pixels side by side are of one piece, so a contact is new only where one of its runs begins. */
static void join_rows(const joiner *self, const u32 *own, const u32 *other)
{
    const int64_t width = self->size[0];
    for (int64_t x = 0; x < width; x++) {
        if (!own[x])
            continue;
        if (other[x] && (x == 0 || !own[x - 1] || !other[x - 1]))
            unite(self->parents, own[x], other[x]);
        if (self->is_box && !other[x] && x > 0 && other[x - 1])
            unite(self->parents, own[x], other[x - 1]);
        if (self->is_box && !other[x] && x + 1 < width && other[x + 1])
            unite(self->parents, own[x], other[x + 1]);
    }
}

/* Clipped to the slice. */
static pxl_box rows_of(const joiner *self, int64_t from, int64_t to, int64_t z)
{
    return (pxl_box){{0, from < 0 ? 0 : from, z},
                     {self->size[0], to < self->size[1] ? to : self->size[1], z + 1}};
}

static pxl_status read_rows(const joiner *self, pxl_box rows, u32 *labels)
{
    return pxl_survey_read(self->survey, self->survey->output, rows, labels);
}

static pxl_status join_slices(const joiner *self, int64_t z)
{
    const int64_t width = self->size[0];
    const int64_t reach = self->is_box;
    for (int64_t top = 0; top < self->size[1]; top += self->band_rows) {
        const pxl_box own = rows_of(self, top, top + self->band_rows, z);
        const pxl_box behind = rows_of(self, top - reach, own.to[1] + reach, z - 1);
        PXL_TRY(read_rows(self, own, self->band));
        PXL_TRY(read_rows(self, behind, self->earlier));
        for (int64_t y = top; y < own.to[1]; y++)
            for (int64_t other = y - reach; other <= y + reach; other++)
                if (other >= behind.from[1] && other < behind.to[1])
                    join_rows(self, self->band + (y - top) * width,
                              self->earlier + (other - behind.from[1]) * width);
    }
    return PXL_OK;
}

static pxl_status join_seams(const joiner *self, const int64_t slab[3])
{
    for (int64_t z = 0; z < self->size[2]; z += slab[2]) {
        if (z > 0)
            PXL_TRY(join_slices(self, z));
        for (int64_t y = slab[1]; y < self->size[1]; y += slab[1]) {
            PXL_TRY(read_rows(self, rows_of(self, y - 1, y + 1, z), self->earlier));
            join_rows(self, self->earlier + self->size[0], self->earlier);
        }
    }
    return PXL_OK;
}

static pxl_status renumber(const joiner *self, uint64_t count)
{
    u32 *numbers = self->parents;
    u32 objects = 0;
    for (uint64_t piece = 1; piece <= count; piece++)
        numbers[piece] = numbers[piece] == piece ? ++objects : numbers[numbers[piece]];
    for (int64_t z = 0; z < self->size[2] && objects < count; z++) {
        for (int64_t top = 0; top < self->size[1]; top += self->band_rows) {
            const pxl_box rows = rows_of(self, top, top + self->band_rows, z);
            PXL_TRY(read_rows(self, rows, self->band));
            for (uint64_t i = 0, pixels = pxl_box_pixels(rows); i < pixels; i++)
                self->band[i] = numbers[self->band[i]];
            PXL_TRY(pxl_survey_write(self->survey, self->survey->output, rows, self->band));
        }
    }
    return PXL_OK;
}

pxl_status pxl_join_slabs(pxl_survey *survey, const int64_t slab[3], uint64_t count, bool is_box)
{
    const int64_t *size = survey->stage->shape.size;
    const int64_t band_rows = (int64_t)pxl_min(pxl_divide_up(BAND_PIXELS, size[0]), size[1]);
    const joiner self = {survey,
                         size,
                         is_box,
                         band_rows,
                         malloc((count + 1) * sizeof(u32)),
                         malloc(band_rows * size[0] * sizeof(u32)),
                         malloc((band_rows + 2) * size[0] * sizeof(u32))};
    pxl_status status = self.parents && self.band && self.earlier
                            ? PXL_OK
                            : PXL_OUT_OF_MEMORY("joining labels across tiles");
    for (uint64_t piece = 0; piece <= count && status == PXL_OK; piece++)
        self.parents[piece] = piece;
    if (status == PXL_OK)
        status = join_seams(&self, slab);
    if (status == PXL_OK)
        status = renumber(&self, count);
    free(self.parents);
    free(self.band);
    free(self.earlier);
    return status;
}
