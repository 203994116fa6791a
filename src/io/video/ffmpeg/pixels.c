/* A frame's pixels as an image of ours: cropped, and converted if we lack their format. */
#include "io/video/ffmpeg/clip.h"

#include "base/checked.h"

#include <libavutil/hwcontext.h>
#include <libavutil/pixdesc.h>
#include <libswscale/swscale.h>

#include <string.h>

/* The same on every processor. */
#define EXACTLY (SWS_BICUBIC | SWS_ACCURATE_RND | SWS_BITEXACT | SWS_FULL_CHR_H_INT)

/* Full range, spelt as formats of their own. */
static const enum AVPixelFormat plain_formats[][2] = {
    {AV_PIX_FMT_YUVJ411P, AV_PIX_FMT_YUV411P}, {AV_PIX_FMT_YUVJ420P, AV_PIX_FMT_YUV420P},
    {AV_PIX_FMT_YUVJ422P, AV_PIX_FMT_YUV422P}, {AV_PIX_FMT_YUVJ440P, AV_PIX_FMT_YUV440P},
    {AV_PIX_FMT_YUVJ444P, AV_PIX_FMT_YUV444P},
};

/* Our formats have FFmpeg's names. */
static pxl_format ours_of(enum AVPixelFormat theirs)
{
    const char *name = av_get_pix_fmt_name(theirs);
    for (int format = 1; name && pxl_format_describe((pxl_format)format); format++)
        if (strcmp(pxl_format_describe((pxl_format)format)->name, name) == 0)
            return (pxl_format)format;
    return PXL_FORMAT_NONE;
}

static bool is_rgb(const AVPixFmtDescriptor *format)
{
    return format->flags & (AV_PIX_FMT_FLAG_RGB | AV_PIX_FMT_FLAG_PAL | AV_PIX_FMT_FLAG_BAYER);
}

static bool is_yuv(const AVPixFmtDescriptor *format)
{
    return !is_rgb(format) && format->nb_components >= 3;
}

/* The nearest format of ours that loses no chroma. */
static enum AVPixelFormat stand_in_for(const AVPixFmtDescriptor *format, bool is_hdr)
{
    const bool is_deep = format->comp[0].depth > 8;
    if ((format->flags & AV_PIX_FMT_FLAG_ALPHA) && !is_hdr)
        return is_deep ? AV_PIX_FMT_RGBA64LE : AV_PIX_FMT_RGBA;
    if (is_rgb(format) && !is_hdr)
        return is_deep ? AV_PIX_FMT_RGB48LE : AV_PIX_FMT_RGB24;
    if (!is_yuv(format) && !is_hdr)
        return is_deep ? AV_PIX_FMT_GRAY16LE : AV_PIX_FMT_GRAY8;
    if (format->log2_chroma_w == 0)
        return is_deep ? AV_PIX_FMT_YUV444P10LE : AV_PIX_FMT_YUV444P;
    if (format->log2_chroma_h == 0)
        return is_deep ? AV_PIX_FMT_YUV422P10LE : AV_PIX_FMT_YUV422P;
    return is_deep ? AV_PIX_FMT_YUV420P10LE : AV_PIX_FMT_YUV420P;
}

/* Gives libswscale the matrix and the range, and `layout` those of the result. */
static void settle_colors(pxl_clip *clip, const AVPixFmtDescriptor *from,
                          const AVPixFmtDescriptor *to, pxl_image_desc *layout)
{
    static const int spaces[] = {[PXL_MATRIX_BT601] = SWS_CS_ITU601,
                                 [PXL_MATRIX_BT709] = SWS_CS_ITU709,
                                 [PXL_MATRIX_BT2020] = SWS_CS_BT2020};
    const bool is_full = layout->range == PXL_RANGE_FULL || !is_yuv(from);
    const bool is_high_definition = clip->frame->width >= 1280 || clip->frame->height > 576;
    const pxl_matrix assumed = is_high_definition && !is_full ? PXL_MATRIX_BT709 : PXL_MATRIX_BT601;
    const int *weights = sws_getCoefficients(spaces[layout->matrix ? layout->matrix : assumed]);
    sws_setColorspaceDetails(clip->converter, weights, is_full, weights, is_full, 0, 1 << 16,
                             1 << 16);
    if (is_rgb(from) || is_rgb(to))
        layout->range = PXL_RANGE_FULL;
}

