/* The text in a TIFF's first directory, which says how its pages make a hyperstack. Nothing here
 * needs libtiff. Messages leave naming the file to the caller. */
#ifndef PXL_IO_TIFF_DESCRIPTION_H
#define PXL_IO_TIFF_DESCRIPTION_H

#include <pixlane/image.h>

#include "base/error.h"

#define PXL_UNIT_SIZE sizeof(((pxl_image_desc *)0)->unit)

typedef enum pxl_tiff_dialect {
    PXL_TIFF_PLAIN,
    PXL_TIFF_IMAGEJ,
    PXL_TIFF_OME,
    PXL_TIFF_SHAPED, /* tifffile's */
} pxl_tiff_dialect;

/* In ImageJ's order, the fastest first. */
enum {
    PXL_TIFF_CHANNEL,
    PXL_TIFF_SLICE,
    PXL_TIFF_FRAME,
    PXL_TIFF_AXES
};
#define PXL_TIFF_AXIS_LETTERS "CZT"

/* What the directories say by themselves. */
typedef struct pxl_tiff_outline {
    uint64_t width; /* these five are the first page's */
    uint64_t height;
    uint64_t samples;
    bool separate;
    bool is_color;
    uint64_t pages;       /* without thumbnails */
    uint64_t directories; /* with them */
    bool is_ours;
    const char *file_name;
} pxl_tiff_outline;

typedef struct pxl_tiff_description {
    uint64_t counts[PXL_TIFF_AXES];
    uint64_t strides[PXL_TIFF_AXES]; /* in pages */
    uint32_t *directories; /* of each page, if they are not simply in order; the owner frees it */
    bool may_be_one_directory; /* with all pages' pixels in a row */
    /* Whether it gives a page's samples an axis, so that they are no colours; and along which those
     * lie that are none. */
    bool splits_samples;
    unsigned sample_axis;
    double pixel_size[3];
    char unit[PXL_UNIT_SIZE];
    double interval; /* seconds between frames, or 0 */
    pxl_kind kind;
    char warning[256]; /* of what was assumed or left out */
} pxl_tiff_description;

pxl_tiff_dialect pxl_tiff_dialect_of(const char *text);

/* `description` comes with the pixel size that the tags give, and zeros. A text that says nothing
 * leaves the pages one stack. */
pxl_status pxl_tiff_describe(const char *text, const pxl_tiff_outline *outline,
                             pxl_tiff_description *description);

/* The pages that it needs; PXL_TOO_BIG for too many to count. */
uint64_t pxl_tiff_page_count(const pxl_tiff_description *description);

/* ImageJ's text for pages in its order. */
#define PXL_IMAGEJ_TEXT_SIZE 1024
void pxl_imagej_compose(const pxl_tiff_description *description, bool is_rgb16,
                        char text[PXL_IMAGEJ_TEXT_SIZE]);

/* The rest is for the dialects' parsers. */

pxl_status pxl_imagej_parse(const char *text, const pxl_tiff_outline *outline,
                            pxl_tiff_description *description);
pxl_status pxl_ome_parse(const char *text, const pxl_tiff_outline *outline,
                         pxl_tiff_description *description);
pxl_status pxl_shaped_parse(const char *text, const pxl_tiff_outline *outline,
                            pxl_tiff_description *description);

/* Sets the strides from the counts and the axes' letters, the fastest first, in either case. False
 * unless `order` begins with each of them once. */
bool pxl_tiff_set_order(pxl_tiff_description *description, const char *order);

/* Gives the tags' pixel size the unit that a text states. Unless the tags' own unit is meant, their
 * numbers are taken to be in that one already. */
void pxl_tiff_adopt_unit(pxl_tiff_description *description, const char unit[PXL_UNIT_SIZE],
                         bool is_meant);

/* Of several warnings the first is kept. */
void pxl_tiff_warn(pxl_tiff_description *description, const char *format, ...) PXL_PRINTF(2, 3);

#endif
