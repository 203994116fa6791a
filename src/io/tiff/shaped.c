/* tifffile's description: a JSON object with the array's shape, and perhaps its axes. The last
 * dimensions are a page's own, and the others count pages. */
#include "base/checked.h"
#include "io/tiff/quantity.h"

#include <inttypes.h>
#include <string.h>

#define MOST_DIMENSIONS 64 /* as in NumPy */
/* Nobody states a pixel in a unit that is so much larger. */
#define LEAST_PIXEL_IN_UNITS 1e-3
#define OLD_START "shape="
#define SPACE " \t\r\n"
#define UNNAMED 'Q'

/* Without the dimensions of size 1. */
typedef struct array {
    size_t count;
    uint64_t sizes[MOST_DIMENSIONS];
    char letters[MOST_DIMENSIONS + 1];
} array;

/* Given the opening quote; returns the closing one, or the text's end. */
static const char *string_end(const char *text)
{
    for (text++; *text && *text != '"'; text++)
        text += *text == '\\' && text[1];
    return text;
}

/* Where the value of one of the outermost object's members begins, or null. */
static const char *find_member(const char *text, const char *name)
{
    for (int64_t depth = 0; *text; text += *text != '\0') {
        depth += (*text == '{' || *text == '[') - (*text == '}' || *text == ']');
        if (*text != '"')
            continue;
        const char *start = text + 1;
        text = string_end(text);
        if (depth != 1 || !*text || !pxl_span_is((pxl_span){start, (size_t)(text - start)}, name))
            continue;
        const char *colon = text + 1 + strspn(text + 1, SPACE);
        if (*colon == ':')
            return colon + 1 + strspn(colon + 1, SPACE);
    }
    return NULL;
}

/* A string without its quotes, a number or a word. */
static pxl_span scalar_of(const char *text, const char *name)
{
    const char *value = find_member(text, name);
    if (value && *value == '"')
        return (pxl_span){value + 1, (size_t)(string_end(value) - value - 1)};
    return (pxl_span){value, value ? strcspn(value, ",}" SPACE) : 0};
}

static bool read_array(const char *list, pxl_span axes, array *out)
{
    size_t index = 0;
    if (!list || (*list != '[' && *list != '('))
        return false;
    do {
        const pxl_span item = {list + 1, strcspn(list + 1, ",])")};
        uint64_t size = 0;
        if (!pxl_span_count(item, &size) || size == 0 || index == MOST_DIMENSIONS)
            return false;
        const char letter = index < axes.length ? (char)(axes.start[index] & ~0x20) : UNNAMED;
        if (size > 1) {
            out->letters[out->count] = letter >= 'A' && letter <= 'Z' ? letter : UNNAMED;
            out->sizes[out->count++] = size;
        }
        index++;
        list = item.start + item.length;
    } while (*list == ',');
    return *list && (axes.length == 0 || axes.length == index);
}

static bool drop_page_dimensions(array *shape, const pxl_tiff_outline *page)
{
    const uint64_t fastest_first[] = {page->separate ? 1 : page->samples, page->width, page->height,
                                      page->separate ? page->samples : 1};
    for (size_t i = 0; i < PXL_COUNT(fastest_first); i++)
        if (fastest_first[i] > 1 &&
            (shape->count == 0 || shape->sizes[--shape->count] != fastest_first[i]))
            return false;
    return true;
}

/* Gives the axes that are not C, Z or T the letters that are left: one is slices if it can be, and
 * several follow ImageJ's TZC. False if there are too few. */
static bool name_axes(char *letters)
{
    static const char *const choices[] = {"", "ZTC", "ZC", "TZC"};
    size_t unnamed = 0;
    for (char *letter = letters; *letter; letter++) {
        if (!strchr(PXL_TIFF_AXIS_LETTERS, *letter) || strchr(letters, *letter) < letter)
            *letter = UNNAMED;
        unnamed += *letter == UNNAMED;
    }
    if (strlen(letters) > PXL_TIFF_AXES)
        return false;
    const char *choice = choices[unnamed == 2 && letters[2] ? 3 : unnamed];
    for (char *letter = letters; (letter = strchr(letter, UNNAMED)); *letter = *choice)
        while (strchr(letters, *choice))
            choice++;
    return true;
}

static unsigned axis_of(char letter)
{
    return (unsigned)strcspn(PXL_TIFF_AXIS_LETTERS, (char[]){letter, '\0'});
}

