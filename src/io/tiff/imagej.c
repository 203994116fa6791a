/* ImageJ's description: lines of key=value, as in a Java properties file. */
#include "base/checked.h"
#include "base/text.h"
#include "io/tiff/quantity.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

/* Ours, which ImageJ ignores. The resolution tags pass through a float, so the sizes are repeated
 * in full. */
#define KIND_KEY "pixlane_kind"
static const char *const size_keys[] = {"pixlane_x", "pixlane_y"};

static const char *const count_keys[PXL_TIFF_AXES] = {"channels", "slices", "frames"};
static const char *const kind_names[] = {"intensity", "mask", "labels"};

static pxl_span value_of(const char *text, const char *key)
{
    while (*text) {
        const size_t length = strcspn(text, "\r\n");
        const char *equals = memchr(text, '=', length);
        if (equals && pxl_span_is(pxl_span_trim((pxl_span){text, (size_t)(equals - text)}), key))
            return pxl_span_trim((pxl_span){equals + 1, (size_t)(text + length - equals - 1)});
        text += length + (text[length] != '\0');
    }
    return (pxl_span){0};
}

static pxl_status read_count(const char *text, const char *key, uint64_t *count)
{
    if (!pxl_span_count(value_of(text, key), count))
        return PXL_FAIL(PXL_ERROR_DATA, "its ImageJ description is damaged: '%s' is not a count",
                        key);
    return PXL_OK;
}

static pxl_status read_axes(const char *text, const pxl_tiff_outline *outline,
                            pxl_tiff_description *out)
{
    uint64_t *counts = out->counts;
    uint64_t images = 0;
    PXL_TRY(read_count(text, "images", &images));
    for (unsigned axis = 0; axis < PXL_TIFF_AXES; axis++) {
        counts[axis] = 1;
        PXL_TRY(read_count(text, count_keys[axis], &counts[axis]));
        counts[axis] = pxl_max(counts[axis], 1);
    }
    /* Bio-Formats counts a pixel's samples as channels. */
    const uint64_t without_channels = pxl_multiply(counts[PXL_TIFF_SLICE], counts[PXL_TIFF_FRAME]);
    if (outline->samples > 1 && counts[PXL_TIFF_CHANNEL] == outline->samples &&
        (images ? images : outline->pages) == without_channels)
        counts[PXL_TIFF_CHANNEL] = 1;

    const uint64_t product = pxl_tiff_page_count(out);
    if (images > 0 && images != product) {
        if (product > images)
            return PXL_FAIL(PXL_ERROR_DATA,
                            "its ImageJ description is damaged: its channels, slices and frames "
                            "need more than its %" PRIu64 " images",
                            images);
        if (product > 1)
            pxl_tiff_warn(out,
                          "its channels, slices and frames do not make its %" PRIu64
                          " images, so they are read as one stack, as ImageJ does",
                          images);
        counts[PXL_TIFF_CHANNEL] = counts[PXL_TIFF_FRAME] = 1;
        counts[PXL_TIFF_SLICE] = images;
    }
    const pxl_span order = value_of(text, "order");
    if (order.length != PXL_TIFF_AXES || !pxl_tiff_set_order(out, order.start))
        pxl_tiff_set_order(out, PXL_TIFF_AXIS_LETTERS);
    out->may_be_one_directory = true;
    return PXL_OK;
}

/* `value` is in the unit under `key`, if there is one. */
static double in_unit(const char *text, const char *key, double value, const char *unit)
{
    char own[PXL_UNIT_SIZE];
    pxl_unit_decode(value_of(text, key), own);
    return *own ? pxl_unit_convert(value, own, unit) : value;
}

/* ImageJ puts its unit in place of the tags', but that it converts centimetres to "um". */
static void read_unit(pxl_span text, pxl_tiff_description *out)
{
    char unit[PXL_UNIT_SIZE];
    pxl_unit_decode(text, unit);
    const double scale = pxl_unit_convert(1, out->unit, unit);
    const bool differs = scale > 0 && scale != 1 && strcmp(out->unit, "inch") != 0;
    if (differs && !(pxl_span_is(text, "um") && strcmp(out->unit, "cm") == 0))
        pxl_tiff_warn(out,
                      "its pixel size is converted from the resolution tags' %s to the "
                      "description's %s, which ImageJ does not do; check it with 'pixlane info'",
                      out->unit, unit);
    pxl_tiff_adopt_unit(out, unit, differs);
}

