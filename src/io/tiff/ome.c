/* OME-TIFF's description. Each image has a Pixels element with its sizes, and in that TiffData
 * elements, which say where runs of its planes are: in which directories, of which file. The first
 * image with planes in this file is read. */
#include "base/checked.h"
#include "io/tiff/xml.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define NO_DIRECTORY UINT32_MAX
#define DAMAGED "its OME description is damaged: "

typedef struct run {
    pxl_xml_tag tag;
    pxl_span file; /* these two are absent where it does not name a file */
    pxl_span uuid;
} run;

typedef struct parser {
    const pxl_tiff_outline *outline;
    pxl_span uuid;       /* this file's */
    bool names_one_file; /* which must then be this one, under whatever name it has now */
    pxl_xml_tag pixels;
    pxl_tiff_description whole;  /* the image's counts and strides, over all files */
    uint64_t low[PXL_TIFF_AXES]; /* the box round this file's planes */
    uint64_t high[PXL_TIFF_AXES];
    uint64_t planes_here;
    bool has_planes_elsewhere;
} parser;

static bool find(pxl_xml_tag *tag, const char *name)
{
    while (pxl_xml_next(tag))
        if (tag->opens && pxl_span_is(tag->name, name))
            return true;
    return false;
}

static bool same_span(pxl_span a, pxl_span b)
{
    return a.length == b.length && (a.length == 0 || memcmp(a.start, b.start, a.length) == 0);
}

/* Starts with the Pixels tag in `next->tag`. */
static bool next_run(run *next)
{
    pxl_xml_tag *tag = &next->tag;
    do {
        if ((tag->closes && pxl_span_is(tag->name, "Pixels")) || !pxl_xml_next(tag) ||
            (tag->opens && pxl_span_is(tag->name, "Pixels")))
            return false;
    } while (!tag->opens || !pxl_span_is(tag->name, "TiffData"));
    pxl_xml_tag child = *tag;
    const bool names_file = !tag->closes && pxl_xml_next(&child) && pxl_span_is(child.name, "UUID");
    next->file = names_file ? pxl_xml_attribute(&child, "FileName") : (pxl_span){0};
    next->uuid = names_file ? pxl_xml_text(&child) : (pxl_span){0};
    return true;
}

static bool is_here(const parser *self, const run *planes)
{
    if (self->names_one_file || (!planes->file.start && planes->uuid.length == 0))
        return true;
    if (self->uuid.length > 0 && planes->uuid.length > 0)
        return same_span(self->uuid, planes->uuid);
    return pxl_span_is(planes->file, self->outline->file_name);
}

static bool names_one_file(pxl_xml_tag tag)
{
    run first = {0};
    while (find(&tag, "UUID")) {
        const run next = {.file = pxl_xml_attribute(&tag, "FileName"), .uuid = pxl_xml_text(&tag)};
        if (!first.uuid.start)
            first = next;
        if (!same_span(first.file, next.file) || !same_span(first.uuid, next.uuid))
            return false;
    }
    return true;
}

static bool has_planes_here(const parser *self, const pxl_xml_tag *pixels)
{
    bool has_runs = false;
    for (run planes = {.tag = *pixels}; next_run(&planes); has_runs = true)
        if (is_here(self, &planes))
            return true;
    return !has_runs;
}

static pxl_status read_count(const pxl_xml_tag *tag, const char *name, uint64_t *count)
{
    if (!pxl_span_count(pxl_xml_attribute(tag, name), count))
        return PXL_FAIL(PXL_ERROR_DATA, DAMAGED "%s is not a count", name);
    return PXL_OK;
}

static pxl_status read_sizes(parser *self)
{
    static const char *const names[PXL_TIFF_AXES] = {"SizeC", "SizeZ", "SizeT"};
    uint64_t *counts = self->whole.counts;
    for (unsigned axis = 0; axis < PXL_TIFF_AXES; axis++) {
        PXL_TRY(read_count(&self->pixels, names[axis], &counts[axis]));
        if (counts[axis] == 0 || counts[axis] > PXL_MAX_SIDE)
            return PXL_FAIL(PXL_ERROR_DATA, DAMAGED "%s is missing or out of range", names[axis]);
        self->low[axis] = UINT64_MAX;
    }
    if (counts[PXL_TIFF_CHANNEL] % self->outline->samples == 0)
        counts[PXL_TIFF_CHANNEL] /= self->outline->samples;
    const pxl_span order = pxl_xml_attribute(&self->pixels, "DimensionOrder");
    if (order.length != 2 + PXL_TIFF_AXES || !pxl_tiff_set_order(&self->whole, order.start + 2))
        return PXL_FAIL(PXL_ERROR_DATA, DAMAGED "DimensionOrder is not XY and then C, Z and T");
    if (pxl_tiff_page_count(&self->whole) == PXL_TOO_BIG)
        return PXL_FAIL(PXL_ERROR_DATA, DAMAGED "it has more planes than can be counted");
    return PXL_OK;
}

