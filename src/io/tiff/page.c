#include "io/tiff/page.h"

#include <errno.h>
#include <inttypes.h>

/* A tile may be larger than its page, but not absurdly. */
#define ORDINARY_TILE_BYTES (UINT64_C(64) << 20)

_Static_assert(sizeof(pxl_tiff_form) == 20, "forms are compared as bytes");

static unsigned word_tag(TIFF *tiff, uint32_t tag, uint16_t fallback)
{
    TIFFGetField(tiff, tag, &fallback);
    return fallback;
}

static uint32_t long_tag(TIFF *tiff, uint32_t tag, uint32_t fallback)
{
    TIFFGetField(tiff, tag, &fallback);
    return fallback;
}

bool pxl_tiff_is_aside(TIFF *tiff)
{
    return long_tag(tiff, TIFFTAG_SUBFILETYPE, 0) & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK);
}

static pxl_status choose_type(TIFF *tiff, pxl_tiff_form *form)
{
    static const struct {
        uint8_t format, fewest_bits, most_bits, type;
    } types[] = {
        {SAMPLEFORMAT_UINT, 1, 8, PXL_SAMPLE_U8},
        {SAMPLEFORMAT_UINT, 9, 16, PXL_SAMPLE_U16},
        {SAMPLEFORMAT_UINT, 32, 32, PXL_SAMPLE_U32},
        {SAMPLEFORMAT_UINT, 64, 64, PXL_SAMPLE_U32},
        {SAMPLEFORMAT_INT, 8, 8, PXL_SAMPLE_I16},
        {SAMPLEFORMAT_INT, 16, 16, PXL_SAMPLE_I16},
        {SAMPLEFORMAT_INT, 32, 32, PXL_SAMPLE_I32},
        {SAMPLEFORMAT_INT, 64, 64, PXL_SAMPLE_I32},
        {SAMPLEFORMAT_IEEEFP, 16, 16, PXL_SAMPLE_F32},
        {SAMPLEFORMAT_IEEEFP, 32, 32, PXL_SAMPLE_F32},
        {SAMPLEFORMAT_IEEEFP, 64, 64, PXL_SAMPLE_F32},
    };
    static const char *const names[] = {"complex", "unsigned", "signed", "floating-point"};
    const unsigned bits = word_tag(tiff, TIFFTAG_BITSPERSAMPLE, 1);
    unsigned format = word_tag(tiff, TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_UINT);
    format = format == SAMPLEFORMAT_VOID ? SAMPLEFORMAT_UINT : format;
    for (size_t i = 0; i < PXL_COUNT(types); i++) {
        if (types[i].format == format && bits >= types[i].fewest_bits &&
            bits <= types[i].most_bits) {
            form->bits = (uint8_t)bits;
            form->sample_format = (uint8_t)format;
            form->type = types[i].type;
            return PXL_OK;
        }
    }
    return PXL_FAIL(PXL_ERROR_UNSUPPORTED,
                    "its samples are %u-bit %s numbers, which cannot be read; save it with "
                    "integers or floats of 32 bits",
                    bits, names[format < PXL_COUNT(names) ? format : 0]);
}

/* Samples beyond the colours are alpha if there is one, and else make all of them channels. */
static void group_samples(TIFF *tiff, unsigned colors, pxl_tiff_form *form)
{
    uint16_t count = 0;
    const uint16_t *extras = NULL;
    TIFFGetField(tiff, TIFFTAG_EXTRASAMPLES, &count, &extras);
    const unsigned extra = count == 1 && form->samples == colors + 1 ? extras[0] : 0;
    form->premultiplied = extra == EXTRASAMPLE_ASSOCALPHA;
    form->transparent = form->premultiplied || extra == EXTRASAMPLE_UNASSALPHA;
    const bool is_color = colors == 3 && (form->samples == 3 || form->samples == 4);
    form->components = is_color || form->transparent ? (uint8_t)form->samples : 1;
}

