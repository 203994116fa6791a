#include "io/recognize.h"

#include "base/checked.h"

#include <string.h>
#include <unistd.h>

static const pxl_input_format *const formats[] = {&pxl_jpeg_input, &pxl_png_input, &pxl_pnm_input,
                                                  &pxl_tiff_input, &pxl_y4m_input};

#define PIPE_VIDEO "pipe it in with: ffmpeg -i FILE -f yuv4mpegpipe - | pixlane run - ..."

/* Formats that people will try, so that they are told what to do instead. */
static const struct foreign_format {
    const char *name;
    const char *signature;
    size_t offset;
    const char *extensions;
} foreign_formats[] = {
    {"WebP", "WEBP", 8, "webp"},    {"HEIF", "ftyphei", 4, "heic heif"},
    {"AVIF", "ftypavi", 4, "avif"}, {"BMP", "BM", 0, "bmp"},
    {"PAM", "P7\n", 0, "pam"},
};

pxl_status pxl_check_is_file(const char *path)
{
    if (strstr(path, "://") && access(path, F_OK) != 0)
        return PXL_FAIL(
            PXL_ERROR_UNSUPPORTED,
            "addresses begin with http://, https://, rtsp:// or rtsps://; for others, " PIPE_VIDEO);
    return PXL_OK;
}

static const pxl_input_format *format_by_extension(const char *path)
{
    for (size_t i = 0; i < PXL_COUNT(formats); i++)
        if (pxl_word_in(pxl_path_extension(path), formats[i]->extensions))
            return formats[i];
    return NULL;
}

static const struct foreign_format *foreign_by_extension(const char *path)
{
    for (size_t i = 0; i < PXL_COUNT(foreign_formats); i++)
        if (pxl_word_in(pxl_path_extension(path), foreign_formats[i].extensions))
            return &foreign_formats[i];
    return NULL;
}

static const struct foreign_format *foreign_by_signature(const uint8_t *start)
{
    for (size_t i = 0; i < PXL_COUNT(foreign_formats); i++) {
        const struct foreign_format *format = &foreign_formats[i];
        if (memcmp(start + format->offset, format->signature, strlen(format->signature)) == 0)
            return format;
    }
    return NULL;
}

static bool has_raw_extension(const char *path)
{
    pxl_format format;
    return pxl_word_in(pxl_path_extension(path), pxl_raw_input.extensions) ||
           pxl_format_parse(pxl_path_extension(path), &format, NULL) == PXL_OK;
}

static void peek_start(pxl_reader *reader, uint8_t start[PXL_SIGNATURE_SIZE])
{
    const pxl_bytes held = pxl_reader_peek(reader, PXL_SIGNATURE_SIZE);
    memset(start, 0, PXL_SIGNATURE_SIZE);
    if (held.size > 0)
        memcpy(start, held.data, pxl_min(held.size, PXL_SIGNATURE_SIZE));
}

static bool has_video_signature(const uint8_t *start)
{
    return memcmp(start + 4, "ftyp", 4) == 0 || memcmp(start, "\x1A\x45\xDF\xA3", 4) == 0 ||
           memcmp(start + 8, "AVI ", 4) == 0 || memcmp(start, "GIF8", 4) == 0;
}

static bool has_video_extension(const char *path)
{
    return pxl_word_in(pxl_path_extension(path), pxl_video_input.extensions);
}

bool pxl_looks_like_video(pxl_decoder *decoder)
{
    uint8_t start[PXL_SIGNATURE_SIZE];
    peek_start(&decoder->reader, start);
    return has_video_signature(start) || has_video_extension(decoder->path);
}

/* Spares the loading of FFmpeg for what is plainly something else. */
static pxl_status check_may_be_video(const char *path, const uint8_t *start)
{
    const struct foreign_format *foreign = foreign_by_signature(start);
    if (!foreign && has_video_signature(start))
        return PXL_OK;
    if (!foreign)
        foreign = foreign_by_extension(path);
    if (foreign)
        return PXL_FAIL(PXL_ERROR_UNSUPPORTED,
                        "this version does not read %s files; convert it to PNG first",
                        foreign->name);
    const pxl_input_format *named = format_by_extension(path);
    if (named)
        return PXL_FAIL(PXL_ERROR_DATA,
                        "it is damaged, cut off or misnamed: it does not begin as a %s file does",
                        named->name);
    return PXL_OK;
}

pxl_status pxl_recognize(pxl_decoder *decoder)
{
    uint8_t start[PXL_SIGNATURE_SIZE];
    peek_start(&decoder->reader, start);
    PXL_TRY(decoder->reader.failure);
    if (pxl_reader_look(&decoder->reader) < 0)
        return PXL_FAIL(PXL_ERROR_DATA, "it is empty");

    const char *path = decoder->path;
    const bool said_raw = decoder->options->width && !format_by_extension(path) &&
                          !foreign_by_extension(path) && !has_video_extension(path);
    for (size_t i = 0; i < PXL_COUNT(formats) && !decoder->format; i++)
        if (formats[i]->recognize(start) && !(said_raw && formats[i]->weak_signature))
            decoder->format = formats[i];
    if (!decoder->format && (said_raw || has_raw_extension(path)))
        decoder->format = &pxl_raw_input;
    if (decoder->format)
        return PXL_OK;
    PXL_TRY(check_may_be_video(path, start));
    decoder->format = &pxl_video_input;
    return PXL_OK;
}

bool pxl_is_image_name(const char *path, const pxl_source_options *options)
{
    /* Pictures that cannot be read are included, so that they are reported and not just missing. */
    return format_by_extension(path) || foreign_by_extension(path) ||
           pxl_word_in(pxl_path_extension(path), "gif") ||
           (options->width && has_raw_extension(path));
}