/* Notes the box round the planes or, once there is a table for that box, fills that in. */
static void visit_plane(parser *self, uint64_t plane, uint64_t directory, pxl_tiff_description *out)
{
    uint64_t page = 0;
    for (unsigned axis = 0; axis < PXL_TIFF_AXES; axis++) {
        const uint64_t index = plane / self->whole.strides[axis] % self->whole.counts[axis];
        self->low[axis] = pxl_min(self->low[axis], index);
        self->high[axis] = pxl_max(self->high[axis], index);
        page += (index - self->low[axis]) * out->strides[axis];
    }
    if (out->directories)
        out->directories[page] = (uint32_t)directory;
}

static pxl_status visit_run(parser *self, const pxl_xml_tag *tag, pxl_tiff_description *out)
{
    static const char *const names[PXL_TIFF_AXES] = {"FirstC", "FirstZ", "FirstT"};
    const uint64_t directories = self->outline->directories;
    uint64_t plane = 0;
    for (unsigned axis = 0; axis < PXL_TIFF_AXES; axis++) {
        uint64_t first = 0;
        PXL_TRY(read_count(tag, names[axis], &first));
        if (first >= self->whole.counts[axis])
            return PXL_FAIL(PXL_ERROR_DATA, DAMAGED "a %s lies outside the image", names[axis]);
        plane += first * self->whole.strides[axis];
    }
    uint64_t directory = 0;
    uint64_t count = pxl_xml_attribute(tag, "IFD").start ? 1 : directories;
    PXL_TRY(read_count(tag, "IFD", &directory));
    PXL_TRY(read_count(tag, "NumPlanes", &count)); /* its name until 2009 */
    PXL_TRY(read_count(tag, "PlaneCount", &count));
    count = pxl_min(count, pxl_tiff_page_count(&self->whole) - plane);
    if (count > 0 && directory + count > directories)
        return PXL_FAIL(PXL_ERROR_DATA,
                        "it is cut off: its OME description needs at least %" PRIu64
                        " pages, and it has %" PRIu64,
                        directory + count, directories);
    self->planes_here += count;
    if (self->planes_here > directories)
        return PXL_FAIL(PXL_ERROR_DATA, DAMAGED "it uses pages twice");
    for (uint64_t i = 0; i < count; i++)
        visit_plane(self, plane + i, directory + i, out);
    return PXL_OK;
}

static pxl_status visit_runs(parser *self, pxl_tiff_description *out)
{
    bool has_runs = false;
    self->planes_here = 0;
    for (run planes = {.tag = self->pixels}; next_run(&planes); has_runs = true) {
        if (is_here(self, &planes))
            PXL_TRY(visit_run(self, &planes.tag, out));
        else
            self->has_planes_elsewhere = true;
    }
    return has_runs ? PXL_OK : visit_run(self, &(pxl_xml_tag){.attributes = {"", 0}}, out);
}

static pxl_status refuse_gaps(const parser *self)
{
    return PXL_FAIL(self->has_planes_elsewhere ? PXL_ERROR_UNSUPPORTED : PXL_ERROR_DATA,
                    "%s: it holds %" PRIu64 " of the %" PRIu64 " planes in its OME description",
                    self->has_planes_elsewhere
                        ? "it is a part of a set of files, and no whole stack by itself"
                        : "it is cut off",
                    self->planes_here, pxl_tiff_page_count(&self->whole));
}