/* tifffile stores three or four slices or channels as RGB planes, unless it is told not to. */
static void note_sample_axis(array *shape, const pxl_tiff_outline *page, pxl_tiff_description *out)
{
    const size_t place = page->separate ? shape->count : strlen(shape->letters) - 1;
    const char letter = page->samples > 1 ? shape->letters[place] : UNNAMED;
    shape->letters[shape->count] = '\0';
    if (page->is_color && page->separate && letter == UNNAMED)
        pxl_tiff_warn(out,
                      "its array's axis of %" PRIu64 " is stored as %s, so it is read as colour; "
                      "for a stack, save it with tifffile's photometric='minisblack', and for "
                      "channels with metadata={'axes': 'CYX'}",
                      page->samples, page->samples == 3 ? "RGB" : "RGBA");
    if (!strchr(PXL_TIFF_AXIS_LETTERS, letter) || strchr(shape->letters, letter))
        return;
    out->splits_samples = true;
    out->sample_axis = axis_of(letter);
    shape->sizes[shape->count] = 1;
    shape->letters[shape->count++] = letter;
    shape->letters[shape->count] = '\0';
}

static pxl_status assign_axes(array *shape, const pxl_tiff_outline *page, pxl_tiff_description *out)
{
    char given[sizeof shape->letters];
    char known[sizeof shape->letters];
    memcpy(given, shape->letters, sizeof given);
    note_sample_axis(shape, page, out);
    memcpy(known, shape->letters, sizeof known);
    if (strpbrk(shape->letters, "XY"))
        return PXL_FAIL(PXL_ERROR_UNSUPPORTED,
                        "its axes are %s, so its pages are not pictures; save it with Y and X last",
                        given);
    if (!name_axes(shape->letters))
        return PXL_FAIL(PXL_ERROR_UNSUPPORTED,
                        "its array has %zu axes beside the picture's, and only time, slices and "
                        "channels are known; save it in parts",
                        shape->count);
    if (shape->count > 1 && strcmp(known, shape->letters) != 0)
        pxl_tiff_warn(out,
                      "its axes are taken to be %sYX; for others, save it with tifffile's "
                      "metadata={'axes': ...}",
                      shape->letters);
    uint64_t stride = 1;
    out->counts[PXL_TIFF_SLICE] = 1;
    for (size_t i = shape->count; i-- > 0;) {
        const unsigned axis = axis_of(shape->letters[i]);
        out->counts[axis] = shape->sizes[i];
        out->strides[axis] = stride;
        stride = pxl_multiply(stride, shape->sizes[i]);
    }
    return PXL_OK;
}

/* Scripts use ImageJ's keys here too. Inches are tifffile's default, which they leave in the tags
 * even if they mean their own unit. */
static void read_calibration(const char *text, pxl_tiff_description *out)
{
    char unit[PXL_UNIT_SIZE];
    pxl_unit_decode(scalar_of(text, "unit"), unit);
    const double scale = pxl_unit_convert(1, out->unit, unit);
    if (!*unit || (*out->unit && scale == 0))
        return;
    const bool is_in_doubt = strcmp(out->unit, "inch") == 0 && scale != 1;
    const bool is_meant = scale > 0 && (!is_in_doubt || out->pixel_size[0] < LEAST_PIXEL_IN_UNITS);
    if (is_in_doubt)
        pxl_tiff_warn(out,
                      "its resolution tags say inch and its description says %s, so the resolution "
                      "is taken to be per %s; to be sure, save it with tifffile's resolutionunit=",
                      unit, is_meant ? "inch" : unit);
    pxl_tiff_adopt_unit(out, unit, is_meant);
    out->pixel_size[2] = pxl_span_number(scalar_of(text, "spacing"));
}

pxl_status pxl_shaped_parse(const char *text, const pxl_tiff_outline *outline,
                            pxl_tiff_description *description)
{
    const bool is_old = strncmp(text, OLD_START, strlen(OLD_START)) == 0;
    const char *list = is_old ? text + strlen(OLD_START) : find_member(text, "shape");
    array shape = {0};
    if (!read_array(list, scalar_of(text, "axes"), &shape) ||
        !drop_page_dimensions(&shape, outline)) {
        if (list && outline->pages > 1)
            pxl_tiff_warn(description, "the shape in its description does not fit its pages, so "
                                       "they are read as one stack");
        return PXL_OK;
    }
    PXL_TRY(assign_axes(&shape, outline, description));
    description->may_be_one_directory = pxl_span_is(scalar_of(text, "truncated"), "true");

    read_calibration(text, description);
    return PXL_OK;
}
