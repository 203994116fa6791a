/* PNG, through libpng. It reports failures by longjmp(), so all that needs freeing lives in a
 * struct that belongs to the caller of the function with the setjmp(). */
#include "base/checked.h"
#include "io/decoder.h"
#include "io/sink.h"

#include <string.h>

#define SIGNATURE "\x89PNG\r\n\x1A\n"

static bool recognize_png(const uint8_t *start)
{
    return memcmp(start, SIGNATURE, strlen(SIGNATURE)) == 0;
}

#if PXL_WITH_PNG

#include <png.h>

/* The most that deflate can shrink anything. */
#define DEFLATE_RATIO 1032
#define LARGEST_CHUNK ((size_t)64 << 20)
/* Higher levels take much longer, and gain little on photographs. */
#define COMPRESSION_LEVEL 3

/* By channels less one, and by whether samples have 16 bits. */
static const pxl_format formats[4][2] = {{PXL_FORMAT_GRAY8, PXL_FORMAT_GRAY16},
                                         {PXL_FORMAT_GRAY_ALPHA8, PXL_FORMAT_GRAY_ALPHA16},
                                         {PXL_FORMAT_RGB8, PXL_FORMAT_RGB16},
                                         {PXL_FORMAT_RGBA8, PXL_FORMAT_RGBA16}};

typedef struct session {
    png_structp png;
    png_infop info;
    pxl_reader *reader; /* one of these two */
    pxl_sink *sink;
    pxl_status status;
} session;

static void on_error(png_structp png, png_const_charp reason)
{
    session *self = png_get_error_ptr(png);
    if (self->status == PXL_OK && self->reader)
        self->status = PXL_FAIL(PXL_ERROR_DATA, "it is a damaged PNG file (%s)", reason);
    else if (self->status == PXL_OK)
        self->status =
            PXL_FAIL(PXL_ERROR_IO, "cannot write %s as PNG (%s)", self->sink->file.path, reason);
    png_longjmp(png, 1);
}

/* Warnings are about side chunks, never about pixels. */
static void on_warning(png_structp png, png_const_charp reason)
{
    (void)png;
    (void)reason;
}

static void transfer(png_structp png, png_bytep bytes, size_t size)
{
    session *self = png_get_io_ptr(png);
    self->status = self->reader ? pxl_reader_read(self->reader, bytes, size)
                                : pxl_sink_put(self->sink, bytes, size);
    if (self->status != PXL_OK)
        png_error(png, "");
}

static void flush_nothing(png_structp png)
{
    (void)png;
}

static pxl_status keep_metadata(const session *self, pxl_photo_metadata *metadata)
{
    png_charp name;
    int compression;
    png_bytep bytes;
    png_uint_32 size;
    if (png_get_iCCP(self->png, self->info, &name, &compression, &bytes, &size))
        PXL_TRY(pxl_metadata_set_profile(metadata, (pxl_bytes){bytes, size}));
    if (!png_get_eXIf_1(self->png, self->info, &size, &bytes))
        return PXL_OK;
    const pxl_bytes prefix = {(const uint8_t *)PXL_EXIF_PREFIX, PXL_EXIF_PREFIX_SIZE};
    return pxl_metadata_add(metadata, PXL_MARKER_APP1, prefix, (pxl_bytes){bytes, size});
}

/* Comes before libpng allocates its rows, whose size is also the header's word alone. */
static pxl_status make_frame(const session *self, pxl_decoder *decoder, pxl_frame **frame)
{
    const int type = png_get_color_type(self->png, self->info);
    const unsigned depth = png_get_bit_depth(self->png, self->info);
    const bool has_alpha =
        (type & PNG_COLOR_MASK_ALPHA) || png_get_valid(self->png, self->info, PNG_INFO_tRNS);
    const unsigned channels = (type & PNG_COLOR_MASK_COLOR ? 3 : 1) + has_alpha;
    const pxl_image_desc shape = {.width = png_get_image_width(self->png, self->info),
                                  .height = png_get_image_height(self->png, self->info),
                                  .format = formats[channels - 1][depth == 16]};
    const uint64_t packed = pxl_multiply(png_get_rowbytes(self->png, self->info), shape.height);
    PXL_TRY(pxl_decoder_new_frame(decoder, &shape, packed / DEFLATE_RATIO, frame));
    (*frame)->facts.info.transparent = has_alpha;
    return PXL_OK;
}

static pxl_status decode(session *self, pxl_decoder *decoder, pxl_frame **frame)
{
    png_structp png = self->png;
    png_set_read_fn(png, self, transfer);
    png_set_user_limits(png, PXL_MAX_SIDE, PXL_MAX_SIDE);
    png_set_chunk_malloc_max(png, LARGEST_CHUNK);
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER,
                                (png_const_bytep) "tEXt\0zTXt\0iTXt\0sPLT", 4);
    /* Otherwise a damaged tRNS or eXIf would be dropped without a word. */
    png_set_crc_action(png, PNG_CRC_ERROR_QUIT, PNG_CRC_ERROR_QUIT);
    png_read_info(png, self->info);
    PXL_TRY(make_frame(self, decoder, frame));

    const pxl_image_desc *layout = &(*frame)->layout;
    png_set_expand(png);
    png_set_swap(png);
    const int passes = png_set_interlace_handling(png);
    png_read_update_info(png, self->info);
    if (png_get_rowbytes(png, self->info) != pxl_format_row_bytes(layout->format, 0, layout->width))
        png_error(png, "its transparency does not suit its colour type");
    for (int pass = 0; pass < passes; pass++) {
        for (uint64_t y = 0; y < layout->height; y++) {
            PXL_TRY(pxl_cancel_check(&self->reader->cancel));
            png_read_row(png, pxl_row(layout, 0, y), NULL);
        }
    }
    png_read_end(png, self->info);
    return keep_metadata(self, &(*frame)->facts.metadata);
}