static pxl_status map_planes(parser *self, pxl_tiff_description *out)
{
    PXL_TRY(visit_runs(self, out));
    for (unsigned axis = 0; axis < PXL_TIFF_AXES; axis++)
        out->counts[axis] = self->high[axis] - self->low[axis] + 1;
    const uint64_t count = pxl_tiff_page_count(out);
    const uint64_t in_all = pxl_tiff_page_count(&self->whole);
    if (count == 0 || count > self->planes_here || (count < in_all && !self->has_planes_elsewhere))
        return refuse_gaps(self);

    pxl_tiff_set_order(out, PXL_TIFF_AXIS_LETTERS);
    out->directories = malloc(count * sizeof *out->directories);
    if (!out->directories)
        return PXL_OUT_OF_MEMORY("the order of a TIFF's pages");
    memset(out->directories, 0xFF, count * sizeof *out->directories);
    PXL_TRY(visit_runs(self, out));
    for (uint64_t i = 0; i < count; i++)
        if (out->directories[i] == NO_DIRECTORY)
            return refuse_gaps(self);
    if (count < in_all)
        pxl_tiff_warn(out,
                      "it is one of a set of OME-TIFF files, and only its own %" PRIu64
                      " of the %" PRIu64 " planes are read",
                      count, in_all);
    return PXL_OK;
}

/* `unit` comes with the default. */
static double read_quantity(const pxl_xml_tag *tag, const char *name, char unit[PXL_UNIT_SIZE])
{
    char unit_name[32];
    snprintf(unit_name, sizeof unit_name, "%sUnit", name);
    if (pxl_xml_attribute(tag, unit_name).start)
        pxl_unit_decode(pxl_xml_attribute(tag, unit_name), unit);
    return pxl_span_number(pxl_xml_attribute(tag, name));
}

static void read_calibration(const pxl_xml_tag *pixels, pxl_tiff_description *out)
{
    static const char *const names[] = {"PhysicalSizeX", "PhysicalSizeY", "PhysicalSizeZ"};
    for (unsigned axis = 0; axis < 3; axis++) {
        char unit[PXL_UNIT_SIZE] = "micron";
        const double size = read_quantity(pixels, names[axis], unit);
        if (!(size > 0))
            continue;
        if (axis == 0 || !*out->unit) {
            memcpy(out->unit, unit, sizeof unit);
            out->pixel_size[0] = out->pixel_size[1] = 0;
        }
        out->pixel_size[axis] = pxl_unit_convert(size, unit, out->unit);
    }
    char unit[PXL_UNIT_SIZE] = "s";
    const double interval = read_quantity(pixels, "TimeIncrement", unit);
    out->interval = pxl_unit_convert(interval, unit, "s");
}

/* Returns how many images have planes here. */
static uint64_t choose_image(parser *self, pxl_xml_tag tag)
{
    uint64_t count = 0;
    while (find(&tag, "Pixels"))
        if (has_planes_here(self, &tag) && count++ == 0)
            self->pixels = tag;
    return count;
}

static bool is_whole(pxl_xml_tag tag)
{
    while (!(tag.closes && pxl_span_is(tag.name, "OME")))
        if (!pxl_xml_next(&tag))
            return false;
    return true;
}

pxl_status pxl_ome_parse(const char *text, const pxl_tiff_outline *outline,
                         pxl_tiff_description *description)
{
    pxl_xml_tag root = {.after = text};
    if (!find(&root, "OME"))
        return PXL_OK;
    if (!is_whole(root))
        return PXL_FAIL(PXL_ERROR_DATA, DAMAGED "its XML breaks off");
    parser self = {.outline = outline,
                   .uuid = pxl_xml_attribute(&root, "UUID"),
                   .names_one_file = names_one_file(root)};
    const uint64_t images = choose_image(&self, root);
    uint64_t width = 0;
    uint64_t height = 0;
    if (images > 0) {
        PXL_TRY(read_count(&self.pixels, "SizeX", &width));
        PXL_TRY(read_count(&self.pixels, "SizeY", &height));
    }
    if (width != outline->width || height != outline->height) {
        pxl_tiff_warn(description, "its OME description is of other files' pages, or is kept in "
                                   "another file, so its pages are read as one stack");
        return PXL_OK;
    }
    if (images > 1)
        pxl_tiff_warn(description, "it holds %" PRIu64 " OME images, and only the first is read",
                      images);
    PXL_TRY(read_sizes(&self));
    read_calibration(&self.pixels, description);
    return map_planes(&self, description);
}
