/* Regions are read in any order and overlap, but a piece can only be decoded from its start. The
 * latest pieces are kept in a ring in memory. One that has to be decoded a third time, or is too
 * large for the ring, is spilled to a temporary file and read from there. So memory is bounded, and
 * no order of reads makes decoding take more than three times as long. */
#include "io/tiff/pieces.h"

#include "io/path.h"
#include "io/random_access.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define RING_BYTES (UINT64_C(32) << 20)
/* Strips this small are seldom shared by reads, and too many to keep track of. */
#define SMALL_STRIP_BYTES (16 << 10)
#define SPILL_CHUNK_BYTES (1 << 20)

/* A piece's history is its place in the ring, a multiple of the alignment, plus the times that it
 * has been decoded. */
#define ALIGNMENT 16
#define SPILLED 3

static pxl_status make_room(pxl_tiff_ring *ring, uint64_t size, uint64_t *place)
{
    size = pxl_round_up(size, ALIGNMENT);
    if (size > ring->capacity) {
        const uint64_t capacity = pxl_max(size, RING_BYTES);
        uint8_t *bytes = capacity <= pxl_host_memory_bytes() ? malloc(capacity) : NULL;
        if (!bytes)
            return PXL_OUT_OF_MEMORY("a TIFF's strip or tile");
        free(ring->bytes);
        *ring = (pxl_tiff_ring){bytes, capacity, pxl_round_up(ring->head, capacity) + capacity};
    }
    if (ring->head % ring->capacity + size > ring->capacity)
        ring->head = pxl_round_up(ring->head, ring->capacity);
    *place = ring->head;
    ring->head += size;
    return PXL_OK;
}

static bool render(pxl_tiff_handle *handle, const pxl_tiff_page *page, uint64_t piece,
                   uint8_t *pixels)
{
    const uint64_t left = piece % pxl_tiff_pieces_across(page) * page->piece_width;
    const uint64_t top = piece / pxl_tiff_pieces_across(page) * page->piece_height;
    const uint64_t width = pxl_min(page->piece_width, page->form.width - left);
    const uint64_t height = pxl_min(page->piece_height, page->form.height - top);
    TIFFRGBAImage image;
    char reason[1024] = "";
    if (!TIFFRGBAImageBegin(&image, handle->tiff, 1, reason)) {
        snprintf(handle->complaint, sizeof handle->complaint, "%.200s", reason);
        return false;
    }
    image.req_orientation = image.orientation;
    image.col_offset = (int)left;
    image.row_offset = (int)top;
    const bool done = TIFFRGBAImageGet(&image, (void *)pixels, (uint32_t)width, (uint32_t)height);
    TIFFRGBAImageEnd(&image);
    for (uint64_t y = height - 1; y > 0 && width < page->piece_width; y--)
        memmove(pixels + 4 * y * page->piece_width, pixels + 4 * y * width, 4 * width);
    return done;
}

static pxl_status decode(pxl_tiff_file *file, const pxl_tiff_page *page, uint64_t piece,
                         uint8_t *bytes, uint64_t size)
{
    pxl_tiff_handle *handle = &file->handle;
    PXL_TRY(pxl_tiff_select(file, page));
    TIFF *tiff = pxl_tiff_begin(handle);
    bool done = true;
    if (TIFFGetStrileByteCount(tiff, (uint32_t)piece) == 0)
        memset(bytes, 0, size);
    else if (page->form.color == PXL_TIFF_RENDERED)
        done = render(handle, page, piece, bytes);
    else
        done = (page->is_tiled ? TIFFReadEncodedTile : TIFFReadEncodedStrip)(
                   tiff, (uint32_t)piece, bytes, (tmsize_t)size) == (tmsize_t)size;
    return done && !handle->error && !*handle->complaint ? PXL_OK : pxl_tiff_read_failure(handle);
}

/* Returns an errno value. */
static int spill(pxl_piece_cache *cache, const void *bytes, uint64_t size, uint64_t offset)
{
    const int error = cache->has_spill ? 0 : pxl_open_temporary(&cache->spill);
    cache->has_spill = error == 0;
    return error ? error : pxl_write_at(cache->spill, bytes, size, offset);
}

