#include "io/recognize.h"

#include "base/checked.h"

#include <string.h>
#include <unistd.h>

static const pxl_input_format *const formats[] = {&pxl_jpeg_input, &pxl_png_input, &pxl_pnm_input,
                                                  &pxl_y4m_input};

#define CONVERT_FIRST "convert it to PNG first"
#define PIPE_VIDEO "pipe it in with: ffmpeg -i FILE -f yuv4mpegpipe - | pixlane run - ..."

/* Formats that people will try, so that they are told what to do instead. */
static const struct foreign_format {
    const char *name;
    const char *signature;
    size_t offset;
    const char *extensions;
    bool is_still;
} foreign_formats[] = {
    {"TIFF", "II*", 0, "tif tiff", true},
    {"GIF", "GIF8", 0, "gif", true},
    {"WebP", "WEBP", 8, "webp", true},
    {"HEIF", "ftyphei", 4, "heic heif", true},
    {"AVIF", "ftypavi", 4, "avif", true},
    {"BMP", "BM", 0, "bmp", true},
    {"PAM", "P7\n", 0, "pam", true},
    {"video", "ftyp", 4, "mp4 m4v mov", false},
    {"video", "\x1A\x45\xDF\xA3", 0, "mkv webm", false},
    {"video", "AVI ", 8, "avi ts mts mpg mpeg flv h264 h265 264 265 hevc ivf", false},
};

pxl_status pxl_check_is_file(const char *path)
{
    if (strncmp(path, "/dev/video", strlen("/dev/video")) == 0)
        return PXL_FAIL(PXL_ERROR_UNSUPPORTED, "this version does not read cameras; " PIPE_VIDEO);
    if (strstr(path, "://") && access(path, F_OK) != 0)
        return PXL_FAIL(PXL_ERROR_UNSUPPORTED,
                        "this version does not read network addresses; " PIPE_VIDEO);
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

static pxl_status refuse(const char *path, const uint8_t *start)
{
    const pxl_input_format *named = format_by_extension(path);
    const struct foreign_format *foreign = foreign_by_signature(start);
    if (!foreign)
        foreign = foreign_by_extension(path);
    if (foreign)
        return PXL_FAIL(PXL_ERROR_UNSUPPORTED, "this version does not read %s files; %s",
                        foreign->name, foreign->is_still ? CONVERT_FIRST : PIPE_VIDEO);
    if (named)
        return PXL_FAIL(PXL_ERROR_DATA,
                        "it is damaged, cut off or misnamed: it does not begin as a %s file does",
                        named->name);
    return PXL_FAIL(PXL_ERROR_DATA, "it is not JPEG, PNG, PNM or Y4M; if it holds raw frames, "
                                    "give --size WxH and --format");
}

pxl_status pxl_recognize(pxl_decoder *decoder)
{
    const pxl_bytes held = pxl_reader_peek(&decoder->reader, PXL_SIGNATURE_SIZE);
    PXL_TRY(decoder->reader.failure);
    if (held.size == 0)
        return PXL_FAIL(PXL_ERROR_DATA, "it is empty");
    uint8_t start[PXL_SIGNATURE_SIZE] = {0};
    memcpy(start, held.data, pxl_min(held.size, sizeof start));

    const char *path = decoder->path;
    const bool said_raw =
        decoder->options->width && !format_by_extension(path) && !foreign_by_extension(path);
    for (size_t i = 0; i < PXL_COUNT(formats) && !decoder->format; i++)
        if (formats[i]->recognize(start) && !(said_raw && formats[i]->weak_signature))
            decoder->format = formats[i];
    if (!decoder->format && (said_raw || has_raw_extension(path)))
        decoder->format = &pxl_raw_input;
    return decoder->format ? PXL_OK : refuse(path, start);
}

bool pxl_is_image_name(const char *path, const pxl_source_options *options)
{
    /* Pictures that cannot be read are included, so that they are reported and not just missing. */
    const struct foreign_format *foreign = foreign_by_extension(path);
    return format_by_extension(path) || (foreign && foreign->is_still) ||
           (options->width && has_raw_extension(path));
}
