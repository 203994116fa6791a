/* Reading JPEG, through libjpeg-turbo. Failures leave it by longjmp(), so all that needs freeing
 * lives in a struct that belongs to the caller of the function with the setjmp(). */
#include "base/checked.h"
#include "io/decoder.h"

#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <jpeglib.h>

#include <jerror.h>

#define SIGNATURE "\xFF\xD8\xFF"
#define MARKER_APP13 (JPEG_APP0 + 13)
/* libjpeg's time grows with the square of the segments, and with the scans times the pixels. */
#define MOST_SEGMENTS 4096
#define MOST_SCANS 500
#define LONGEST_FILL ((size_t)32 << 10)

typedef struct session {
    struct jpeg_decompress_struct jpeg;
    struct jpeg_error_mgr errors;
    struct jpeg_source_mgr source;
    struct jpeg_progress_mgr progress;
    jmp_buf escape;
    pxl_reader *reader;
    size_t lent; /* bytes of the reader's buffer that libjpeg was last given */
    pxl_status status;
} session;

static bool recognize_jpeg(const uint8_t *start)
{
    return memcmp(start, SIGNATURE, strlen(SIGNATURE)) == 0;
}

static _Noreturn void escape(session *self, pxl_status status)
{
    self->status = status;
    longjmp(self->escape, 1);
}

static void on_error(j_common_ptr jpeg)
{
    const int code = jpeg->err->msg_code;
    char reason[JMSG_LENGTH_MAX];
    jpeg->err->format_message(jpeg, reason);
    if (code == JERR_OUT_OF_MEMORY)
        escape(jpeg->client_data, PXL_OUT_OF_MEMORY("reading JPEG"));
    if (code == JERR_BAD_PRECISION || code == JERR_SOF_UNSUPPORTED)
        escape(jpeg->client_data,
               PXL_FAIL(PXL_ERROR_UNSUPPORTED, "only lossy 8-bit JPEG can be read (%s)", reason));
    escape(jpeg->client_data, PXL_FAIL(PXL_ERROR_DATA, "it is a damaged JPEG file (%s)", reason));
}

/* After most warnings libjpeg goes on with made-up pixels. These come from sound cameras. */
static void on_message(j_common_ptr jpeg, int level)
{
    static const int harmless[] = {JWRN_EXTRANEOUS_DATA, JWRN_JFIF_MAJOR, JWRN_NOT_SEQUENTIAL,
                                   JWRN_ADOBE_XFORM, JWRN_BOGUS_ICC};
    if (level >= 0)
        return;
    for (size_t i = 0; i < PXL_COUNT(harmless); i++)
        if (jpeg->err->msg_code == harmless[i])
            return;
    on_error(jpeg);
}

static void on_progress(j_common_ptr jpeg)
{
    session *self = jpeg->client_data;
    if (self->jpeg.input_scan_number > MOST_SCANS)
        escape(self, PXL_FAIL(PXL_ERROR_UNSUPPORTED, "it has more than %d scans", MOST_SCANS));
    if (pxl_cancel_check(&self->reader->cancel) != PXL_OK)
        escape(self, PXL_ERROR_CANCELLED);
}

/* Consumes what libjpeg has used, and takes back the rest. */
static void settle_with_reader(session *self)
{
    pxl_reader_consume(self->reader, self->lent - self->source.bytes_in_buffer);
    self->lent = 0;
    self->source.bytes_in_buffer = 0;
}

static boolean fill(j_decompress_ptr jpeg)
{
    session *self = jpeg->client_data;
    size_t segments = 0;
    for (jpeg_saved_marker_ptr marker = jpeg->marker_list; marker; marker = marker->next)
        if (++segments > MOST_SEGMENTS)
            escape(self, PXL_FAIL(PXL_ERROR_UNSUPPORTED, "it has more than %d metadata segments",
                                  MOST_SEGMENTS));
    pxl_reader_consume(self->reader, self->lent);
    const pxl_bytes held = pxl_reader_peek(self->reader, 1);
    if (held.size == 0)
        escape(self, pxl_reader_cut_off(self->reader));
    self->lent = pxl_min(held.size, LONGEST_FILL);
    self->source.next_input_byte = held.data;
    self->source.bytes_in_buffer = self->lent;
    return TRUE;
}

static void skip(j_decompress_ptr jpeg, long count)
{
    session *self = jpeg->client_data;
    settle_with_reader(self);
    const pxl_status status = pxl_reader_skip(self->reader, count > 0 ? (uint64_t)count : 0);
    if (status != PXL_OK)
        escape(self, status);
}

static void do_nothing(j_decompress_ptr jpeg)
{
    (void)jpeg;
}

static void prepare(session *self)
{
    jpeg_create_decompress(&self->jpeg);
    self->source = (struct jpeg_source_mgr){.init_source = do_nothing,
                                            .fill_input_buffer = fill,
                                            .skip_input_data = skip,
                                            .resync_to_restart = jpeg_resync_to_restart,
                                            .term_source = do_nothing};
    self->progress.progress_monitor = on_progress;
    self->jpeg.src = &self->source;
    self->jpeg.progress = &self->progress;
    static const int kept[] = {PXL_MARKER_APP1, PXL_MARKER_APP2, MARKER_APP13, JPEG_COM};
    for (size_t i = 0; i < PXL_COUNT(kept); i++)
        jpeg_save_markers(&self->jpeg, kept[i], 0xFFFF);
}

