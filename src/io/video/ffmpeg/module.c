/* The module's face: a clip's life, and when its damage is told. */
#include "io/video/ffmpeg/clip.h"

#include <libswscale/swscale.h>

#include <stdlib.h>

static double duration_of(const pxl_container *container)
{
    const AVStream *stream = container->stream;
    const AVFormatContext *format = container->format;
    if (format->duration_estimation_method == AVFMT_DURATION_FROM_BITRATE)
        return 0;
    if (stream->duration > 0)
        return (double)stream->duration * av_q2d(stream->time_base);
    return format->duration > 0 ? (double)format->duration / AV_TIME_BASE : 0;
}

static void describe_clip(const pxl_clip *clip, pxl_clip_facts *facts)
{
    const pxl_container *container = &clip->container;
    const AVCodecParameters *parameters = container->stream->codecpar;
    facts->codec = avcodec_get_name(parameters->codec_id);
    facts->width = (uint64_t)FFMAX(parameters->width, 0);
    facts->height = (uint64_t)FFMAX(parameters->height, 0);
    facts->frame_count = pxl_indexed_frames(container, -1);
    facts->duration = duration_of(container);
    facts->rate[0] = (uint32_t)clip->timeline.rate.num;
    facts->rate[1] = (uint32_t)clip->timeline.rate.den;
    facts->tick = av_q2d(container->stream->time_base);
    facts->live = !container->bytes;
}

static pxl_status open_clip(const pxl_clip_request *request, pxl_clip **opened,
                            pxl_clip_facts *facts)
{
    pxl_clip *clip = *opened = calloc(1, sizeof *clip);
    if (!clip)
        return PXL_OUT_OF_MEMORY("reading video");
    clip->request = *request;
    pxl_mutex_init(&clip->damage.mutex);
    pxl_log_listen_for(clip);
    clip->packet = av_packet_alloc();
    clip->frame = av_frame_alloc();
    if (!clip->packet || !clip->frame)
        return PXL_OUT_OF_MEMORY("reading video");

    pxl_container *container = &clip->container;
    const pxl_status status = pxl_container_open(clip);
    facts->container = container->name;
    PXL_TRY(status);
    const AVRational rate = av_guess_frame_rate(container->format, container->stream, NULL);
    clip->timeline.rate = rate.num > 0 && rate.den > 0 ? rate : (AVRational){0, 1};
    describe_clip(clip, facts);
    pxl_tags_read_stream(clip);
    pxl_damage_forget(clip);
    return pxl_codec_open(clip);
}

static void close_clip(pxl_clip *clip)
{
    if (!clip)
        return;
    sws_freeContext(clip->converter);
    av_frame_free(&clip->frame);
    av_packet_free(&clip->packet);
    avcodec_free_context(&clip->codec);
    pxl_nvdec_close(&clip->nvdec);
    pxl_container_close(clip);
    pxl_log_listen_for(NULL);
    pxl_mutex_destroy(&clip->damage.mutex);
    free(clip);
}

/* Decoding runs ahead, so damage is held back until the frames before it have been given. A reader
 * that stops short of it never hears of it. */
static pxl_status report_damage(pxl_clip *clip)
{
    char words[PXL_WORDS_SIZE] = "a frame has errors";
    const bool is_flawed = clip->has_frame && (clip->frame->decode_error_flags ||
                                               (clip->frame->flags & AV_FRAME_FLAG_CORRUPT));
    const uint64_t packets = clip->has_frame && !is_flawed ? clip->frames_received : UINT64_MAX;
    /* A read that failed is the better explanation, and is given at the end. */
    if (clip->container.failure.status != PXL_OK)
        return PXL_OK;
    if (clip->has_reported_damage || !(pxl_damage_within(clip, packets, words) || is_flawed))
        return PXL_OK;
    clip->has_reported_damage = true;
    return PXL_FAIL(PXL_ERROR_DATA, "it is damaged or cut off (%s)", words);
}

static pxl_status fail_without_frames(pxl_clip *clip)
{
    const pxl_container *container = &clip->container;
    char words[PXL_WORDS_SIZE] = "its video track is empty";
    pxl_damage_within(clip, UINT64_MAX, words);
    if (pxl_container_is(container, "mov") && !pxl_container_can_seek(container))
        return PXL_FAIL(PXL_ERROR_DATA,
                        "no frame can be decoded; an MP4 with its index at the end must be read "
                        "from a file, or be written with -movflags faststart");
    return PXL_FAIL(PXL_ERROR_DATA, "it is damaged or cut off, and no frame can be decoded (%s)",
                    words);
}

static pxl_status decode_next(pxl_clip *clip)
{
    const bool is_first = !clip->has_begun;
    clip->has_begun = true;
    const pxl_status status = is_first ? pxl_timeline_begin(clip) : pxl_codec_decode(clip);
    clip->has_frame = status == PXL_OK;
    clip->has_ended = status != PXL_OK;
    if (status == PXL_OK && !is_first)
        pxl_timeline_advance(clip);
    if (status != PXL_END)
        return status;
    PXL_TRY(pxl_repeat_status(&clip->container.failure));
    return is_first ? fail_without_frames(clip) : report_damage(clip);
}

static pxl_status next_picture(pxl_clip *clip, pxl_picture *picture)
{
    if (!clip->has_frame && !clip->has_ended)
        PXL_TRY(decode_next(clip));
    if (clip->has_ended)
        return PXL_END;
    PXL_TRY(report_damage(clip));
    *picture = (pxl_picture){.number = clip->timeline.number, .time = clip->timeline.time};
    pxl_tags_describe(clip, picture);
    const pxl_status status = pxl_pixels_take(clip, picture);
    clip->has_frame = false;
    clip->has_ended = status != PXL_OK;
    return status;
}

static void release_picture(void *handle)
{
    AVFrame *frame = handle;
    av_frame_free(&frame);
}

const pxl_video_module pxl_ffmpeg_module = {
    .take_log = pxl_log_take,
    .open = open_clip,
    .next = next_picture,
    .close = close_clip,
    .release = release_picture,
};
