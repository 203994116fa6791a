/* Matching a TIFF's pages with its description, which may need more of them or fewer. */
#include "io/tiff/file.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#define MOST_CHANNELS 65535

static uint64_t page_bytes(const pxl_tiff_form *form)
{
    return pxl_multiply(pxl_tiff_plane_bytes(form), pxl_tiff_planes(form));
}

static bool is_alike(const pxl_tiff_page *a, const pxl_tiff_page *b)
{
    return memcmp(&a->form, &b->form, sizeof a->form) == 0;
}

/* Slide scanners do not mark the levels of their pyramids. */
static bool is_reduction(const pxl_tiff_form *small, const pxl_tiff_form *large)
{
    const double scaled_height = (double)large->height * small->width / large->width;
    return small->width <= (large->width + 1) / 2 && small->height <= (large->height + 1) / 2 &&
           small->width < large->width &&
           fabs(scaled_height - small->height) <= 1 + (double)large->height / large->width;
}

/* Returns how many had no mark. */
static uint64_t mark_reductions(pxl_tiff_file *file)
{
    const pxl_tiff_page *first = NULL;
    uint64_t count = 0;
    for (pxl_tiff_page *page = file->pages; page < file->pages + file->page_count; page++) {
        if (page->is_aside)
            continue;
        first = first ? first : page;
        page->is_aside = is_reduction(&page->form, &first->form);
        count += page->is_aside;
    }
    return count;
}

static void drop_asides(pxl_tiff_file *file)
{
    uint64_t kept = 0;
    for (uint64_t i = 0; i < file->page_count; i++)
        if (!file->pages[i].is_aside)
            file->pages[kept++] = file->pages[i];
    file->page_count = kept;
}

static pxl_status refuse_unlike(void)
{
    return PXL_FAIL(PXL_ERROR_DATA,
                    "its description makes one stack of pages that differ in size or type");
}

static pxl_status check_listed_pages(const pxl_tiff_file *file)
{
    const uint32_t *directories = file->description.directories;
    for (uint64_t i = 0; i < pxl_tiff_page_count(&file->description); i++) {
        const pxl_tiff_page *page = &file->pages[directories[i]];
        if (page->is_aside || !is_alike(page, &file->pages[directories[0]]))
            return refuse_unlike();
    }
    return PXL_OK;
}

/* Past 4 GB, ImageJ writes only the first page's directory, and then all pixels. */
static pxl_status find_missing_pages(pxl_tiff_file *file, uint64_t needed)
{
    const pxl_tiff_page *first = file->pages;
    uint64_t held = file->page_count;
    if (file->description.may_be_one_directory && held == 1 && first->pixels_at) {
        const uint64_t end =
            first->directory > first->pixels_at ? first->directory : file->handle.size;
        held = (end - first->pixels_at) / page_bytes(&first->form);
        file->is_one_directory = true;
    }
    if (held < needed)
        return PXL_FAIL(PXL_ERROR_DATA,
                        "it is cut off: it holds %" PRIu64 " of the %" PRIu64
                        " planes in its description",
                        held, needed);
    return PXL_OK;
}

static void set_counts(pxl_tiff_description *description, uint64_t slices, uint64_t frames)
{
    description->counts[PXL_TIFF_CHANNEL] = 1;
    description->counts[PXL_TIFF_SLICE] = slices;
    description->counts[PXL_TIFF_FRAME] = frames;
    pxl_tiff_set_order(description, PXL_TIFF_AXIS_LETTERS);
}

static void make_pages_frames(pxl_tiff_file *file)
{
    pxl_tiff_description *description = &file->description;
    description->splits_samples = false;
    description->sample_axis = PXL_TIFF_CHANNEL;
    set_counts(description, 1, file->page_count);
    pxl_tiff_warn(description, "its pages differ in size or type, so they are frames, not slices");
}

/* Scripts append to a file, and each array that they add has a description of its own. */
static void use_spare_pages(pxl_tiff_file *file, uint64_t needed, bool all_alike)
{
    pxl_tiff_description *description = &file->description;
    uint64_t *frames = &description->counts[PXL_TIFF_FRAME];
    uint64_t *stride = &description->strides[PXL_TIFF_FRAME];
    if (all_alike && file->page_count % needed == 0 &&
        (*frames == 1 || *frames * *stride == needed)) {
        *stride = needed / *frames;
        *frames *= file->page_count / needed;
        pxl_tiff_warn(description,
                      "its description covers %" PRIu64 " of its %" PRIu64
                      " pages, and the others are read as more frames of the same shape",
                      needed, file->page_count);
    } else {
        pxl_tiff_warn(description,
                      "its description covers %" PRIu64 " of its %" PRIu64
                      " pages, and the others are not read",
                      needed, file->page_count);
    }
}

