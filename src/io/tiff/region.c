/* Uncompressed pages are read straight from the file, and the others piece by piece. */
#include "io/tiff/region.h"

#include "io/orientation.h"
#include "io/random_access.h"
#include "io/tiff/samples.h"

#include <stdlib.h>
#include <string.h>

/* Stays in the processor's cache between being read and being converted. */
#define BLOCK_BYTES (256 << 10)
/* Between two rows' wanted parts, this much is cheaper to read than to skip. */
#define LONGEST_GAP 8192

typedef struct box {
    uint64_t x;
    uint64_t y;
    uint64_t width;
    uint64_t height;
} box;

/* One slice of a region. */
typedef struct request {
    pxl_tiff_reading *reading;
    pxl_tiff_page page;
    uint64_t slot;
    unsigned first_sample; /* of the page's that are wanted */
    unsigned plane;        /* being read */
    pxl_tiff_palette palette;
    box wanted;
    pxl_image_desc to;
    const pxl_format_info *format;
} request;

/* Makes the pixels of `part`, of which the first is `skipped` pixels into `from`. */
static pxl_status convert_rows(const request *self, const uint8_t *from, uint64_t pitch,
                               uint64_t skipped, bool is_swapped, box part)
{
    const pxl_tiff_form *form = &self->page.form;
    const unsigned stored = form->separate ? 1 : form->samples;
    const bool is_whole_pixels = stored == form->components;
    const unsigned passes = is_whole_pixels || form->separate ? 1 : form->components;
    for (uint64_t y = 0; y < part.height; y++) {
        uint8_t *to = pxl_row(&self->to, 0, part.y + y - self->wanted.y) +
                      (part.x - self->wanted.x) * self->format->components[0].step;
        pxl_sample_run run = {.from = from + y * pitch,
                              .first = skipped * stored + (form->separate ? 0 : self->first_sample),
                              .from_step = is_whole_pixels ? 1 : stored,
                              .is_swapped = is_swapped,
                              .to = to,
                              .to_step = is_whole_pixels ? 1 : form->components,
                              .count = part.width * (is_whole_pixels ? stored : 1)};
        if (form->color == PXL_TIFF_PALETTE) {
            pxl_tiff_look_up(form, &self->palette, &run);
            continue;
        }
        if (form->separate)
            run.to += (size_t)(self->plane - self->first_sample) * self->format->sample_bytes;
        for (unsigned pass = 0; pass < passes; pass++) {
            PXL_TRY(pxl_tiff_convert(form, &run));
            run.first++;
            run.to += self->format->sample_bytes;
        }
    }
    return PXL_OK;
}

/* Where the rows are in the file as they are wanted, but perhaps for their byte order. */
static pxl_status read_in_place(const request *self, const pxl_stored_rows *rows, uint64_t size,
                                uint8_t *to)
{
    const pxl_tiff_form *form = &self->page.form;
    for (uint64_t done = 0; done < size; done += BLOCK_BYTES) {
        const uint64_t count = pxl_min(BLOCK_BYTES, size - done);
        PXL_TRY(pxl_cancel_check(&self->reading->cancel));
        const int error = pxl_read_at(rows->descriptor, to + done, count, rows->offset + done);
        if (error)
            return pxl_tiff_system_failure(error);
        const pxl_sample_run run = {
            to + done, 0, 1, rows->is_swapped, to + done, 1, count / (form->bits / 8)};
        PXL_TRY(pxl_tiff_convert(form, &run));
    }
    return PXL_OK;
}

/* `rows` begin at the part's first row. */
static pxl_status read_in_blocks(const request *self, const pxl_stored_rows *rows, uint64_t pitch,
                                 uint64_t skipped, box part)
{
    const pxl_tiff_form *form = &self->page.form;
    /* Every eighth pixel begins at a byte. */
    const uint64_t start = pxl_tiff_row_bytes(form, skipped - skipped % 8);
    const uint64_t span = pxl_tiff_row_bytes(form, skipped + part.width) - start;
    const uint64_t at_once =
        pitch - span > LONGEST_GAP ? 1 : pxl_min(pxl_divide_up(BLOCK_BYTES, pitch), part.height);
    uint8_t *block = malloc((at_once - 1) * pitch + span);
    pxl_status status = block ? PXL_OK : PXL_OUT_OF_MEMORY("reading TIFF");
    for (uint64_t y = 0; status == PXL_OK && y < part.height; y += at_once) {
        const box band = {part.x, part.y + y, part.width, pxl_min(at_once, part.height - y)};
        const int error = pxl_read_at(rows->descriptor, block, (band.height - 1) * pitch + span,
                                      rows->offset + y * pitch + start);
        status = error ? pxl_tiff_system_failure(error) : pxl_cancel_check(&self->reading->cancel);
        if (status == PXL_OK)
            status = convert_rows(self, block, pitch, skipped % 8, rows->is_swapped, band);
    }
    free(block);
    return status;
}

/* Takes what is wanted of the pixels in `held`. */
static pxl_status take_from(const request *self, pxl_stored_rows rows, box held)
{
    const pxl_tiff_form *form = &self->page.form;
    const box wanted = self->wanted;
    box part = {.x = pxl_max(held.x, wanted.x), .y = pxl_max(held.y, wanted.y)};
    part.width = pxl_min(held.x + held.width, wanted.x + wanted.width) - part.x;
    part.height = pxl_min(held.y + held.height, wanted.y + wanted.height) - part.y;
    const uint64_t pitch = pxl_tiff_row_bytes(form, held.width);
    rows.offset += (part.y - held.y) * pitch;
    if (rows.memory)
        return convert_rows(self, rows.memory + (part.y - held.y) * pitch, pitch, part.x - held.x,
                            false, part);
    if (pxl_tiff_is_native(form) && part.width == held.width && part.width == wanted.width &&
        pitch == part.width * self->format->components[0].step &&
        self->to.pitches[0] == (int64_t)pitch)
        return read_in_place(self, &rows, part.height * pitch,
                             pxl_row(&self->to, 0, part.y - wanted.y));
    return read_in_blocks(self, &rows, pitch, part.x - held.x, part);
}

