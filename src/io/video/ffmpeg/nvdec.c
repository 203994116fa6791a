/* Handing FFmpeg our CUDA context, and deciding what NVDEC decodes. It gets only codecs whose
 * standards fix every sample, so that its frames equal those of software. */
#include "io/video/ffmpeg/clip.h"

#include <libavutil/hwcontext.h>
#include <libavutil/pixdesc.h>

/* FFmpeg's header wants only these of CUDA's. */
#define CUDA_VERSION 0
typedef struct CUctx_st *CUcontext;
typedef struct CUstream_st *CUstream;
#include <libavutil/hwcontext_cuda.h>

#include <stdlib.h>
#include <string.h>

#define STREAM_NON_BLOCKING 1

enum {
    H264_SEQUENCE_PARAMETERS = 7,
    H264_BASELINE = 66,
    H264_MAIN = 77,
    H264_HIGH = 100,
};

static struct {
    int (*get_device)(int *device, int ordinal);
    int (*retain_context)(CUcontext *context, int device);
    int (*release_context)(int device);
    int (*push_context)(CUcontext context);
    int (*pop_context)(CUcontext *context);
    int (*create_stream)(CUstream *stream, unsigned flags);
    int (*destroy_stream)(CUstream stream);
    bool is_loaded;
} cuda;

static bool find(void *library, const char *name, void *function)
{
    void *symbol = pxl_library_symbol(library, name);
    memcpy(function, &symbol, sizeof symbol);
    return symbol;
}

/* The device is open, so the driver has been started. */
static void load_driver(void)
{
    char why[8];
    void *library = pxl_library_open("libcuda.so.1", why, sizeof why);
    cuda.is_loaded = library && find(library, "cuDeviceGet", &cuda.get_device) &&
                     find(library, "cuDevicePrimaryCtxRetain", &cuda.retain_context) &&
                     find(library, "cuDevicePrimaryCtxRelease", &cuda.release_context) &&
                     find(library, "cuCtxPushCurrent_v2", &cuda.push_context) &&
                     find(library, "cuCtxPopCurrent_v2", &cuda.pop_context) &&
                     find(library, "cuStreamCreate", &cuda.create_stream) &&
                     find(library, "cuStreamDestroy_v2", &cuda.destroy_stream);
}

static void refuse(pxl_clip *clip, const char *format, ...) PXL_PRINTF(2, 3);

static void refuse(pxl_clip *clip, const char *format, ...)
{
    clip->nvdec.has_refused = true;
    if (clip->nvdec.has_warned)
        return;
    clip->nvdec.has_warned = true;
    char reason[2 * PXL_WORDS_SIZE];
    char message[3 * PXL_WORDS_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);
    snprintf(message, sizeof message, "decoding in software, since %s", reason);
    clip->request.warn(clip->request.user, message);
}

static bool knows_nvdec(const AVCodec *decoder)
{
    const AVCodecHWConfig *way;
    for (int i = 0; (way = avcodec_get_hw_config(decoder, i)); i++)
        if (way->device_type == AV_HWDEVICE_TYPE_CUDA)
            return true;
    return false;
}

static void free_device(AVHWDeviceContext *device)
{
    const AVCUDADeviceContext *own = device->hwctx;
    CUcontext popped;
    if (own->stream && cuda.push_context(own->cuda_ctx) == 0) {
        cuda.destroy_stream(own->stream);
        cuda.pop_context(&popped);
    }
    cuda.release_context((int)(intptr_t)device->user_opaque);
}

/* FFmpeg's own way to the primary context fails if that is active with other flags than it likes.
 * Each clip has a stream of its own, so that clips do not wait for each other. */
static bool open_device(pxl_nvdec *nvdec, int ordinal)
{
    static pxl_once once = PXL_ONCE_INIT;
    pxl_run_once(&once, load_driver);
    nvdec->device = cuda.is_loaded ? av_hwdevice_ctx_alloc(AV_HWDEVICE_TYPE_CUDA) : NULL;
    if (!nvdec->device)
        return false;
    AVHWDeviceContext *device = (AVHWDeviceContext *)nvdec->device->data;
    AVCUDADeviceContext *own = device->hwctx;
    int handle;
    if (cuda.get_device(&handle, ordinal) != 0 || cuda.retain_context(&own->cuda_ctx, handle) != 0)
        return false;
    device->user_opaque = (void *)(intptr_t)handle;
    device->free = free_device;
    if (cuda.push_context(own->cuda_ctx) != 0)
        return false;
    const int result = cuda.create_stream(&own->stream, STREAM_NON_BLOCKING);
    CUcontext popped;
    cuda.pop_context(&popped);
    nvdec->stream = own->stream;
    return result == 0 && av_hwdevice_ctx_init(nvdec->device) >= 0;
}