static pxl_status convert(pxl_clip *clip, pxl_picture *picture, AVFrame *result)
{
    const AVFrame *frame = clip->frame;
    const AVPixFmtDescriptor *from = av_pix_fmt_desc_get(frame->format);
    result->format = stand_in_for(from, picture->display.transfer != PXL_TRANSFER_SDR);
    result->width = frame->width;
    result->height = frame->height;
    clip->converter = sws_getCachedContext(clip->converter, frame->width, frame->height,
                                           frame->format, frame->width, frame->height,
                                           result->format, EXACTLY, NULL, NULL, NULL);
    if (!clip->converter)
        return PXL_FAIL(PXL_ERROR_UNSUPPORTED, "its pixel format, %s, cannot be converted",
                        from->name);
    if (av_frame_get_buffer(result, 0) < 0)
        return PXL_OUT_OF_MEMORY("a frame");
    settle_colors(clip, from, av_pix_fmt_desc_get(result->format), &picture->layout);
    if (sws_scale(clip->converter, (const uint8_t *const *)frame->data, frame->linesize, 0,
                  frame->height, result->data, result->linesize) < 0)
        return PXL_FAIL(PXL_ERROR_UNSUPPORTED, "its %s frames cannot be converted", from->name);
    return PXL_OK;
}

/* `crop` is top, bottom, left, right. One that would leave nothing is a mistake, and is ignored. */
static void crop_layout(pxl_image_desc *layout, const uint64_t crop[4])
{
    if (pxl_add(crop[0], crop[1]) >= layout->height || pxl_add(crop[2], crop[3]) >= layout->width)
        return;
    const pxl_format_info *format = pxl_format_describe(layout->format);
    /* Chroma cannot be cut in half, so an odd edge moves the picture by a pixel. */
    const pxl_component chroma = format->components[1];
    const uint64_t left = crop[2] >> chroma.shift_x << chroma.shift_x;
    const uint64_t top = crop[0] >> chroma.shift_y << chroma.shift_y;
    for (unsigned i = 0; i < format->plane_count; i++)
        layout->planes[i] = (uint8_t *)layout->planes[i] +
                            (int64_t)pxl_format_rows(layout->format, i, top) * layout->pitches[i] +
                            pxl_format_row_bytes(layout->format, i, left);
    layout->height -= crop[0] + crop[1];
    layout->width -= crop[2] + crop[3];
}

static void describe_pixels(const AVFrame *frame, pxl_format format, pxl_image_desc *layout)
{
    layout->width = (uint64_t)frame->width;
    layout->height = (uint64_t)frame->height;
    layout->format = format;
    layout->memory = frame->hw_frames_ctx ? PXL_MEMORY_DEVICE : PXL_MEMORY_HOST;
    for (unsigned i = 0; i < pxl_format_describe(format)->plane_count; i++) {
        layout->planes[i] = frame->data[i];
        layout->pitches[i] = frame->linesize[i];
    }
    if (pxl_format_describe(format)->model != PXL_MODEL_YUV)
        layout->matrix = PXL_MATRIX_DEFAULT;
    /* Encoders tag RGB as limited by habit, and FFmpeg takes no notice either. */
    if (pxl_format_describe(format)->model == PXL_MODEL_RGB)
        layout->range = PXL_RANGE_FULL;
}

static enum AVPixelFormat stored_format(AVFrame *frame, pxl_image_desc *layout)
{
    if (frame->hw_frames_ctx)
        return ((const AVHWFramesContext *)frame->hw_frames_ctx->data)->sw_format;
    for (size_t i = 0; i < PXL_COUNT(plain_formats); i++) {
        if (frame->format == plain_formats[i][0]) {
            frame->format = plain_formats[i][1];
            layout->range = PXL_RANGE_FULL;
        }
    }
    return frame->format;
}

pxl_status pxl_pixels_take(pxl_clip *clip, pxl_picture *picture)
{
    AVFrame *frame = clip->frame;
    const uint32_t *more = clip->tags.crop;
    const uint64_t own_crop[4] = {frame->crop_top, frame->crop_bottom, frame->crop_left,
                                  frame->crop_right};
    const uint64_t container_crop[4] = {more[0], more[1], more[2], more[3]};
    const enum AVPixelFormat stored = stored_format(frame, &picture->layout);
    const AVPixFmtDescriptor *about = av_pix_fmt_desc_get(stored);
    pxl_format format = ours_of(stored);
    if (!about || (!format && frame->hw_frames_ctx))
        return PXL_FAIL(PXL_ERROR_UNSUPPORTED, "its decoder gave frames in an unknown format");
    AVFrame *taken = av_frame_alloc();
    if (!taken)
        return PXL_OUT_OF_MEMORY("a frame");

    if (format && (picture->display.transfer == PXL_TRANSFER_SDR || is_yuv(about))) {
        av_frame_move_ref(taken, frame);
    } else {
        const pxl_status status = convert(clip, picture, taken);
        if (status != PXL_OK) {
            av_frame_free(&taken);
            return status;
        }
        format = ours_of(taken->format);
    }
    describe_pixels(taken, format, &picture->layout);
    crop_layout(&picture->layout, own_crop);
    crop_layout(&picture->layout, container_crop);
    picture->transparent = pxl_format_describe(format)->has_alpha;
    picture->stream = clip->nvdec.stream;
    picture->handle = taken;
    return PXL_OK;
}