void pxl_tiff_split_samples(pxl_tiff_form *form)
{
    if (form->color != PXL_TIFF_STORED)
        return;
    form->components = 1;
    form->transparent = form->premultiplied = false;
}

static pxl_status choose_rendering(TIFF *tiff, pxl_tiff_form *form)
{
    char reason[1024] = "";
    if (!TIFFRGBAImageOK(tiff, reason))
        return PXL_FAIL(PXL_ERROR_UNSUPPORTED,
                        "libtiff cannot make RGB of its colours (%s); save it as grey or RGB",
                        reason);
    *form = (pxl_tiff_form){.width = form->width,
                            .height = form->height,
                            .samples = 4,
                            .bits = 8,
                            .sample_format = SAMPLEFORMAT_UINT,
                            .color = PXL_TIFF_RENDERED,
                            .components = 3,
                            .type = PXL_SAMPLE_U8};
    return PXL_OK;
}

static pxl_status choose_color(TIFF *tiff, pxl_tiff_manner manner, pxl_tiff_form *form)
{
    const unsigned photometric = word_tag(tiff, TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK);
    if (photometric == PHOTOMETRIC_PALETTE && !manner.keeps_indices) {
        if (form->samples > 1 || form->bits > 16 || form->sample_format != SAMPLEFORMAT_UINT)
            return PXL_FAIL(
                PXL_ERROR_UNSUPPORTED,
                "it has a palette, and its pixels are not plain indices; save it as RGB");
        form->color = PXL_TIFF_PALETTE;
        form->components = 3;
        form->type = PXL_SAMPLE_U8;
    } else if (photometric <= PHOTOMETRIC_MASK || photometric == PHOTOMETRIC_CFA) {
        group_samples(tiff, photometric == PHOTOMETRIC_RGB ? 3 : 1, form);
    } else {
        return choose_rendering(tiff, form);
    }
    return PXL_OK;
}

static pxl_status check_decodable(TIFF *tiff)
{
    const unsigned compression = word_tag(tiff, TIFFTAG_COMPRESSION, COMPRESSION_NONE);
    if (compression != COMPRESSION_NONE && !TIFFIsCODECConfigured((uint16_t)compression)) {
        const TIFFCodec *codec = TIFFFindCODEC((uint16_t)compression);
        return PXL_FAIL(PXL_ERROR_UNSUPPORTED,
                        "this libtiff cannot undo its compression (%s, number %u); save it with "
                        "LZW, deflate or none",
                        codec ? codec->name : "unknown", compression);
    }
    if (long_tag(tiff, TIFFTAG_IMAGEDEPTH, 1) > 1)
        return PXL_FAIL(PXL_ERROR_UNSUPPORTED,
                        "its pages are volumes (ImageDepth); save it with a page for each slice");
    return PXL_OK;
}

static pxl_status measure_pieces(TIFF *tiff, pxl_tiff_page *page)
{
    const pxl_tiff_form *form = &page->form;
    page->is_tiled = TIFFIsTiled(tiff);
    page->piece_width = page->is_tiled ? long_tag(tiff, TIFFTAG_TILEWIDTH, 0) : form->width;
    page->piece_height =
        page->is_tiled
            ? long_tag(tiff, TIFFTAG_TILELENGTH, 0)
            : (uint32_t)pxl_min(long_tag(tiff, TIFFTAG_ROWSPERSTRIP, UINT32_MAX), form->height);
    const uint64_t bytes = pxl_tiff_piece_bytes(page);
    if (bytes == 0 || bytes > INT64_MAX / 4 ||
        (bytes > ORDINARY_TILE_BYTES && bytes / 4 > pxl_tiff_plane_bytes(form)))
        return PXL_FAIL(PXL_ERROR_DATA,
                        "it is a damaged TIFF file: its strips or tiles claim to be %" PRIu32
                        "x%" PRIu32,
                        page->piece_width, page->piece_height);
    return PXL_OK;
}