static void read_calibration(const char *text, bool is_ours, pxl_tiff_description *out)
{
    double *sizes = out->pixel_size;
    const pxl_span unit = value_of(text, "unit");
    const pxl_span spacing = value_of(text, "spacing");
    const bool has_unit =
        unit.length > 0 && !pxl_span_is(unit, "pixel") && !pxl_span_is(unit, "pixels");
    if (has_unit)
        read_unit(unit, out);
    /* ImageJ leaves out sizes of 1. */
    const double unsaid = has_unit && !is_ours ? 1 : 0;
    for (unsigned axis = 0; axis < 2; axis++) {
        const double exact = pxl_span_number(value_of(text, size_keys[axis]));
        if (is_ours && (sizes[axis] == 0 || fabs(exact - sizes[axis]) <= 1e-5 * exact))
            sizes[axis] = exact;
        else if (sizes[axis] == 0)
            sizes[axis] = unsaid;
    }
    sizes[2] = spacing.start                     ? fabs(pxl_span_number(spacing))
               : out->counts[PXL_TIFF_SLICE] > 1 ? unsaid
                                                 : 0;
    sizes[1] = in_unit(text, "yunit", sizes[1], out->unit);
    sizes[2] = in_unit(text, "zunit", sizes[2], out->unit);
    out->interval = in_unit(text, "tunit", pxl_span_number(value_of(text, "finterval")), "s");
}

pxl_status pxl_imagej_parse(const char *text, const pxl_tiff_outline *outline,
                            pxl_tiff_description *description)
{
    PXL_TRY(read_axes(text, outline, description));
    /* Scripts copy descriptions onto other pixels, so our keys count only in our own files. */
    read_calibration(text, outline->is_ours, description);
    for (size_t kind = 0; outline->is_ours && kind < PXL_COUNT(kind_names); kind++)
        if (pxl_span_is(value_of(text, KIND_KEY), kind_names[kind]))
            description->kind = (pxl_kind)kind;
    return PXL_OK;
}

#define APPEND(text, ...) pxl_append(text, PXL_IMAGEJ_TEXT_SIZE, __VA_ARGS__)

static void append_if_known(char *text, const char *key, double value)
{
    char number[PXL_SPELT_SIZE];
    pxl_spell_exactly(value, number);
    if (value > 0)
        APPEND(text, "%s=%s\n", key, number);
}

void pxl_imagej_compose(const pxl_tiff_description *description, bool is_rgb16,
                        char text[PXL_IMAGEJ_TEXT_SIZE])
{
    const uint64_t pages = pxl_tiff_page_count(description);
    uint64_t counts[PXL_TIFF_AXES];
    memcpy(counts, description->counts, sizeof counts);
    /* ImageJ makes three channels of 16-bit RGB, but only if it follows the directories, which it
     * does unless it finds "images=". Other readers take the key with a space as well. */
    if (is_rgb16 && pages > 1 && counts[PXL_TIFF_CHANNEL] == 1)
        counts[PXL_TIFF_CHANNEL] = 3;
    *text = '\0';
    APPEND(text, "ImageJ=1.11a\nimages%s=%" PRIu64 "\n", is_rgb16 ? " " : "", pages);
    unsigned long_axes = 0;
    for (unsigned axis = 0; axis < PXL_TIFF_AXES; axis++) {
        if (counts[axis] > 1)
            APPEND(text, "%s=%" PRIu64 "\n", count_keys[axis], counts[axis]);
        long_axes += counts[axis] > 1;
    }
    if (long_axes > 1 || counts[PXL_TIFF_CHANNEL] > 1)
        APPEND(text, "hyperstack=true\n");
    if (counts[PXL_TIFF_CHANNEL] > 1)
        APPEND(text, "mode=composite\n");
    if (*description->unit) {
        APPEND(text, "unit=");
        pxl_unit_encode(description->unit, text, PXL_IMAGEJ_TEXT_SIZE);
        APPEND(text, "\n");
    }
    append_if_known(text, "spacing", description->pixel_size[2]);
    if (counts[PXL_TIFF_FRAME] > 1)
        append_if_known(text, "finterval", description->interval);
    /* So that it does not look black. */
    if (description->kind == PXL_KIND_MASK)
        APPEND(text, "min=0.0\nmax=1.0\n");
    if (description->kind != PXL_KIND_INTENSITY)
        APPEND(text, KIND_KEY "=%s\n", kind_names[description->kind]);
    for (unsigned axis = 0; axis < 2; axis++)
        append_if_known(text, size_keys[axis], description->pixel_size[axis]);
}
