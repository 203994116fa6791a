/* Opening a TIFF: one walk through its directories, which notes all that later reads need. */
#include "io/tiff/file.h"

#include "io/path.h"
#include "io/random_access.h"
#include "io/tiff/quantity.h"
#include "io/tiff/resolution.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* No mapping, which would count as resident memory; strips as they are; their offsets on demand. */
#define READ_MODE "rmcO"
#define SPOOL_BYTES (1 << 20)
/* MetaMorph's stacks have one directory, and an entry here for each plane. */
#define TAG_METAMORPH_PLANES 33629

/* What is learnt from the first page that is not a thumbnail. */
typedef struct survey {
    pxl_tiff_outline outline;
    char *text;
    uint64_t pieces;
    uint64_t capacity; /* of the file's pages */
} survey;

static pxl_status spool(pxl_reader *reader, pxl_tiff_handle *handle)
{
    int error = pxl_open_temporary(&handle->descriptor);
    for (pxl_bytes next; !error && (next = pxl_reader_peek(reader, SPOOL_BYTES)).size > 0;) {
        error = pxl_write_at(handle->descriptor, next.data, next.size, handle->size);
        handle->size += next.size;
        pxl_reader_consume(reader, next.size);
    }
    return error ? PXL_FAIL(PXL_ERROR_IO, PXL_TEMPORARY_FAULT(error)) : reader->failure;
}

static pxl_status open_handle(pxl_reader *reader, pxl_tiff_handle *handle)
{
    if (reader->is_file) {
        handle->descriptor = fcntl(reader->descriptor, F_DUPFD_CLOEXEC, 0);
        handle->origin = reader->origin;
        handle->size = reader->size;
        if (handle->descriptor < 0)
            return pxl_tiff_system_failure(errno);
    } else {
        PXL_TRY(spool(reader, handle));
    }
    /* libtiff passes over a tag or a link that lies past the end. */
    return pxl_tiff_open(handle, READ_MODE) && !handle->error ? PXL_OK
                                                              : pxl_tiff_read_failure(handle);
}

static const char *text_tag(TIFF *tiff, uint32_t tag)
{
    const char *text = NULL;
    return TIFFGetField(tiff, tag, &text) && text ? text : "";
}

static pxl_status keep_profile(pxl_tiff_file *file)
{
    uint32_t size = 0;
    const void *bytes = NULL;
    if (!TIFFGetField(file->handle.tiff, TIFFTAG_ICCPROFILE, &size, &bytes) || size == 0)
        return PXL_OK;
    void *copy = malloc(size);
    if (!copy)
        return PXL_OUT_OF_MEMORY("metadata");
    file->profile = (pxl_bytes){memcpy(copy, bytes, size), size};
    return PXL_OK;
}

/* A MetaMorph stack is laid out as ImageJ's one directory is. */
static char *copy_description(TIFF *tiff)
{
    uint32_t planes = 0;
    const void *entries = NULL;
    const TIFFField *field = TIFFFindField(tiff, TAG_METAMORPH_PLANES, TIFF_ANY);
    const char *text = text_tag(tiff, TIFFTAG_IMAGEDESCRIPTION);
    char made[64];
    if (pxl_tiff_dialect_of(text) != PXL_TIFF_PLAIN || !field ||
        TIFFFieldReadCount(field) != TIFF_VARIABLE2 ||
        !TIFFGetField(tiff, TAG_METAMORPH_PLANES, &planes, &entries) || planes < 2)
        return strdup(text);
    snprintf(made, sizeof made, "ImageJ=\nimages=%" PRIu32, planes);
    return strdup(made);
}

static pxl_status note_first_page(pxl_tiff_file *file, survey *found)
{
    TIFF *tiff = file->handle.tiff;
    found->text = copy_description(tiff);
    if (!found->text)
        return PXL_OUT_OF_MEMORY("a TIFF's description");
    const pxl_tiff_dialect dialect = pxl_tiff_dialect_of(found->text);
    /* As the programs that write these read them. */
    file->manner.keeps_indices = dialect == PXL_TIFF_IMAGEJ || dialect == PXL_TIFF_OME;
    file->manner.turns = dialect == PXL_TIFF_PLAIN;
    found->outline.is_ours = strcmp(text_tag(tiff, TIFFTAG_SOFTWARE), PXL_TIFF_SOFTWARE) == 0;
    pxl_tiff_read_resolution(&file->handle, dialect, &file->description);
    return keep_profile(file);
}

static pxl_status add_page(pxl_tiff_file *file, survey *found, pxl_tiff_page **page)
{
    if (file->page_count == found->capacity) {
        found->capacity = pxl_max(2 * found->capacity, 4);
        pxl_tiff_page *pages = realloc(file->pages, found->capacity * sizeof *pages);
        if (!pages)
            return PXL_OUT_OF_MEMORY("a TIFF's directories");
        file->pages = pages;
    }
    *page = &file->pages[file->page_count++];
    return PXL_OK;
}

/* Some programs call their only page a thumbnail. A camera's raw file keeps its picture below. */
static bool is_only_picture(const pxl_tiff_file *file)
{
    uint16_t count = 0;
    const uint64_t *offsets = NULL;
    return file->page_count == 1 && TIFFLastDirectory(file->handle.tiff) &&
           !TIFFGetField(file->handle.tiff, TIFFTAG_SUBIFD, &count, &offsets);
}

