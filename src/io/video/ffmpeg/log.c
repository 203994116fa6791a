/* FFmpeg's log. It must not reach standard error, and it is the only place where some damage shows:
 * the HEVC decoder and the Matroska reader complain there and then report success. */
#include "io/video/ffmpeg/clip.h"

#include "base/checked.h"

#include <string.h>

static _Thread_local pxl_clip *listener;

/* Errors that sound files cause, that are not about pixels, or that only echo the one before. */
static const char *const idle_words[] = {"SEI",
                                         "VUI",
                                         "mmco",
                                         "number of reference frames",
                                         "short term buffer state",
                                         "Dolby",
                                         "RPU",
                                         "Failed setup for"};

void pxl_log_listen_for(pxl_clip *clip)
{
    listener = clip;
}

static bool is_telling(const char *words)
{
    for (size_t i = 0; i < PXL_COUNT(idle_words); i++)
        if (strstr(words, idle_words[i]))
            return false;
    return *words;
}

static bool means_damage(const AVCodecContext *codec, bool is_error, const char *words)
{
    if (strncmp(words, "concealing", strlen("concealing")) == 0)
        return true;
    /* Other decoders return their failures, and log errors about sound pictures. */
    return is_error && (codec->codec_id == AV_CODEC_ID_H264 || codec->codec_id == AV_CODEC_ID_HEVC);
}

static void tidy(char *words)
{
    size_t length = strcspn(words, "\r\n");
    while (length > 0 && strchr(" .!", words[length - 1]))
        length--;
    words[length] = '\0';
}

static void on_log(void *context, int level, const char *format, va_list arguments)
{
    if (level > AV_LOG_INFO)
        return;
    /* A decoder's threads log under copies of its context. */
    const AVCodecContext *codec = context;
    const bool is_decoder = context && *(const AVClass **)context == avcodec_get_class() &&
                            codec->get_format == pxl_codec_choose_format;
    pxl_clip *clip = is_decoder ? codec->opaque : listener;
    if (!clip)
        return;
    char words[PXL_WORDS_SIZE];
    vsnprintf(words, sizeof words, format, arguments);
    tidy(words);
    const bool is_error = level <= AV_LOG_ERROR && is_telling(words);
    if (is_error) {
        pxl_mutex_lock(&clip->damage.mutex);
        memcpy(clip->damage.latest, words, sizeof words);
        pxl_mutex_unlock(&clip->damage.mutex);
    }
    const pxl_container *container = &clip->container;
    if (is_decoder ? !clip->nvdec.was_offered && means_damage(codec, is_error, words)
                   : is_error && container->is_reading && context == container->format &&
                         pxl_container_is(container, "matroska"))
        pxl_damage_note(clip, words);
}

void pxl_log_take(void)
{
    av_log_set_callback(on_log);
}

void pxl_damage_note(pxl_clip *clip, const char *words)
{
    pxl_damage *damage = &clip->damage;
    pxl_mutex_lock(&damage->mutex);
    if (!*damage->first) {
        snprintf(damage->first, sizeof damage->first, "%s", words);
        damage->packets = atomic_load(&clip->packets_sent);
    }
    pxl_mutex_unlock(&damage->mutex);
}

void pxl_damage_forget(pxl_clip *clip)
{
    pxl_mutex_lock(&clip->damage.mutex);
    clip->damage.first[0] = '\0';
    clip->damage.latest[0] = '\0';
    pxl_mutex_unlock(&clip->damage.mutex);
}

bool pxl_damage_within(pxl_clip *clip, uint64_t packets, char words[PXL_WORDS_SIZE])
{
    pxl_damage *damage = &clip->damage;
    pxl_mutex_lock(&damage->mutex);
    const bool found = *damage->first && damage->packets <= packets;
    if (found)
        memcpy(words, damage->first, sizeof damage->first);
    pxl_mutex_unlock(&damage->mutex);
    return found;
}

const char *pxl_explain(pxl_clip *clip, int code)
{
    static _Thread_local char words[PXL_WORDS_SIZE];
    pxl_mutex_lock(&clip->damage.mutex);
    memcpy(words, clip->damage.latest, sizeof words);
    clip->damage.latest[0] = '\0';
    pxl_mutex_unlock(&clip->damage.mutex);
    if (!*words)
        av_strerror(code, words, sizeof words);
    return words;
}