static pxl_status try_decode(session *self, pxl_decoder *decoder, pxl_frame **frame)
{
    if (setjmp(png_jmpbuf(self->png)))
        return self->status;
    return decode(self, decoder, frame);
}

static pxl_status read_png(pxl_decoder *decoder, pxl_frame **frame)
{
    PXL_TRY(pxl_another_image(&decoder->reader, SIGNATURE));
    session self = {.reader = &decoder->reader};
    self.png = png_create_read_struct(PNG_LIBPNG_VER_STRING, &self, on_error, on_warning);
    self.info = png_create_info_struct(self.png);
    const pxl_status status =
        self.info ? try_decode(&self, decoder, frame) : PXL_OUT_OF_MEMORY("reading PNG");
    png_destroy_read_struct(&self.png, &self.info, NULL);
    if (status == PXL_OK)
        decoder->ended = pxl_file_has_no_other_image(&decoder->reader, SIGNATURE);
    return status;
}

static void set_metadata(const session *self, const pxl_photo_metadata *metadata, bool is_gray)
{
    const pxl_metadata wanted = self->sink->options.metadata;
    const pxl_bytes profile = pxl_metadata_profile_for(metadata, is_gray);
    const pxl_bytes exif = pxl_metadata_exif(metadata);
    /* A profile that libpng finds invalid is left out. */
    png_set_benign_errors(self->png, 1);
    if (wanted != PXL_METADATA_NONE && profile.size > 0)
        png_set_iCCP(self->png, self->info, "ICC profile", PNG_COMPRESSION_TYPE_BASE, profile.data,
                     (png_uint_32)profile.size);
    if (wanted == PXL_METADATA_ALL && exif.size > 0)
        png_set_eXIf_1(self->png, self->info, (png_uint_32)exif.size, (png_bytep)exif.data);
}

static pxl_status encode(session *self, const pxl_frame *frame, const pxl_image_desc *pixels)
{
    const pxl_format_info *format = pxl_format_describe(pixels->format);
    const bool is_gray = format->model == PXL_MODEL_GRAY;
    png_structp png = self->png;
    PXL_TRY(pxl_sink_begin_frame(self->sink, frame));
    png_set_write_fn(png, self, transfer, flush_nothing);
    png_set_user_limits(png, PXL_MAX_SIDE, PXL_MAX_SIDE);
    png_set_compression_level(png, COMPRESSION_LEVEL);
    png_set_IHDR(
        png, self->info, (png_uint_32)pixels->width, (png_uint_32)pixels->height, format->bits,
        (is_gray ? 0 : PNG_COLOR_MASK_COLOR) | (format->has_alpha ? PNG_COLOR_MASK_ALPHA : 0),
        PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    set_metadata(self, &frame->facts.metadata, is_gray);
    png_write_info(png, self->info);
    png_set_swap(png);
    for (uint64_t y = 0; y < pixels->height; y++) {
        PXL_TRY(pxl_cancel_check(&self->sink->file.cancel));
        png_write_row(png, pxl_row(pixels, 0, y));
    }
    png_write_end(png, NULL);
    return pxl_sink_end_frame(self->sink, frame);
}

static pxl_status try_encode(session *self, const pxl_frame *frame, const pxl_image_desc *pixels)
{
    if (setjmp(png_jmpbuf(self->png)))
        return self->status;
    return encode(self, frame, pixels);
}

static pxl_status write_png(pxl_sink *sink, pxl_frame *frame)
{
    const pxl_format_info *format = pxl_format_describe(frame->layout.format);
    const pxl_conversion conversion =
        pxl_sink_conversion(sink, formats[format->component_count - 1][pxl_needs_words(frame)]);
    pxl_frame *converted;
    PXL_TRY(pxl_sink_convert(sink, frame, conversion, &converted));
    session self = {.sink = sink};
    self.png = png_create_write_struct(PNG_LIBPNG_VER_STRING, &self, on_error, on_warning);
    self.info = png_create_info_struct(self.png);
    const pxl_status status =
        self.info ? try_encode(&self, frame, &converted->layout) : PXL_OUT_OF_MEMORY("writing PNG");
    png_destroy_write_struct(&self.png, &self.info);
    pxl_frame_release(&converted);
    return status;
}

#else

#define LEFT_OUT "this build has no PNG support; install libpng-dev and build again"

static pxl_status refuse_input(pxl_decoder *decoder)
{
    (void)decoder;
    return PXL_FAIL(PXL_ERROR_UNSUPPORTED, LEFT_OUT);
}

static pxl_status refuse_output(pxl_sink *sink)
{
    (void)sink;
    return PXL_FAIL(PXL_ERROR_UNSUPPORTED, LEFT_OUT);
}

#endif

const pxl_input_format pxl_png_input = {
    .name = "png",
    .extensions = "png",
    .recognize = recognize_png,
#if PXL_WITH_PNG
    .read = read_png,
#else
    .open = refuse_input,
#endif
};

const pxl_output_format pxl_png_output = {
    .name = "png",
    .extensions = "png",
    .most_bits = 16,
#if PXL_WITH_PNG
    .write = write_png,
#else
    .open = refuse_output,
#endif
};