static pxl_status note_page(pxl_tiff_file *file, survey *found)
{
    pxl_tiff_page *page;
    PXL_TRY(add_page(file, found, &page));
    if (pxl_tiff_is_aside(file->handle.tiff) && !is_only_picture(file)) {
        *page = (pxl_tiff_page){.is_aside = true};
        return PXL_OK;
    }
    if (!found->text)
        PXL_TRY(note_first_page(file, found));
    PXL_TRY(pxl_tiff_examine(&file->handle, file->manner, page));
    /* Each has an entry in the file, so the walk takes no longer than the file is. */
    found->pieces = pxl_add(
        found->pieces, pxl_multiply(pxl_tiff_pieces_in_plane(page), pxl_tiff_planes(&page->form)));
    if (found->pieces > file->handle.size)
        return PXL_FAIL(PXL_ERROR_DATA,
                        "it is cut off, or claims more strips or tiles than it holds");
    if (found->outline.pages++ == 0) {
        found->outline.width = page->form.width;
        found->outline.height = page->form.height;
        found->outline.samples = page->form.color == PXL_TIFF_RENDERED ? 3 : page->form.samples;
        found->outline.separate = page->form.separate;
        found->outline.is_color = page->form.components >= 3;
    }
    return pxl_tiff_locate(&file->handle, page);
}

static pxl_status walk(pxl_tiff_file *file, const pxl_cancel *cancel, survey *found)
{
    pxl_tiff_handle *handle = &file->handle;
    for (;;) {
        PXL_TRY(pxl_cancel_check(cancel));
        PXL_TRY(note_page(file, found));
        if (TIFFLastDirectory(handle->tiff))
            break;
        if (file->page_count == PXL_TIFF_MOST_DIRECTORIES)
            return PXL_FAIL(PXL_ERROR_UNSUPPORTED, "it has more than %d directories",
                            PXL_TIFF_MOST_DIRECTORIES);
        if (!TIFFReadDirectory(pxl_tiff_begin(handle)) || handle->error)
            return pxl_tiff_read_failure(handle);
    }
    if (!found->text)
        return PXL_FAIL(PXL_ERROR_UNSUPPORTED,
                        "its pages are only thumbnails, as in a camera's raw file; export the "
                        "picture as TIFF first");
    file->selected = TIFFCurrentDirOffset(handle->tiff);
    file->is_swapped = TIFFIsByteSwapped(handle->tiff);
    uint8_t header[4] = {0};
    pxl_read_at(handle->descriptor, header, sizeof header, handle->origin);
    file->is_big = (header[2] | header[3]) == TIFF_VERSION_BIG;
    found->outline.directories = file->page_count;
    return pxl_tiff_arrange(file, found->text, &found->outline);
}

pxl_status pxl_tiff_file_open(pxl_reader *reader, const char *label, pxl_tiff_file **file)
{
    pxl_tiff_file *self = *file = calloc(1, sizeof *self);
    if (!self)
        return PXL_OUT_OF_MEMORY("reading TIFF");
    atomic_init(&self->references, 1);
    pxl_mutex_init(&self->mutex);
    self->handle.descriptor = -1;
    self->label = strdup(label);
    if (!self->label)
        return PXL_OUT_OF_MEMORY("reading TIFF");
    PXL_TRY(open_handle(reader, &self->handle));
    survey found = {.outline.file_name = pxl_path_base(label)};
    const pxl_status status = walk(self, &reader->cancel, &found);
    free(found.text);
    return status;
}

pxl_tiff_file *pxl_tiff_file_retain(pxl_tiff_file *file)
{
    atomic_fetch_add(&file->references, 1);
    return file;
}

void pxl_tiff_file_release(pxl_tiff_file **file)
{
    pxl_tiff_file *self = *file;
    *file = NULL;
    if (!self || atomic_fetch_sub(&self->references, 1) > 1)
        return;
    pxl_tiff_close(&self->handle);
    if (self->handle.descriptor >= 0)
        close(self->handle.descriptor);
    pxl_mutex_destroy(&self->mutex);
    free(self->ring.bytes);
    free((void *)self->profile.data);
    free(self->pages);
    free(self->description.directories);
    free(self->label);
    free(self);
}

pxl_status pxl_tiff_select(pxl_tiff_file *file, const pxl_tiff_page *page)
{
    pxl_tiff_handle *handle = &file->handle;
    if (file->selected == page->directory)
        return PXL_OK;
    file->selected = 0;
    if (!TIFFSetSubDirectory(pxl_tiff_begin(handle), page->directory) || handle->error)
        return pxl_tiff_read_failure(handle);
    pxl_tiff_page now;
    PXL_TRY(pxl_tiff_examine(handle, file->manner, &now));
    if (memcmp(&now.form, &page->form, sizeof now.form) != 0 || now.is_tiled != page->is_tiled ||
        now.piece_width != page->piece_width || now.piece_height != page->piece_height)
        return PXL_FAIL(PXL_ERROR_DATA, "it has changed since it was opened");
    file->selected = page->directory;
    return PXL_OK;
}
