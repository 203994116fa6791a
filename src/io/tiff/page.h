/* One directory of a TIFF: what its pixels are, and where. */
#ifndef PXL_IO_TIFF_PAGE_H
#define PXL_IO_TIFF_PAGE_H

#include <pixlane/image.h>

#include "base/checked.h"
#include "io/tiff/handle.h"

typedef enum pxl_tiff_color {
    PXL_TIFF_STORED,   /* the samples are the pixels */
    PXL_TIFF_PALETTE,  /* they are looked up */
    PXL_TIFF_RENDERED, /* YCbCr, CMYK and the like, which libtiff gives as RGBA */
} pxl_tiff_color;

/* Pages that agree in all of this can be one stack. It has no padding, so it compares as bytes. */
typedef struct pxl_tiff_form {
    uint32_t width; /* as stored, before any turning */
    uint32_t height;
    uint16_t samples; /* in a stored pixel */
    uint8_t bits;
    uint8_t sample_format; /* as TIFF numbers them */
    uint8_t color;
    uint8_t components; /* of our format; if it is 1, each sample is a picture */
    uint8_t type;       /* our pxl_sample_type */
    uint8_t orientation;
    bool separate; /* each sample has a plane */
    bool transparent;
    bool premultiplied;
    bool unused;
} pxl_tiff_form;

/* Strips and tiles are both pieces: a strip is as wide as the page. */
typedef struct pxl_tiff_page {
    pxl_tiff_form form;
    uint32_t piece_width;
    uint32_t piece_height;
    bool is_tiled;
    bool is_aside; /* a thumbnail, a level of a pyramid or a transparency mask */
    uint64_t directory;
    uint64_t pixels_at; /* if they are uncompressed and in one run; otherwise 0 */
} pxl_tiff_page;

/* What the first description implies for every page. */
typedef struct pxl_tiff_manner {
    bool keeps_indices; /* a palette is only for display */
    bool splits_samples;
    bool turns; /* the orientation is applied */
} pxl_tiff_manner;

bool pxl_tiff_is_aside(TIFF *tiff);

/* Takes the samples to be no colours. */
void pxl_tiff_split_samples(pxl_tiff_form *form);

/* These two are about the current directory. The second adds `pixels_at`, and checks that all
 * pieces are in the file. */
pxl_status pxl_tiff_examine(pxl_tiff_handle *handle, pxl_tiff_manner manner, pxl_tiff_page *page);
pxl_status pxl_tiff_locate(pxl_tiff_handle *handle, pxl_tiff_page *page);

static inline unsigned pxl_tiff_pictures(const pxl_tiff_form *form)
{
    return form->components == 1 ? form->samples : 1;
}

static inline unsigned pxl_tiff_planes(const pxl_tiff_form *form)
{
    return form->separate ? form->samples : 1;
}

/* Of `width` stored pixels of one plane. */
static inline uint64_t pxl_tiff_row_bytes(const pxl_tiff_form *form, uint64_t width)
{
    return pxl_divide_up(width * (form->separate ? 1 : form->samples) * form->bits, 8);
}

static inline uint64_t pxl_tiff_plane_bytes(const pxl_tiff_form *form)
{
    return pxl_multiply(pxl_tiff_row_bytes(form, form->width), form->height);
}

static inline uint64_t pxl_tiff_piece_bytes(const pxl_tiff_page *page)
{
    return pxl_multiply(pxl_tiff_row_bytes(&page->form, page->piece_width), page->piece_height);
}

static inline uint64_t pxl_tiff_pieces_across(const pxl_tiff_page *page)
{
    return pxl_divide_up(page->form.width, page->piece_width);
}

static inline uint64_t pxl_tiff_pieces_in_plane(const pxl_tiff_page *page)
{
    return pxl_tiff_pieces_across(page) * pxl_divide_up(page->form.height, page->piece_height);
}

/* The rows that a piece holds: a tile is padded, but the last strip is not. */
static inline uint64_t pxl_tiff_piece_rows(const pxl_tiff_page *page, uint64_t piece)
{
    const uint64_t top = piece % pxl_tiff_pieces_in_plane(page) * page->piece_height;
    return page->is_tiled ? page->piece_height
                          : pxl_min(page->piece_height, page->form.height - top);
}

#endif
