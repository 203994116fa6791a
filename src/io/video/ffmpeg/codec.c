/* From packets to frames, by NVDEC or in software. */
#include "io/video/ffmpeg/clip.h"

#include "base/checked.h"

#include <libavutil/pixdesc.h>

/* FFmpeg gains nothing from more. Each thread also delays a live stream by a frame. */
#define MOST_THREADS 16
#define MOST_LIVE_THREADS 4
/* Surfaces for the pictures that have been read ahead, beyond those that FFmpeg keeps spare. */
#define EXTRA_SURFACES 2
#define MOST_FAILURES_IN_A_ROW 1000

enum AVPixelFormat pxl_codec_choose_format(AVCodecContext *codec, const enum AVPixelFormat *offered)
{
    if (codec->hw_device_ctx && pxl_nvdec_takes(codec->opaque, codec, offered))
        return AV_PIX_FMT_CUDA;
    while (*offered != AV_PIX_FMT_NONE &&
           (av_pix_fmt_desc_get(*offered)->flags & AV_PIX_FMT_FLAG_HWACCEL))
        offered++;
    return *offered;
}

static int software_threads(const pxl_clip *clip)
{
    const unsigned asked = clip->request.threads;
    /* Frame threads wait for each other, so one more keeps the cores busy. */
    return (int)pxl_min(asked + (asked > 1),
                        clip->container.bytes ? MOST_THREADS : MOST_LIVE_THREADS);
}

static pxl_status open_decoder(pxl_clip *clip, const AVCodec *decoder, bool for_nvdec)
{
    const AVStream *stream = clip->container.stream;
    avcodec_free_context(&clip->codec);
    AVCodecContext *codec = clip->codec = avcodec_alloc_context3(decoder);
    if (!codec || avcodec_parameters_to_context(codec, stream->codecpar) < 0)
        return PXL_OUT_OF_MEMORY("a video decoder");
    codec->opaque = clip;
    codec->get_format = pxl_codec_choose_format;
    codec->pkt_timebase = stream->time_base;
    /* FFmpeg would leave NVDEC's left and top edges on. */
    codec->apply_cropping = 0;
    if (clip->request.max_pixels)
        codec->max_pixels = (int64_t)clip->request.max_pixels;
    codec->thread_count = for_nvdec ? 1 : software_threads(clip);
    if (for_nvdec) {
        codec->extra_hw_frames = EXTRA_SURFACES;
        codec->hw_device_ctx = av_buffer_ref(clip->nvdec.device);
    }
    const int code = avcodec_open2(codec, decoder, NULL);
    if (code < 0)
        return PXL_FAIL(PXL_ERROR_DATA, "its %s video cannot be decoded (%s)",
                        avcodec_get_name(decoder->id), pxl_explain(clip, code));
    return PXL_OK;
}

pxl_status pxl_codec_open(pxl_clip *clip)
{
    const enum AVCodecID id = clip->container.stream->codecpar->codec_id;
    const AVCodec *decoder = avcodec_find_decoder(id);
    if (!decoder)
        return PXL_FAIL(PXL_ERROR_UNSUPPORTED, "the installed FFmpeg cannot decode its video (%s)",
                        id == AV_CODEC_ID_NONE ? "an unknown codec" : avcodec_get_name(id));
    return open_decoder(clip, decoder, pxl_nvdec_open(clip, decoder));
}

void pxl_codec_flush(pxl_clip *clip)
{
    avcodec_flush_buffers(clip->codec);
    atomic_store(&clip->packets_sent, 0);
    clip->frames_received = 0;
    clip->is_draining = false;
    pxl_damage_forget(clip);
}

static pxl_status send_packet(pxl_clip *clip)
{
    atomic_fetch_add(&clip->packets_sent, 1);
    int code = avcodec_send_packet(clip->codec, clip->packet);
    /* FFmpeg would carry on in software by itself, but with NVDEC's single thread. */
    if (clip->nvdec.has_refused && !clip->nvdec.has_decoded && clip->codec->hw_device_ctx) {
        pxl_damage_forget(clip);
        PXL_TRY(open_decoder(clip, clip->codec->codec, false));
        code = avcodec_send_packet(clip->codec, clip->packet);
    }
    if (clip->nvdec.was_offered) {
        clip->nvdec.was_offered = false;
        clip->nvdec.has_decoded = true;
    }
    if (clip->packet->flags & AV_PKT_FLAG_CORRUPT)
        pxl_damage_note(clip, "a frame's data is incomplete");
    if (code < 0)
        pxl_damage_note(clip, pxl_explain(clip, code));
    return PXL_OK;
}

static pxl_status feed(pxl_clip *clip)
{
    pxl_status status = PXL_OK;
    for (bool is_wanted = false; status == PXL_OK && !is_wanted;) {
        status = pxl_container_read(clip, clip->packet);
        if (status == PXL_OK)
            status = pxl_timeline_admit(clip, clip->packet, &is_wanted);
    }
    if (status != PXL_END)
        return status == PXL_OK ? send_packet(clip) : status;
    /* This asks for the frames that were held back for reordering. */
    clip->is_draining = true;
    const int code = avcodec_send_packet(clip->codec, NULL);
    if (code < 0 && code != AVERROR_EOF)
        pxl_damage_note(clip, pxl_explain(clip, code));
    return PXL_OK;
}

pxl_status pxl_codec_decode(pxl_clip *clip)
{
    for (unsigned failures = 0; failures < MOST_FAILURES_IN_A_ROW;) {
        const int code = avcodec_receive_frame(clip->codec, clip->frame);
        if (code >= 0) {
            clip->frames_received++;
            pxl_tags_read_frame(clip);
            return PXL_OK;
        }
        if (code == AVERROR_EOF || (code == AVERROR(EAGAIN) && clip->is_draining))
            break;
        if (code == AVERROR(EAGAIN)) {
            failures = 0;
            PXL_TRY(feed(clip));
        } else {
            failures++;
            pxl_damage_note(clip, pxl_explain(clip, code));
        }
    }
    return PXL_END;
}
