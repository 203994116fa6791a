/* Decoding and nothing else, which is the limit for video to JPEG. */
#include "video_race.h"

#include <libavcodec/avcodec.h>
#include <libavformat/avformat.h>
#include <libavutil/hwcontext.h>

#include <string.h>

#define MUST_AV(call)                 \
    do {                              \
        if ((call) < 0)               \
            STOP("%s failed", #call); \
    } while (0)

typedef struct decoding {
    AVFormatContext *format;
    AVCodecContext *codec;
    AVPacket *packet;
    AVFrame *frame;
    int stream;
} decoding;

/* One context for all streams, since a GPU takes turns between contexts. */
static AVBufferRef *shared_context(const pxl_device *device)
{
    static AVBufferRef *context;
    pxl_device_info info = {.struct_size = sizeof info};
    MUST(pxl_device_describe(device, &info));
    if (!context)
        MUST_AV(av_hwdevice_ctx_create(&context, AV_HWDEVICE_TYPE_CUDA, info.id + strlen("cuda:"),
                                       NULL, 0));
    return av_buffer_ref(context);
}

static void *open_clip(const char *clip, pxl_device *device, const char *folder, int threads)
{
    (void)folder;
    decoding *self = must_allocate(sizeof *self);
    const AVCodec *decoder = NULL;
    MUST_AV(avformat_open_input(&self->format, clip, NULL, NULL));
    MUST_AV(self->stream =
                av_find_best_stream(self->format, AVMEDIA_TYPE_VIDEO, -1, -1, &decoder, 0));
    self->codec = avcodec_alloc_context3(decoder);
    self->packet = av_packet_alloc();
    self->frame = av_frame_alloc();
    if (!self->codec || !self->packet || !self->frame)
        STOP("out of memory");
    MUST_AV(
        avcodec_parameters_to_context(self->codec, self->format->streams[self->stream]->codecpar));
    self->codec->hw_device_ctx = shared_context(device);
    self->codec->thread_count = threads;
#ifdef AV_HWACCEL_FLAG_UNSAFE_OUTPUT
    /* Spares the copy that later versions make of each frame. */
    self->codec->hwaccel_flags |= AV_HWACCEL_FLAG_UNSAFE_OUTPUT;
#endif
    MUST_AV(avcodec_open2(self->codec, decoder, NULL));
    return self;
}

static bool decode_frame(void *stream)
{
    decoding *self = stream;
    int code;
    while ((code = avcodec_receive_frame(self->codec, self->frame)) == AVERROR(EAGAIN)) {
        av_packet_unref(self->packet);
        if (av_read_frame(self->format, self->packet) < 0)
            MUST_AV(avcodec_send_packet(self->codec, NULL));
        else if (self->packet->stream_index == self->stream)
            MUST_AV(avcodec_send_packet(self->codec, self->packet));
    }
    if (code != AVERROR_EOF && (code < 0 || self->frame->format != AV_PIX_FMT_CUDA))
        STOP("FFmpeg did not decode the clip by NVDEC");
    return code == 0;
}

static void close_clip(void *stream)
{
    decoding *self = stream;
    av_frame_free(&self->frame);
    av_packet_free(&self->packet);
    avcodec_free_context(&self->codec);
    avformat_close_input(&self->format);
    free(self);
}

const video_contender nvdec_contender = {open_clip, decode_frame, close_clip};