/* APP2 holds the profile, and offsets to further images that would be wrong in another file. */
static pxl_status keep_metadata(session *self, pxl_photo_metadata *metadata)
{
    for (jpeg_saved_marker_ptr marker = self->jpeg.marker_list; marker; marker = marker->next)
        if (marker->marker != PXL_MARKER_APP2)
            PXL_TRY(pxl_metadata_add(metadata, marker->marker, (pxl_bytes){0},
                                     (pxl_bytes){marker->data, marker->data_length}));
    JOCTET *profile;
    unsigned size;
    if (!jpeg_read_icc_profile(&self->jpeg, &profile, &size))
        return PXL_OK;
    const pxl_status status = pxl_metadata_set_profile(metadata, (pxl_bytes){profile, size});
    free(profile);
    return status;
}

/* MPF and XMP may announce the same attachments. */
static uint64_t attachment_bytes(const session *self)
{
    uint64_t most = 0;
    for (jpeg_saved_marker_ptr marker = self->jpeg.marker_list; marker; marker = marker->next)
        most = pxl_max(most, pxl_announced_attachment_bytes(
                                 marker->marker, (pxl_bytes){marker->data, marker->data_length}));
    return most;
}

/* False if nothing can follow them. Editors drop attachments and keep their announcement. */
static bool pass_attachments(pxl_reader *reader, uint64_t size)
{
    if (size == 0)
        return true;
    /* For the padding that it passes over. */
    (void)pxl_another_image(reader, SIGNATURE);
    return pxl_reader_skip(reader, size) == PXL_OK;
}

/* Huffman coding spends at least a bit on each block. Arithmetic coding has no useful floor. */
static uint64_t least_bytes(const struct jpeg_decompress_struct *jpeg)
{
    const jpeg_component_info *first = &jpeg->comp_info[0];
    return jpeg->arith_code ? 0 : (uint64_t)first->width_in_blocks * first->height_in_blocks / 8;
}

/* Without colour management. Adobe's files, which are nearly all, store the inks inverted. */
static void inks_to_rgb(const uint8_t *inks, bool inverted, uint64_t width, uint8_t *rgb)
{
    const unsigned flip = inverted ? 0 : 255;
    for (uint64_t x = 0; x < width; x++, inks += 4)
        for (unsigned c = 0; c < 3; c++)
            *rgb++ = (uint8_t)(((inks[c] ^ flip) * (inks[3] ^ flip) + 127) / 255);
}

static void read_rows(struct jpeg_decompress_struct *jpeg, const pxl_image_desc *layout)
{
    JSAMPARRAY inks = NULL;
    if (jpeg->out_color_space == JCS_CMYK)
        inks = jpeg->mem->alloc_sarray((j_common_ptr)jpeg, JPOOL_IMAGE, 4 * jpeg->output_width, 1);
    while (jpeg->output_scanline < jpeg->output_height) {
        JSAMPROW row = pxl_row(layout, 0, jpeg->output_scanline);
        jpeg_read_scanlines(jpeg, inks ? inks : &row, 1);
        if (inks)
            inks_to_rgb(*inks, jpeg->saw_Adobe_marker, layout->width, row);
    }
}

static pxl_status decode(session *self, pxl_decoder *decoder, pxl_frame **frame)
{
    struct jpeg_decompress_struct *jpeg = &self->jpeg;
    prepare(self);
    jpeg_read_header(jpeg, TRUE);
    if (jpeg->out_color_space == JCS_UNKNOWN)
        return PXL_FAIL(PXL_ERROR_UNSUPPORTED, "its %d components are not grey, colour or CMYK",
                        jpeg->num_components);
    const bool is_gray = jpeg->out_color_space == JCS_GRAYSCALE;
    const pxl_image_desc shape = {.width = jpeg->image_width,
                                  .height = jpeg->image_height,
                                  .format = is_gray ? PXL_FORMAT_GRAY8 : PXL_FORMAT_RGB8};
    settle_with_reader(self);
    PXL_TRY(pxl_decoder_new_frame(decoder, &shape, least_bytes(jpeg), frame));
    PXL_TRY(keep_metadata(self, &(*frame)->facts.metadata));
    const uint64_t attached = attachment_bytes(self);

    jpeg_start_decompress(jpeg);
    read_rows(jpeg, &(*frame)->layout);
    jpeg_finish_decompress(jpeg);
    settle_with_reader(self);
    decoder->ended = !pass_attachments(&decoder->reader, attached) ||
                     pxl_file_has_no_other_image(&decoder->reader, SIGNATURE);
    return decoder->reader.failure;
}

static pxl_status try_decode(session *self, pxl_decoder *decoder, pxl_frame **frame)
{
    if (setjmp(self->escape))
        return self->status;
    return decode(self, decoder, frame);
}

static pxl_status read_jpeg(pxl_decoder *decoder, pxl_frame **frame)
{
    PXL_TRY(pxl_another_image(&decoder->reader, SIGNATURE));
    session self = {.reader = &decoder->reader};
    self.jpeg.client_data = &self;
    self.jpeg.err = jpeg_std_error(&self.errors);
    self.errors.error_exit = on_error;
    self.errors.emit_message = on_message;
    const pxl_status status = try_decode(&self, decoder, frame);
    jpeg_destroy_decompress(&self.jpeg);
    return status;
}

const pxl_input_format pxl_jpeg_input = {
    .name = "jpeg",
    .extensions = "jpg jpeg jpe jfif mjpg mjpeg",
    .recognize = recognize_jpeg,
    .weak_signature = true,
    .read = read_jpeg,
};
