#include "io/tiff/resolution.h"

#include "base/checked.h"
#include "io/random_access.h"
#include "io/tiff/quantity.h"

#include <math.h>

/* libtiff gives resolutions as floats. */
#define PRECISION 1.2e-7
/* Programs cut 72 dots to the inch down to as little as 28.34 to the centimetre. */
#define SCREEN_PRECISION 3e-4
#define MOST_ENTRIES 4096

/* By the tag's value. The last two are DNG's, and tifffile writes them. */
static const char *const units[] = {NULL, "", "inch", "cm", "mm", "micron"};

/* Gives 0 for what cannot be read. */
static uint64_t number_at(const pxl_tiff_handle *handle, uint64_t at, unsigned size)
{
    uint8_t bytes[sizeof(uint64_t)];
    if (pxl_add(at, size) > handle->size ||
        pxl_read_at(handle->descriptor, bytes, size, handle->origin + at) != 0)
        return 0;
    uint64_t number = 0;
    for (unsigned i = 0; i < size; i++)
        number = number << 8 | bytes[TIFFIsBigEndian(handle->tiff) ? i : size - 1 - i];
    return number;
}

/* libtiff drops a unit that it does not know, which would then pass for the default, inches. */
static uint64_t stored_unit(const pxl_tiff_handle *handle, uint64_t absent)
{
    const bool is_big = number_at(handle, 2, 2) == TIFF_VERSION_BIG;
    const unsigned word = is_big ? 8 : 4;
    const unsigned count_size = is_big ? 8 : 2;
    uint64_t at = TIFFCurrentDirOffset(handle->tiff);
    const uint64_t count = pxl_min(number_at(handle, at, count_size), MOST_ENTRIES);
    at += count_size;
    for (uint64_t i = 0; i < count; i++, at += 4 + 2 * word)
        if (number_at(handle, at, 2) == TIFFTAG_RESOLUTIONUNIT)
            return number_at(handle, at + 2, 2) == TIFF_SHORT ? number_at(handle, at + 4 + word, 2)
                                                              : 0;
    return absent;
}

/* What programs write when they do not know. */
static bool is_placeholder(double dots, uint64_t unit)
{
    const double per_inch = unit == RESUNIT_INCH         ? dots
                            : unit == RESUNIT_CENTIMETER ? 2.54 * dots
                                                         : 0;
    return dots == 1 || fabs(per_inch / 72 - 1) < SCREEN_PRECISION ||
           fabs(per_inch / 96 - 1) < SCREEN_PRECISION;
}

void pxl_tiff_read_resolution(const pxl_tiff_handle *handle, pxl_tiff_dialect dialect,
                              pxl_tiff_description *out)
{
    float across = 0;
    float down = 0;
    TIFFGetField(handle->tiff, TIFFTAG_XRESOLUTION, &across);
    TIFFGetField(handle->tiff, TIFFTAG_YRESOLUTION, &down);
    if (!(across > 0 && down > 0))
        return;
    const bool is_plain = dialect == PXL_TIFF_PLAIN;
    uint16_t known;
    const uint64_t unit = TIFFGetField(handle->tiff, TIFFTAG_RESOLUTIONUNIT, &known)
                              ? known
                              : stored_unit(handle, is_plain ? RESUNIT_INCH : RESUNIT_NONE);
    const char *name = unit < PXL_COUNT(units) && units[unit] ? units[unit] : "";
    if ((is_plain && !*name) ||
        (across == down && unit <= RESUNIT_CENTIMETER && is_placeholder(across, unit)))
        return;
    out->pixel_size[0] = pxl_roundest_near(1.0 / across, PRECISION);
    out->pixel_size[1] = pxl_roundest_near(1.0 / down, PRECISION);
    snprintf(out->unit, sizeof out->unit, "%s", name);
}
