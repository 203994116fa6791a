#include "io/tiff/description.h"

#include "base/checked.h"
#include "io/tiff/quantity.h"

#include <math.h>
#include <stdarg.h>
#include <string.h>

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

pxl_tiff_dialect pxl_tiff_dialect_of(const char *text)
{
    if (starts_with(text, "\xEF\xBB\xBF"))
        text += 3;
    text += strspn(text, " \t\r\n");
    if (starts_with(text, "ImageJ=") || starts_with(text, "SCIFIO="))
        return PXL_TIFF_IMAGEJ;
    if (*text == '<' && (strstr(text, "<OME") || strstr(text, ":OME ")))
        return PXL_TIFF_OME;
    if ((*text == '{' && strstr(text, "\"shape\"")) || starts_with(text, "shape=("))
        return PXL_TIFF_SHAPED;
    return PXL_TIFF_PLAIN;
}

uint64_t pxl_tiff_page_count(const pxl_tiff_description *description)
{
    const uint64_t *counts = description->counts;
    return pxl_multiply(pxl_multiply(counts[0], counts[1]), counts[2]);
}

bool pxl_tiff_set_order(pxl_tiff_description *description, const char *order)
{
    static const char letters[] = PXL_TIFF_AXIS_LETTERS "czt";
    uint64_t stride = 1;
    unsigned seen = 0;
    for (unsigned i = 0; i < PXL_TIFF_AXES && order[i] && strchr(letters, order[i]); i++) {
        const unsigned axis = (unsigned)(strchr(letters, order[i]) - letters) % PXL_TIFF_AXES;
        description->strides[axis] = stride;
        stride = pxl_multiply(stride, description->counts[axis]);
        seen |= 1U << axis;
    }
    return seen == (1U << PXL_TIFF_AXES) - 1;
}

void pxl_tiff_adopt_unit(pxl_tiff_description *description, const char unit[PXL_UNIT_SIZE],
                         bool is_meant)
{
    for (unsigned axis = 0; axis < 2 && is_meant; axis++)
        description->pixel_size[axis] =
            pxl_unit_convert(description->pixel_size[axis], description->unit, unit);
    memcpy(description->unit, unit, PXL_UNIT_SIZE);
}

void pxl_tiff_warn(pxl_tiff_description *description, const char *format, ...)
{
    if (*description->warning)
        return;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(description->warning, sizeof description->warning, format, arguments);
    va_end(arguments);
}

static void keep_if_positive(double *value)
{
    *value = isfinite(*value) && *value > 0 ? *value : 0;
}

pxl_status pxl_tiff_describe(const char *text, const pxl_tiff_outline *outline,
                             pxl_tiff_description *description)
{
    static pxl_status (*const parsers[])(const char *, const pxl_tiff_outline *,
                                         pxl_tiff_description *) = {
        [PXL_TIFF_IMAGEJ] = pxl_imagej_parse,
        [PXL_TIFF_OME] = pxl_ome_parse,
        [PXL_TIFF_SHAPED] = pxl_shaped_parse,
    };
    description->counts[PXL_TIFF_CHANNEL] = description->counts[PXL_TIFF_FRAME] = 1;
    description->counts[PXL_TIFF_SLICE] = outline->pages;
    pxl_tiff_set_order(description, PXL_TIFF_AXIS_LETTERS);
    const pxl_tiff_dialect dialect = pxl_tiff_dialect_of(text);
    if (parsers[dialect])
        PXL_TRY(parsers[dialect](text, outline, description));

    double *sizes = description->pixel_size;
    for (unsigned axis = 0; axis < 3; axis++)
        keep_if_positive(&sizes[axis]);
    keep_if_positive(&description->interval);
    if (sizes[0] == 0 && sizes[1] == 0 && sizes[2] == 0)
        *description->unit = '\0';
    return PXL_OK;
}