bool pxl_nvdec_open(pxl_clip *clip, const AVCodec *decoder)
{
    pxl_device_info info = {.struct_size = sizeof info};
    if (!clip->request.device || pxl_device_describe(clip->request.device, &info) != PXL_OK ||
        strcmp(info.backend, "cuda") != 0)
        return false;
    const enum AVCodecID id = decoder->id;
    if (id != AV_CODEC_ID_H264 && id != AV_CODEC_ID_HEVC && id != AV_CODEC_ID_VP9)
        refuse(clip, "NVDEC is used for H.264, HEVC and VP9, and this is %s", avcodec_get_name(id));
    else if (!knows_nvdec(decoder))
        refuse(clip, "the installed FFmpeg has no NVDEC for %s", avcodec_get_name(id));
    else if (!open_device(&clip->nvdec, (int)strtol(info.id + strlen("cuda:"), NULL, 10)))
        refuse(clip, "FFmpeg cannot use %s", info.id);
    return !clip->nvdec.has_refused;
}

void pxl_nvdec_close(pxl_nvdec *nvdec)
{
    av_buffer_unref(&nvdec->device);
}

/* Those that come out of NVDEC with the same samples, in a format of ours. */
static bool suits(const AVCodecContext *codec)
{
    const enum AVPixelFormat format = codec->sw_pix_fmt;
    return format == AV_PIX_FMT_YUV420P || format == AV_PIX_FMT_YUVJ420P ||
           format == AV_PIX_FMT_YUV420P10LE ||
           (format == AV_PIX_FMT_YUV444P && codec->codec_id == AV_CODEC_ID_HEVC);
}

/* The fields of the first sequence parameter set, or null unless five bytes of them are there. */
static const uint8_t *h264_parameters(const AVCodecContext *codec)
{
    const uint8_t *bytes = codec->extradata;
    const bool is_from_mp4 = codec->extradata_size > 0 && bytes[0] == 1;
    for (int at = 3; at + 5 < codec->extradata_size; at++) {
        const bool begins_unit = is_from_mp4 ? at == 8 : memcmp(bytes + at - 3, "\0\0\1", 3) == 0;
        if (begins_unit && (bytes[at] & 0x1F) == H264_SEQUENCE_PARAMETERS)
            return bytes + at + 1;
    }
    return NULL;
}

/* FFmpeg passes grey H.264 off as 4:2:0, and NVDEC then gives it false colour. Only the bitstream
 * tells: after three bytes and the set's number, a 1 bit is a chroma format of 0. */
static bool is_gray_h264(const AVCodecContext *codec)
{
    const uint8_t *fields = h264_parameters(codec);
    if (!fields || fields[0] != H264_HIGH)
        return false;
    const unsigned bits = (unsigned)fields[3] << 8 | fields[4];
    unsigned zeros = 0;
    while (zeros < 5 && !(bits & 0x8000U >> zeros))
        zeros++;
    return bits & 0x8000U >> (2 * zeros + 1);
}

static bool is_unusual_h264(const AVCodecContext *codec)
{
    const int profile = codec->profile & 0xFF;
    return codec->codec_id == AV_CODEC_ID_H264 &&
           ((profile != H264_BASELINE && profile != H264_MAIN && profile != H264_HIGH) ||
            is_gray_h264(codec));
}

/* FFmpeg asks whenever the size or the format changes, and asks again, without CUDA among the
 * offers, if NVDEC could not be set up. */
bool pxl_nvdec_takes(pxl_clip *clip, const AVCodecContext *codec, const enum AVPixelFormat *offered)
{
    while (*offered != AV_PIX_FMT_NONE && *offered != AV_PIX_FMT_CUDA)
        offered++;
    const int width = codec->coded_width;
    const int height = codec->coded_height;
    const char *format = av_get_pix_fmt_name(codec->sw_pix_fmt);
    const bool has_failed = clip->nvdec.was_offered && *offered != AV_PIX_FMT_CUDA;
    clip->nvdec.was_offered = false;
    if (has_failed)
        refuse(clip, "NVDEC cannot take %dx%d %s %s here (%s)", width, height, format,
               avcodec_get_name(codec->codec_id), pxl_explain(clip, AVERROR_EXTERNAL));
    else if (*offered != AV_PIX_FMT_CUDA || !suits(codec))
        refuse(clip, "NVDEC is not used for %s in %s", avcodec_get_name(codec->codec_id),
               format ? format : "this format");
    else if (is_unusual_h264(codec))
        refuse(clip, "NVDEC is used for H.264 only in colour, and up to the High profile");
    else if (width % 2 || height % 2)
        refuse(clip, "NVDEC is not used for odd sizes such as %dx%d", width, height);
    else if (!pxl_device_has_room_for_video(clip->request.device, clip->request.memory_limit,
                                            (uint64_t)width * height))
        refuse(clip, "the memory limit leaves NVDEC no room for %dx%d", width, height);
    else
        clip->nvdec.was_offered = true;
    return clip->nvdec.was_offered;
}
