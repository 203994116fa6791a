/* Opening the one thing that the user named. Some formats are lists of other files and addresses;
 * those known are refused by name, and whatever else asks to open something is told no. */
#include "io/video/ffmpeg/clip.h"

#include <libavutil/avstring.h>

#include <errno.h>

#define BUFFER_SIZE (64 << 10)
#define SILENCE_MICROSECONDS "30000000"

#define PLAYLISTS "hls,dash,concat,imf,sdp,rtp,sap,vobsub,webm_dash_manifest,avisynth,vapoursynth"
/* FFmpeg would draw these as pictures, and tells them mostly by their extension. */
#define TEXTS "tty,bin,xbin,adf,idf"

static int should_stop(void *user)
{
    const pxl_clip *clip = user;
    return clip->request.should_stop(clip->request.user);
}

static int read_bytes(void *user, uint8_t *bytes, int capacity)
{
    pxl_clip *clip = user;
    size_t count = 0;
    const pxl_status status =
        clip->request.read(clip->request.user, bytes, (size_t)capacity, &count);
    if (status == PXL_OK)
        return count ? (int)count : AVERROR_EOF;
    pxl_keep_status(&clip->container.failure, status);
    return AVERROR_EXIT;
}

/* libavformat turns every other kind of seek into these two. */
static int64_t seek_bytes(void *user, int64_t offset, int whence)
{
    const pxl_clip *clip = user;
    if (whence & AVSEEK_SIZE)
        return (int64_t)clip->request.size;
    if ((whence & ~AVSEEK_FORCE) != SEEK_SET || offset < 0)
        return AVERROR(EINVAL);
    return clip->request.seek(clip->request.user, (uint64_t)offset) == PXL_OK ? offset
                                                                              : AVERROR(EIO);
}

static int refuse_to_open(AVFormatContext *format, AVIOContext **bytes, const char *name, int flags,
                          AVDictionary **options)
{
    (void)format;
    (void)bytes;
    (void)name;
    (void)flags;
    (void)options;
    return AVERROR(EPERM);
}

static pxl_status fail_to_connect(pxl_clip *clip, int code)
{
    PXL_TRY(pxl_clip_check_stop(clip));
    char reason[AV_ERROR_MAX_STRING_SIZE];
    av_strerror(code, reason, sizeof reason);
    /* A name that does not resolve, or a failed handshake, has no code of its own. */
    return PXL_FAIL(PXL_ERROR_IO, "cannot open it: %s",
                    code == AVERROR(EIO) ? pxl_explain(clip, code) : reason);
}

static pxl_status open_local_bytes(pxl_clip *clip)
{
    if (clip->request.size)
        PXL_TRY(clip->request.seek(clip->request.user, 0));
    uint8_t *buffer = av_malloc(BUFFER_SIZE);
    if (buffer)
        clip->container.bytes = avio_alloc_context(buffer, BUFFER_SIZE, 0, clip, read_bytes, NULL,
                                                   clip->request.size ? seek_bytes : NULL);
    if (clip->container.bytes)
        return PXL_OK;
    av_free(buffer);
    return PXL_OUT_OF_MEMORY("reading video");
}

static pxl_status open_http_bytes(pxl_clip *clip)
{
    AVDictionary *options = NULL;
    av_dict_set(&options, "protocol_whitelist", "http,https,httpproxy,tcp,tls", 0);
    av_dict_set(&options, "rw_timeout", SILENCE_MICROSECONDS, 0);
    av_dict_set(&options, "tls_verify", "1", 0);
    const int code = avio_open2(&clip->container.bytes, clip->request.name, AVIO_FLAG_READ,
                                &(AVIOInterruptCB){should_stop, clip}, &options);
    av_dict_free(&options);
    return code >= 0 ? PXL_OK : fail_to_connect(clip, code);
}

/* FFmpeg takes any file with a JPEG somewhere in it for Motion JPEG, so that a PDF or a
 * microscope's file would give its preview. One that begins with a JPEG never comes here. */
static bool only_holds_a_jpeg(const pxl_clip *clip, const AVInputFormat *kind, int score)
{
    return clip->request.read && score <= AVPROBE_SCORE_RETRY && av_match_name("mjpeg", kind->name);
}

static pxl_status recognize(pxl_clip *clip, const AVInputFormat **kind)
{
    pxl_container *container = &clip->container;
    const int score =
        av_probe_input_buffer2(container->bytes, kind, clip->request.name, NULL, 0, 0);
    PXL_TRY(pxl_repeat_status(&container->failure));
    const int error = container->bytes->error;
    if (score < 0 && error < 0 && error != AVERROR_EOF)
        return fail_to_connect(clip, error);
    if (score < 0 || av_match_name((*kind)->name, TEXTS) || ((*kind)->flags & AVFMT_NOFILE) ||
        only_holds_a_jpeg(clip, *kind, score))
        return PXL_FAIL(PXL_ERROR_DATA, "it is not in a format that FFmpeg knows");
    /* A low score is a guess, which the header has yet to bear out. */
    if (score > AVPROBE_SCORE_RETRY || av_match_name((*kind)->name, PLAYLISTS))
        container->name = (*kind)->name;
    if (av_match_name((*kind)->name, PLAYLISTS))
        return PXL_FAIL(PXL_ERROR_UNSUPPORTED,
                        "it is a list of other files or addresses (%s), which pixlane does not "
                        "follow; name the video itself",
                        (*kind)->name);
    return PXL_OK;
}

static pxl_status read_header(pxl_clip *clip, const AVInputFormat *kind, AVDictionary **options)
{
    pxl_container *container = &clip->container;
    container->format = avformat_alloc_context();
    if (!container->format)
        return PXL_OUT_OF_MEMORY("reading video");
    container->format->pb = container->bytes;
    container->format->io_open = refuse_to_open;
    container->format->interrupt_callback = (AVIOInterruptCB){should_stop, clip};
    const int code = avformat_open_input(&container->format, clip->request.name, kind, options);
    if (code >= 0)
        return PXL_OK;
    PXL_TRY(pxl_repeat_status(&container->failure));
    if (!container->bytes)
        return fail_to_connect(clip, code);
    return PXL_FAIL(PXL_ERROR_DATA, "it is damaged or cut off, and cannot be opened (%s)",
                    pxl_explain(clip, code));
}

pxl_status pxl_access_open(pxl_clip *clip)
{
    const bool is_rtsp = !clip->request.read && av_strstart(clip->request.name, "rtsp", NULL);
    const AVInputFormat *kind = NULL;
    AVDictionary *options = NULL;
    if (is_rtsp) {
        av_dict_set(&options, "protocol_whitelist", "tcp,tls,udp,rtp", 0);
        av_dict_set(&options, "allowed_media_types", "video", 0);
        /* UDP loses packets whenever we are slow to read them. */
        av_dict_set(&options, "rtsp_flags", "prefer_tcp", 0);
        av_dict_set(&options, "timeout", SILENCE_MICROSECONDS, 0);
    } else {
        PXL_TRY(clip->request.read ? open_local_bytes(clip) : open_http_bytes(clip));
        PXL_TRY(recognize(clip, &kind));
        av_dict_set(&options, "protocol_whitelist", "none", 0);
    }
    const pxl_status status = read_header(clip, kind, &options);
    av_dict_free(&options);
    return status;
}

void pxl_access_close(pxl_clip *clip)
{
    pxl_container *container = &clip->container;
    avformat_close_input(&container->format);
    if (!clip->request.read) {
        avio_closep(&container->bytes);
    } else if (container->bytes) {
        av_freep(&container->bytes->buffer);
        avio_context_free(&container->bytes);
    }
}