static pxl_status spill_row_by_row(pxl_tiff_file *file, pxl_piece_cache *cache,
                                   const pxl_tiff_page *page, uint64_t piece, uint64_t offset)
{
    const uint64_t row_bytes = pxl_tiff_row_bytes(&page->form, page->piece_width);
    const uint64_t rows = pxl_tiff_piece_rows(page, piece);
    const uint64_t chunk_rows = pxl_divide_up(SPILL_CHUNK_BYTES, row_bytes);
    const uint64_t top = piece % pxl_tiff_pieces_in_plane(page) * page->piece_height;
    const uint16_t plane = (uint16_t)(piece / pxl_tiff_pieces_in_plane(page));
    pxl_tiff_handle *handle = &file->handle;
    uint64_t place;
    PXL_TRY(make_room(&file->ring, chunk_rows * row_bytes, &place));
    PXL_TRY(pxl_tiff_select(file, page));
    uint8_t *chunk = file->ring.bytes + place % file->ring.capacity;
    TIFF *tiff = pxl_tiff_begin(handle);
    if (TIFFScanlineSize64(tiff) != row_bytes)
        return pxl_tiff_read_failure(handle);
    for (uint64_t y = 0; y < rows; y += chunk_rows) {
        const uint64_t count = pxl_min(chunk_rows, rows - y);
        for (uint64_t i = 0; i < count; i++)
            if (TIFFReadScanline(tiff, chunk + i * row_bytes, (uint32_t)(top + y + i), plane) < 0 ||
                *handle->complaint)
                return pxl_tiff_read_failure(handle);
        const int error = spill(cache, chunk, count * row_bytes, offset + y * row_bytes);
        if (error)
            return PXL_FAIL(PXL_ERROR_IO, PXL_TEMPORARY_FAULT(error));
    }
    return PXL_OK;
}

static pxl_status find_history(pxl_piece_cache *cache, uint64_t slot, const pxl_tiff_page *page,
                               pxl_page_history **history)
{
    if (!cache->pages)
        cache->pages = calloc(cache->page_count, sizeof *cache->pages);
    if (!cache->pages)
        return PXL_OUT_OF_MEMORY("reading TIFF");
    *history = &cache->pages[slot];
    if ((*history)->pieces)
        return PXL_OK;
    const uint64_t count = pxl_tiff_pieces_in_plane(page) * pxl_tiff_planes(&page->form);
    (*history)->pieces = calloc(count, sizeof *(*history)->pieces);
    /* The file is sparse: only what is spilled takes room. */
    (*history)->spill_offset = cache->spill_size;
    cache->spill_size += count * pxl_tiff_piece_bytes(page);
    return (*history)->pieces ? PXL_OK : PXL_OUT_OF_MEMORY("reading TIFF");
}

static pxl_status decode_into_ring(pxl_tiff_file *file, const pxl_tiff_page *page, uint64_t piece,
                                   uint64_t size, uint64_t *place, pxl_stored_rows *rows)
{
    PXL_TRY(make_room(&file->ring, size, place));
    uint8_t *bytes = file->ring.bytes + *place % file->ring.capacity;
    *rows = (pxl_stored_rows){.memory = bytes};
    return decode(file, page, piece, bytes, size);
}

pxl_status pxl_tiff_fetch(pxl_tiff_file *file, pxl_piece_cache *cache, uint64_t slot,
                          const pxl_tiff_page *page, uint64_t piece, pxl_stored_rows *rows)
{
    pxl_tiff_ring *ring = &file->ring;
    const uint64_t size =
        pxl_tiff_row_bytes(&page->form, page->piece_width) * pxl_tiff_piece_rows(page, piece);
    uint64_t place = 0;
    if (!page->is_tiled && size <= SMALL_STRIP_BYTES &&
        (page->form.separate || pxl_tiff_pictures(&page->form) == 1))
        return decode_into_ring(file, page, piece, size, &place, rows);

    pxl_page_history *history;
    PXL_TRY(find_history(cache, slot, page, &history));
    uint64_t *state = &history->pieces[piece];
    const uint64_t decoded = *state % ALIGNMENT;
    const uint64_t offset = history->spill_offset + piece * pxl_tiff_piece_bytes(page);
    place = *state - decoded;
    if (place > 0 && ring->head - place <= ring->capacity) {
        *rows = (pxl_stored_rows){.memory = ring->bytes + place % ring->capacity};
        return PXL_OK;
    }
    if (decoded != SPILLED && size > RING_BYTES && cache->may_spill && !page->is_tiled &&
        page->form.color != PXL_TIFF_RENDERED) {
        PXL_TRY(spill_row_by_row(file, cache, page, piece, offset));
        *state = SPILLED;
    }
    if (*state % ALIGNMENT == SPILLED) {
        *rows = (pxl_stored_rows){.descriptor = cache->spill, .offset = offset};
        return PXL_OK;
    }
    PXL_TRY(decode_into_ring(file, page, piece, size, &place, rows));
    /* Without room for a temporary file it is only slower. */
    const bool stays = decoded + 1 == SPILLED &&
                       !(cache->may_spill && spill(cache, rows->memory, size, offset) == 0);
    *state = place + decoded + !stays;
    return PXL_OK;
}

void pxl_piece_cache_clear(pxl_piece_cache *cache)
{
    for (uint64_t i = 0; cache->pages && i < cache->page_count; i++)
        free(cache->pages[i].pieces);
    free(cache->pages);
    if (cache->has_spill)
        close(cache->spill);
    *cache = (pxl_piece_cache){0};
}