pxl_status pxl_tiff_examine(pxl_tiff_handle *handle, pxl_tiff_manner manner, pxl_tiff_page *page)
{
    TIFF *tiff = handle->tiff;
    pxl_tiff_form *form = &page->form;
    *page = (pxl_tiff_page){.form = {.width = long_tag(tiff, TIFFTAG_IMAGEWIDTH, 0),
                                     .height = long_tag(tiff, TIFFTAG_IMAGELENGTH, 0),
                                     .samples = word_tag(tiff, TIFFTAG_SAMPLESPERPIXEL, 1)},
                            .directory = TIFFCurrentDirOffset(tiff)};
    if (form->width == 0 || form->height == 0 || form->samples == 0 ||
        pxl_max(form->width, form->height) > PXL_MAX_SIDE)
        return PXL_FAIL(PXL_ERROR_DATA,
                        "a page claims to be %" PRIu32 "x%" PRIu32 "; each side is 1 to %d",
                        form->width, form->height, PXL_MAX_SIDE);
    form->separate =
        form->samples > 1 && word_tag(tiff, TIFFTAG_PLANARCONFIG, 0) == PLANARCONFIG_SEPARATE;
    PXL_TRY(check_decodable(tiff));
    PXL_TRY(choose_type(tiff, form));
    PXL_TRY(choose_color(tiff, manner, form));
    if (manner.splits_samples)
        pxl_tiff_split_samples(form);
    const unsigned orientation = manner.turns ? word_tag(tiff, TIFFTAG_ORIENTATION, 1) : 1;
    form->orientation = orientation >= 1 && orientation <= 8 ? (uint8_t)orientation : 1;
    return measure_pieces(tiff, page);
}

pxl_status pxl_tiff_locate(pxl_tiff_handle *handle, pxl_tiff_page *page)
{
    TIFF *tiff = pxl_tiff_begin(handle);
    const bool is_raw = word_tag(tiff, TIFFTAG_COMPRESSION, COMPRESSION_NONE) == COMPRESSION_NONE &&
                        page->form.color != PXL_TIFF_RENDERED;
    const uint64_t row_bytes = pxl_tiff_row_bytes(&page->form, page->piece_width);
    const uint32_t count = page->is_tiled ? TIFFNumberOfTiles(tiff) : TIFFNumberOfStrips(tiff);
    const uint64_t first = TIFFGetStrileOffset(tiff, 0);
    bool in_one_run = is_raw && !page->is_tiled &&
                      word_tag(tiff, TIFFTAG_FILLORDER, FILLORDER_MSB2LSB) == FILLORDER_MSB2LSB;
    bool has_pixels = false;
    uint64_t end = first;
    for (uint32_t piece = 0; piece < count; piece++) {
        int unread[2] = {0};
        const uint64_t offset = TIFFGetStrileOffsetWithErr(tiff, piece, &unread[0]);
        const uint64_t stored = TIFFGetStrileByteCountWithErr(tiff, piece, &unread[1]);
        if (unread[0] || unread[1])
            return pxl_tiff_read_failure(handle);
        /* Writers of sparse images leave out empty tiles. */
        const bool is_empty = offset == 0 && stored == 0 && page->is_tiled;
        const uint64_t needed = is_raw ? row_bytes * pxl_tiff_piece_rows(page, piece) : stored;
        if (is_empty)
            continue;
        if (pxl_add(offset, needed) > handle->size)
            return pxl_tiff_system_failure(ENODATA);
        if (offset == 0 || stored == 0 || stored < needed)
            return PXL_FAIL(
                PXL_ERROR_DATA,
                "it is cut off or damaged: strip or tile %" PRIu32 " is missing or short", piece);
        in_one_run = in_one_run && offset == end;
        end = offset + needed;
        has_pixels = true;
    }
    page->pixels_at = in_one_run ? first : 0;
    return has_pixels ? PXL_OK : PXL_FAIL(PXL_ERROR_DATA, "it is cut off: a page has no pixels");
}