static pxl_status match_pages(pxl_tiff_file *file, bool is_plain)
{
    pxl_tiff_description *description = &file->description;
    const uint64_t needed = pxl_tiff_page_count(description);
    drop_asides(file);
    if (needed > file->page_count)
        return find_missing_pages(file, needed);
    uint64_t alike = 1;
    while (alike < file->page_count && is_alike(&file->pages[alike], file->pages))
        alike++;
    const bool all_alike = alike == file->page_count;
    if ((is_plain || needed <= 1) && all_alike)
        set_counts(description, file->page_count, 1);
    else if (is_plain || needed <= 1)
        make_pages_frames(file);
    else if (alike < needed)
        return refuse_unlike();
    else if (needed < file->page_count)
        use_spare_pages(file, needed, all_alike);
    return PXL_OK;
}

static pxl_status check_limits(const pxl_tiff_file *file)
{
    /* Some microscopes write on past 4 GB, and let the offsets wrap round. */
    if (!file->is_big && !file->is_one_directory &&
        file->handle.size > pxl_add(UINT32_MAX, page_bytes(&file->pages->form)))
        return PXL_FAIL(PXL_ERROR_UNSUPPORTED,
                        "it is larger than the 4 GB that its directories can refer to; convert it "
                        "to BigTIFF or OME-TIFF with its maker's software");
    if (pxl_tiff_length(file, PXL_TIFF_CHANNEL, 0) > MOST_CHANNELS ||
        pxl_tiff_length(file, PXL_TIFF_SLICE, 0) > PXL_MAX_SIDE)
        return PXL_FAIL(PXL_ERROR_UNSUPPORTED, "it has more than %d channels or %d slices",
                        MOST_CHANNELS, PXL_MAX_SIDE);
    return PXL_OK;
}

pxl_status pxl_tiff_arrange(pxl_tiff_file *file, const char *text, const pxl_tiff_outline *outline)
{
    pxl_tiff_description *description = &file->description;
    pxl_tiff_outline kept = *outline;
    const uint64_t unmarked = mark_reductions(file);
    kept.pages -= unmarked;
    PXL_TRY(pxl_tiff_describe(text, &kept, description));
    if (description->directories)
        PXL_TRY(check_listed_pages(file));
    else
        PXL_TRY(match_pages(file, pxl_tiff_dialect_of(text) == PXL_TIFF_PLAIN));
    if (unmarked > 0)
        pxl_tiff_warn(description,
                      "%" PRIu64 " smaller page%s left out, as thumbnails or levels of a pyramid",
                      unmarked, unmarked == 1 ? " is" : "s are");

    file->manner.splits_samples = description->splits_samples;
    for (uint64_t i = 0; description->splits_samples && i < file->page_count; i++)
        pxl_tiff_split_samples(&file->pages[i].form);
    return check_limits(file);
}

static pxl_tiff_page page_at(const pxl_tiff_file *file, uint64_t index)
{
    const uint32_t *directories = file->description.directories;
    if (!file->is_one_directory)
        return file->pages[directories ? directories[index] : index];
    pxl_tiff_page page = file->pages[0];
    page.pixels_at += index * page_bytes(&page.form);
    return page;
}

pxl_tiff_picture pxl_tiff_find(const pxl_tiff_file *file, uint64_t channel, uint64_t slice,
                               uint64_t frame)
{
    const pxl_tiff_description *description = &file->description;
    const uint64_t *strides = description->strides;
    const pxl_tiff_page like =
        page_at(file, description->splits_samples ? 0 : frame * strides[PXL_TIFF_FRAME]);
    uint64_t place[PXL_TIFF_AXES] = {channel, slice, frame};
    const unsigned sample =
        (unsigned)(place[description->sample_axis] % pxl_tiff_pictures(&like.form));
    place[description->sample_axis] /= pxl_tiff_pictures(&like.form);
    return (pxl_tiff_picture){
        page_at(file, place[0] * strides[0] + place[1] * strides[1] + place[2] * strides[2]),
        sample,
        place[PXL_TIFF_SLICE] * description->counts[PXL_TIFF_CHANNEL] + place[PXL_TIFF_CHANNEL]};
}

uint64_t pxl_tiff_length(const pxl_tiff_file *file, unsigned axis, uint64_t frame)
{
    const pxl_tiff_picture first = pxl_tiff_find(file, 0, 0, frame);
    return file->description.counts[axis] *
           (axis == file->description.sample_axis ? pxl_tiff_pictures(&first.page.form) : 1);
}
