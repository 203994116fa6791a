/* Frames' times and numbers, and seeking to the start. Times count from the first frame. */
#include "io/video/ffmpeg/clip.h"

#include "base/checked.h"

#include <math.h>

#define DEFAULT_RATE 25.0
/* A timestamp that falls by more than this has begun again, as where recordings were joined. */
#define LONGEST_STUMBLE 0.5
#define LEAST_STEP 0.001
/* Packets. Some streams mark no key frames at all. */
#define LONGEST_WAIT_FOR_KEY 600

static double rate_of(const pxl_timeline *timeline)
{
    return timeline->rate.num > 0 ? av_q2d(timeline->rate) : DEFAULT_RATE;
}

/* NAN if the frame has no timestamp. */
static double stamped_time(const pxl_clip *clip)
{
    const int64_t stamp = clip->frame->best_effort_timestamp;
    if (stamp == AV_NOPTS_VALUE || clip->timeline.origin == AV_NOPTS_VALUE)
        return NAN;
    const AVRational base = clip->container.stream->time_base;
    return ((double)stamp - (double)clip->timeline.origin) * base.num / base.den;
}

void pxl_timeline_advance(pxl_clip *clip)
{
    pxl_timeline *timeline = &clip->timeline;
    const double expected = timeline->time + 1 / rate_of(timeline);
    const double time = stamped_time(clip) + timeline->shift;
    timeline->number++;
    if (timeline->origin == AV_NOPTS_VALUE) {
        timeline->time = (double)timeline->number / rate_of(timeline);
    } else if (isnan(time)) {
        timeline->time = expected;
    } else if (time < timeline->time - LONGEST_STUMBLE) {
        timeline->shift += expected - time;
        timeline->time = expected;
    } else {
        timeline->time = time > timeline->time ? time : timeline->time + LEAST_STEP;
    }
}

pxl_status pxl_timeline_admit(pxl_clip *clip, const AVPacket *packet, bool *is_wanted)
{
    pxl_timeline *timeline = &clip->timeline;
    *is_wanted = false;
    if (!timeline->has_met_key && !(packet->flags & AV_PKT_FLAG_KEY)) {
        /* Decoders make grey mush of a live stream before its first key frame. */
        if (++timeline->packets_before_key < LONGEST_WAIT_FOR_KEY && !clip->container.bytes)
            return PXL_OK;
    } else {
        timeline->has_met_key = true;
    }
    if (timeline->key_deadline != AV_NOPTS_VALUE) {
        if (packet->dts != AV_NOPTS_VALUE && packet->dts > timeline->key_deadline)
            return PXL_END;
        if (!(packet->flags & AV_PKT_FLAG_KEY))
            return PXL_OK;
        timeline->key_deadline = AV_NOPTS_VALUE;
        timeline->landing = packet->pos;
    }
    const uint64_t sent = atomic_load(&clip->packets_sent);
    if (sent < PXL_RECENT_PACKETS)
        timeline->stamps[sent] = packet->flags & AV_PKT_FLAG_DISCARD ? INT64_MAX : packet->pts;
    *is_wanted = true;
    return PXL_OK;
}

uint64_t pxl_indexed_frames(const pxl_container *container, int64_t before)
{
    /* A fragmented file counts no frames, and its index grows as it is read. */
    if (!pxl_container_is(container, "mov") || container->stream->nb_frames <= 0)
        return 0;
    uint64_t count = 0;
    const AVIndexEntry *entry;
    for (int i = 0; (entry = avformat_index_get_entry(container->stream, i)); i++) {
        if (entry->pos == before)
            break;
        count += !(entry->flags & AVINDEX_DISCARD_FRAME);
    }
    return count;
}

/* Exact where there is a full index, whatever the rate. Frames that follow the key frame in the
 * file but are shown before it count too. */
static uint64_t number_after_seek(const pxl_clip *clip, double time)
{
    const pxl_timeline *timeline = &clip->timeline;
    if (pxl_indexed_frames(&clip->container, -1) == 0)
        return (uint64_t)llround(time * rate_of(timeline));
    uint64_t number = pxl_indexed_frames(&clip->container, timeline->landing);
    for (uint64_t i = 0; i < pxl_min(atomic_load(&clip->packets_sent), PXL_RECENT_PACKETS); i++)
        number += timeline->stamps[i] < clip->frame->best_effort_timestamp;
    return number;
}

static int64_t stamp_at(const pxl_clip *clip, double time)
{
    const AVRational base = clip->container.stream->time_base;
    const double stamp = (double)clip->timeline.origin + round(time * base.den / base.num);
    return (int64_t)fmin(stamp, 0x1p62);
}

/* PXL_END unless this leads to a frame at or before the start. */
static pxl_status try_seek(pxl_clip *clip, double target)
{
    pxl_container *container = &clip->container;
    if (av_seek_frame(container->format, container->stream->index, stamp_at(clip, target),
                      AVSEEK_FLAG_BACKWARD) < 0)
        return PXL_END;
    const int64_t start = stamp_at(clip, clip->request.start);
    container->has_ended = false;
    clip->timeline.key_deadline = start;
    pxl_codec_flush(clip);
    PXL_TRY(pxl_codec_decode(clip));
    const double time = stamped_time(clip);
    if (!(time >= 0) || clip->frame->best_effort_timestamp > start)
        return PXL_END;
    clip->timeline.time = time;
    clip->timeline.number = number_after_seek(clip, time);
    /* Frames that lead a key frame miss what came before it, which is no damage. */
    pxl_damage_forget(clip);
    return PXL_OK;
}

static pxl_status decode_first(pxl_clip *clip)
{
    clip->timeline.key_deadline = AV_NOPTS_VALUE;
    PXL_TRY(pxl_codec_decode(clip));
    /* Broadcasts are joined, and recorded, from between key frames. That is no damage. */
    const bool is_broadcast =
        !clip->container.bytes || pxl_container_is(&clip->container, "mpegts");
    if (is_broadcast && clip->timeline.packets_before_key > 0)
        pxl_damage_forget(clip);
    return PXL_OK;
}

/* Not every container can seek to its own first frame. */
static pxl_status begin_again(pxl_clip *clip)
{
    pxl_container_close(clip);
    PXL_TRY(pxl_container_open(clip));
    pxl_codec_flush(clip);
    return decode_first(clip);
}

/* Containers without an index land anywhere near a time, and those with one may choose a key frame
 * that is shown after it. So what decodes is checked, and the seek repeated from further back. */
static pxl_status seek_to_start(pxl_clip *clip)
{
    double margin = 0;
    while (margin < clip->request.start) {
        const pxl_status status = try_seek(clip, clip->request.start - margin);
        if (status != PXL_END)
            return status;
        margin = fmax(0.5, 4 * margin);
    }
    return begin_again(clip);
}

/* The first frame is always decoded: headers are not to be trusted with its timestamp. */
pxl_status pxl_timeline_begin(pxl_clip *clip)
{
    pxl_timeline *timeline = &clip->timeline;
    const pxl_container *container = &clip->container;
    PXL_TRY(decode_first(clip));
    const bool is_stamped = !(container->format->iformat->flags & AVFMT_NOTIMESTAMPS);
    timeline->origin = is_stamped ? clip->frame->best_effort_timestamp : AV_NOPTS_VALUE;
    if (clip->request.start > 0 && timeline->origin != AV_NOPTS_VALUE &&
        pxl_container_can_seek(container))
        return seek_to_start(clip);
    return PXL_OK;
}
