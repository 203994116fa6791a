/* The inside of the FFmpeg module. Functions give the cause of a failure, without the name. */
#ifndef PXL_IO_VIDEO_FFMPEG_CLIP_H
#define PXL_IO_VIDEO_FFMPEG_CLIP_H

#include "base/error.h"
#include "base/platform.h"
#include "io/video/module.h"

#include <libavcodec/avcodec.h>
#include <libavformat/avformat.h>

#include <stdatomic.h>

#define PXL_WORDS_SIZE 160
/* More packets than a decoder holds before it gives a frame. */
#define PXL_RECENT_PACKETS 64

typedef struct pxl_container {
    AVIOContext *bytes; /* null for RTSP */
    AVFormatContext *format;
    AVStream *stream;
    const char *name; /* constant */
    bool is_reading;  /* packets, as opposed to its header */
    bool has_ended;
    int64_t last_position;   /* of the latest packet */
    pxl_kept_status failure; /* of the file or the network, as opposed to their content */
} pxl_container;

typedef struct pxl_nvdec {
    AVBufferRef *device; /* null in software */
    pxl_cuda_stream stream;
    bool was_offered; /* the current format, so that being asked again means a failure */
    bool has_decoded;
    bool has_refused;
    bool has_warned;
} pxl_nvdec;

/* FFmpeg's threads write here too. */
typedef struct pxl_damage {
    pxl_mutex mutex;
    char latest[PXL_WORDS_SIZE]; /* error that FFmpeg has logged */
    char first[PXL_WORDS_SIZE];  /* sign of damage, or "" */
    uint64_t packets;            /* that the decoder had been given by then */
} pxl_damage;

typedef struct pxl_timeline {
    AVRational rate; /* 0/1 if unknown */
    int64_t origin;  /* the first frame's timestamp */
    double shift;    /* that makes up for timestamps that began again */
    double time;     /* these two are the current frame's */
    uint64_t number;
    uint64_t packets_before_key;
    bool has_met_key;
    /* Since the latest seek. */
    int64_t key_deadline; /* while a key frame is awaited, the last timestamp that it may have */
    int64_t landing;      /* the position of the first packet */
    int64_t stamps[PXL_RECENT_PACKETS];
} pxl_timeline;

/* What a stream says once, and means until it says otherwise. */
typedef struct pxl_lasting_tags {
    pxl_turn turn;
    double content_nits;
    double mastering_nits;
    uint32_t crop[4]; /* the container's: top, bottom, left, right */
} pxl_lasting_tags;

struct pxl_clip {
    pxl_clip_request request;
    pxl_container container;
    AVCodecContext *codec;
    AVPacket *packet;
    AVFrame *frame;
    struct SwsContext *converter;
    pxl_nvdec nvdec;
    pxl_damage damage;
    pxl_timeline timeline;
    pxl_lasting_tags tags;
    /* Both since the latest seek. */
    atomic_uint_fast64_t packets_sent;
    uint64_t frames_received;
    bool is_draining;
    bool has_begun;
    bool has_frame; /* that has not been given yet */
    bool has_ended;
    bool has_reported_damage;
    bool has_warned_of_matrix;
};

static inline pxl_status pxl_clip_check_stop(const pxl_clip *clip)
{
    return clip->request.should_stop(clip->request.user)
               ? PXL_FAIL(PXL_ERROR_CANCELLED, "cancelled")
               : PXL_OK;
}

/* container.c. Close even after a failure. */
pxl_status pxl_container_open(pxl_clip *clip);
void pxl_container_close(pxl_clip *clip);
bool pxl_container_is(const pxl_container *container, const char *names);
bool pxl_container_can_seek(const pxl_container *container);

/* The next packet of the video, or PXL_END for whatever reason. */
pxl_status pxl_container_read(pxl_clip *clip, AVPacket *packet);

/* access.c: opens what the request names, and nothing that it refers to. */
pxl_status pxl_access_open(pxl_clip *clip);
void pxl_access_close(pxl_clip *clip);

/* codec.c. */
pxl_status pxl_codec_open(pxl_clip *clip);
void pxl_codec_flush(pxl_clip *clip);

/* Fills the clip's frame, or gives PXL_END. Damage is noted, and is no failure. */
pxl_status pxl_codec_decode(pxl_clip *clip);

/* Also the mark by which the log knows our decoders. */
enum AVPixelFormat pxl_codec_choose_format(AVCodecContext *codec,
                                           const enum AVPixelFormat *offered);

/* nvdec.c. False if the clip is not for NVDEC, after a warning if its device is CUDA's. */
bool pxl_nvdec_open(pxl_clip *clip, const AVCodec *decoder);
void pxl_nvdec_close(pxl_nvdec *nvdec);
bool pxl_nvdec_takes(pxl_clip *clip, const AVCodecContext *codec,
                     const enum AVPixelFormat *offered);

/* timeline.c. Decodes the frame to start from: the first, or one shortly before the start. */
pxl_status pxl_timeline_begin(pxl_clip *clip);
void pxl_timeline_advance(pxl_clip *clip);

/* Whether the packet is to be decoded. PXL_END if a seek has gone too far. */
pxl_status pxl_timeline_admit(pxl_clip *clip, const AVPacket *packet, bool *is_wanted);

/* Frames that MP4's index holds before a position in the file; 0 for other containers. */
uint64_t pxl_indexed_frames(const pxl_container *container, int64_t before);

/* tags.c. */
void pxl_tags_read_stream(pxl_clip *clip);
void pxl_tags_read_frame(pxl_clip *clip);
void pxl_tags_describe(pxl_clip *clip, pxl_picture *picture);

/* pixels.c: moves the clip's frame into a picture that has its tags. */
pxl_status pxl_pixels_take(pxl_clip *clip, pxl_picture *picture);

/* log.c. */
void pxl_log_take(void);
void pxl_log_listen_for(pxl_clip *clip); /* on this thread */
void pxl_damage_note(pxl_clip *clip, const char *words);
void pxl_damage_forget(pxl_clip *clip);

/* Copies the first sign of damage, if there was one within so many packets. */
bool pxl_damage_within(pxl_clip *clip, uint64_t packets, char words[PXL_WORDS_SIZE]);

/* FFmpeg's words for a failure: what it logged last, or else the meaning of its code. They last
 * until this thread's next call. */
const char *pxl_explain(pxl_clip *clip, int code);

#endif
