/* Finding the video among a container's tracks, and reading its packets. */
#include "io/video/ffmpeg/clip.h"

#include <libavutil/avstring.h>
#include <libavutil/opt.h>

#include <stdlib.h>

/* A reader that goes on failing has lost its place for good. */
#define MOST_FAILURES_IN_A_ROW 100
#define NOT_MOVING (AV_DISPOSITION_ATTACHED_PIC | AV_DISPOSITION_TIMED_THUMBNAILS)

bool pxl_container_is(const pxl_container *container, const char *names)
{
    return av_match_name(names, container->format->iformat->name);
}

bool pxl_container_can_seek(const pxl_container *container)
{
    return container->bytes && (container->bytes->seekable & AVIO_SEEKABLE_NORMAL) &&
           !(container->format->iformat->flags & AVFMT_NOTIMESTAMPS);
}

/* The track marked as the default, and among equals the largest. */
static int64_t merit_of(const AVStream *stream)
{
    const AVCodecParameters *parameters = stream->codecpar;
    if (parameters->codec_type != AVMEDIA_TYPE_VIDEO || (stream->disposition & NOT_MOVING))
        return -1;
    return (int64_t)parameters->width * parameters->height +
           (stream->disposition & AV_DISPOSITION_DEFAULT ? INT64_C(1) << 62 : 0);
}

static AVStream *best_stream(const AVFormatContext *format)
{
    AVStream *best = NULL;
    for (unsigned i = 0; i < format->nb_streams; i++)
        if (merit_of(format->streams[i]) > (best ? merit_of(best) : -1))
            best = format->streams[i];
    return best;
}

/* Probing decodes a frame on one core, which for 4K takes as long as NVDEC does for thirty. H.264
 * needs it all the same, to learn how far frames are reordered. */
static bool header_is_enough(const pxl_container *container)
{
    const AVStream *stream = best_stream(container->format);
    return pxl_container_is(container, "mov") && stream && stream->nb_frames > 1 &&
           stream->codecpar->codec_id == AV_CODEC_ID_HEVC && stream->codecpar->width > 0 &&
           stream->r_frame_rate.num > 0;
}

static pxl_status probe_streams(pxl_clip *clip)
{
    AVFormatContext *format = clip->container.format;
    const unsigned count = format->nb_streams;
    AVDictionary **options = calloc(count + 1, sizeof(AVDictionary *));
    if (!options)
        return PXL_OUT_OF_MEMORY("reading video");
    for (unsigned i = 0; i < count && clip->request.max_pixels; i++)
        av_dict_set_int(&options[i], "max_pixels", (int64_t)clip->request.max_pixels, 0);
    /* If this fails, decoding will find out what can be read. */
    (void)avformat_find_stream_info(format, options);
    for (unsigned i = 0; i < count; i++)
        av_dict_free(&options[i]);
    free(options);
    return pxl_clip_check_stop(clip);
}

static pxl_status fail_without_video(const pxl_container *container)
{
    PXL_TRY(pxl_repeat_status(&container->failure));
    bool has_audio = false;
    bool has_cover = false;
    for (unsigned i = 0; i < container->format->nb_streams; i++) {
        const AVStream *stream = container->format->streams[i];
        has_audio |= stream->codecpar->codec_type == AVMEDIA_TYPE_AUDIO;
        has_cover |= stream->disposition & AV_DISPOSITION_ATTACHED_PIC;
    }
    return PXL_FAIL(PXL_ERROR_DATA, "it has no video%s%s", has_audio ? ", only audio" : " track",
                    has_audio && has_cover ? " and cover art" : "");
}

pxl_status pxl_container_open(pxl_clip *clip)
{
    pxl_container *container = &clip->container;
    *container = (pxl_container){.last_position = -1};
    PXL_TRY(pxl_access_open(clip));
    if (!header_is_enough(container))
        PXL_TRY(probe_streams(clip));
    container->stream = best_stream(container->format);
    if (!container->stream)
        return fail_without_video(container);
    container->name = container->format->iformat->name;
    for (unsigned i = 0; i < container->format->nb_streams; i++)
        if (container->format->streams[i] != container->stream)
            container->format->streams[i]->discard = AVDISCARD_ALL;
    return PXL_OK;
}

void pxl_container_close(pxl_clip *clip)
{
    pxl_access_close(clip);
    clip->container.stream = NULL;
}

/* Some readers take a file that stops short for one that has ended. */
static bool ended_early(const pxl_container *container)
{
    if (pxl_container_is(container, "mov")) {
        const int count = avformat_index_get_entries_count(container->stream);
        const AVIndexEntry *last = avformat_index_get_entry(container->stream, count - 1);
        return last && last->size > 0 && last->pos > container->last_position;
    }
    int64_t packet_size = 0;
    if (!pxl_container_is(container, "mpegts") ||
        av_opt_get_int(container->format->priv_data, "ts_packetsize", 0, &packet_size) < 0)
        return false;
    const int64_t size = avio_size(container->bytes);
    return packet_size > 0 && size > 0 && size % packet_size != 0;
}

static void note_end(pxl_clip *clip, int code)
{
    pxl_container *container = &clip->container;
    const int error = container->bytes ? container->bytes->error : code;
    container->has_ended = true;
    if (container->failure.status != PXL_OK)
        return;
    if (!clip->request.read && error < 0 && error != AVERROR_EOF && error != AVERROR_INVALIDDATA) {
        char reason[AV_ERROR_MAX_STRING_SIZE];
        av_strerror(error, reason, sizeof reason);
        pxl_keep_status(&container->failure,
                        PXL_FAIL(PXL_ERROR_IO, "the connection broke: %s", reason));
    } else if (ended_early(container)) {
        pxl_damage_note(clip, "it ends before its last frame does");
    } else if (code != AVERROR_EOF) {
        pxl_damage_note(clip, pxl_explain(clip, code));
    }
}

pxl_status pxl_container_read(pxl_clip *clip, AVPacket *packet)
{
    pxl_container *container = &clip->container;
    for (unsigned failures = 0; !container->has_ended;) {
        av_packet_unref(packet);
        container->is_reading = true;
        const int code = av_read_frame(container->format, packet);
        container->is_reading = false;
        PXL_TRY(pxl_clip_check_stop(clip));
        if (code >= 0 && packet->stream_index == container->stream->index && packet->size > 0) {
            container->last_position = packet->pos;
            return PXL_OK;
        }
        if (code >= 0 || code == AVERROR(EAGAIN))
            continue;
        const bool has_more = !container->bytes || !avio_feof(container->bytes);
        if (code == AVERROR_INVALIDDATA && has_more && ++failures < MOST_FAILURES_IN_A_ROW)
            pxl_damage_note(clip, pxl_explain(clip, code));
        else
            note_end(clip, code);
    }
    return PXL_END;
}