static pxl_status read_plane(const request *self)
{
    pxl_tiff_file *file = self->reading->file;
    const pxl_tiff_page *page = &self->page;
    const box wanted = self->wanted;
    pxl_stored_rows rows = {.descriptor = file->handle.descriptor,
                            .offset = file->handle.origin + page->pixels_at +
                                      self->plane * pxl_tiff_plane_bytes(&page->form),
                            .is_swapped = file->is_swapped};
    if (page->pixels_at)
        return take_from(self, rows, (box){0, 0, page->form.width, page->form.height});

    const uint64_t width = page->piece_width;
    const uint64_t height = page->piece_height;
    for (uint64_t row = wanted.y / height; row * height < wanted.y + wanted.height; row++) {
        for (uint64_t column = wanted.x / width; column * width < wanted.x + wanted.width;
             column++) {
            const uint64_t piece = self->plane * pxl_tiff_pieces_in_plane(page) +
                                   row * pxl_tiff_pieces_across(page) + column;
            PXL_TRY(pxl_cancel_check(&self->reading->cancel));
            PXL_TRY(pxl_tiff_fetch(file, &self->reading->cache, self->slot, page, piece, &rows));
            PXL_TRY(take_from(self, rows, (box){column * width, row * height, width, height}));
        }
    }
    return PXL_OK;
}

/* It lasts while the page stays selected. */
static pxl_status load_palette(request *self)
{
    pxl_tiff_file *file = self->reading->file;
    const uint16_t **colors = self->palette.colors;
    PXL_TRY(pxl_tiff_select(file, &self->page));
    if (!TIFFGetField(file->handle.tiff, TIFFTAG_COLORMAP, &colors[0], &colors[1], &colors[2]))
        return PXL_FAIL(PXL_ERROR_DATA, "it is a damaged TIFF file: its palette is missing");
    /* Some programs write 8 bits where 16 belong. */
    unsigned all = 0;
    for (size_t i = 0; i < (size_t)1 << self->page.form.bits; i++)
        all |= colors[0][i] | colors[1][i] | colors[2][i];
    self->palette.shift = all > 255 ? 8 : 0;
    return PXL_OK;
}

static pxl_status read_as_stored(request *self)
{
    const pxl_tiff_form *form = &self->page.form;
    if (form->color == PXL_TIFF_PALETTE)
        PXL_TRY(load_palette(self));
    for (unsigned i = 0; i < (form->separate ? form->components : 1); i++) {
        self->plane = form->separate ? self->first_sample + i : 0;
        PXL_TRY(read_plane(self));
    }
    for (uint64_t y = 0; form->premultiplied && y < self->wanted.height; y++)
        pxl_tiff_unmultiply(form, pxl_row(&self->to, 0, y), self->wanted.width);
    return PXL_OK;
}

static pxl_status read_turned(request *self)
{
    const pxl_tiff_form *form = &self->page.form;
    const pxl_exif_turn turn = pxl_turn_of_orientation(form->orientation);
    const pxl_image_desc upright = self->to;
    box *wanted = &self->wanted;
    if (turn.transpose)
        *wanted = (box){wanted->y, wanted->x, wanted->height, wanted->width};
    wanted->x = turn.flip_x ? form->width - wanted->x - wanted->width : wanted->x;
    wanted->y = turn.flip_y ? form->height - wanted->y - wanted->height : wanted->y;

    const uint64_t pitch = pxl_format_row_bytes(upright.format, 0, wanted->width);
    self->to.width = wanted->width;
    self->to.height = wanted->height;
    self->to.pitches[0] = (int64_t)pitch;
    self->to.planes[0] = malloc(pxl_max(pitch * wanted->height, 1));
    const pxl_status status =
        self->to.planes[0] ? read_as_stored(self) : PXL_OUT_OF_MEMORY("turning an image");
    if (status == PXL_OK)
        pxl_copy_turned(&upright, &self->to, turn);
    free(self->to.planes[0]);
    return status;
}

pxl_status pxl_tiff_read_region(pxl_tiff_reading *reading, uint64_t channel,
                                const pxl_region *region, const pxl_image_desc *part)
{
    pxl_tiff_file *file = reading->file;
    pxl_status status = PXL_OK;
    pxl_mutex_lock(&file->mutex);
    for (uint64_t i = 0; status == PXL_OK && i < region->size[2]; i++) {
        const pxl_tiff_picture picture =
            pxl_tiff_find(file, channel, region->origin[2] + i, reading->frame);
        request slice = {
            .reading = reading,
            .page = picture.page,
            .slot = picture.slot,
            .first_sample = picture.first_sample,
            .wanted = {region->origin[0], region->origin[1], region->size[0], region->size[1]},
            .to = *part,
            .format = pxl_format_describe(part->format)};
        slice.to.planes[0] = (uint8_t *)part->planes[0] + i * part->slice_pitch;
        status = picture.page.form.orientation == 1 ? read_as_stored(&slice) : read_turned(&slice);
    }
    pxl_mutex_unlock(&file->mutex);
    return status;
}
