/* What a stream and its frames say of colour and shape. A frame's word overrides the stream's. */
#include "io/video/ffmpeg/clip.h"

#include <libavutil/intreadwrite.h>
#include <libavutil/mastering_display_metadata.h>
#include <libavutil/pixdesc.h>

#include <math.h>
#include <string.h>

/* Null unless the stream has at least `size` bytes of it. */
static const void *stream_data(const AVStream *stream, enum AVPacketSideDataType type, size_t size)
{
#if LIBAVCODEC_VERSION_INT >= AV_VERSION_INT(60, 31, 100)
    const AVPacketSideData *found = av_packet_side_data_get(
        stream->codecpar->coded_side_data, stream->codecpar->nb_coded_side_data, type);
    return found && found->size >= size ? found->data : NULL;
#else
    size_t held = 0;
    const uint8_t *found = av_stream_get_side_data(stream, type, &held);
    return held >= size ? found : NULL;
#endif
}

static const void *frame_data(const AVFrame *frame, enum AVFrameSideDataType type, size_t size)
{
    const AVFrameSideData *found = av_frame_get_side_data(frame, type);
    return found && found->size >= size ? found->data : NULL;
}

/* The matrix takes (x, y) to (m0 x + m3 y, m1 x + m4 y). Other angles go to the nearest quarter. */
static pxl_turn turn_of(const int32_t m[9])
{
    static const pxl_turn upright[2][2] = {{PXL_TURN_NONE, PXL_TURN_FLIP},
                                           {PXL_TURN_MIRROR, PXL_TURN_HALF}};
    static const pxl_turn sideways[2][2] = {{PXL_TURN_TRANSPOSE, PXL_TURN_RIGHT},
                                            {PXL_TURN_LEFT, PXL_TURN_TRANSVERSE}};
    if (llabs(m[0]) + llabs(m[4]) >= llabs(m[1]) + llabs(m[3]))
        return upright[m[0] < 0][m[4] < 0];
    return sideways[m[1] < 0][m[3] < 0];
}

static bool is_plausible(double nits)
{
    return nits >= PXL_MIN_PEAK_NITS && nits <= PXL_MAX_PEAK_NITS;
}

static void remember(pxl_lasting_tags *tags, const int32_t *matrix,
                     const AVContentLightMetadata *content,
                     const AVMasteringDisplayMetadata *mastering)
{
    if (matrix)
        tags->turn = turn_of(matrix);
    if (content && is_plausible(content->MaxCLL))
        tags->content_nits = content->MaxCLL;
    if (mastering && mastering->has_luminance && mastering->max_luminance.den > 0 &&
        is_plausible(av_q2d(mastering->max_luminance)))
        tags->mastering_nits = av_q2d(mastering->max_luminance);
}

void pxl_tags_read_stream(pxl_clip *clip)
{
    const AVStream *stream = clip->container.stream;
    remember(&clip->tags, stream_data(stream, AV_PKT_DATA_DISPLAYMATRIX, 9 * sizeof(int32_t)),
             stream_data(stream, AV_PKT_DATA_CONTENT_LIGHT_LEVEL, sizeof(AVContentLightMetadata)),
             stream_data(stream, AV_PKT_DATA_MASTERING_DISPLAY_METADATA,
                         sizeof(AVMasteringDisplayMetadata)));
#if LIBAVCODEC_VERSION_INT >= AV_VERSION_INT(61, 19, 100)
    const uint8_t *crop = stream_data(stream, AV_PKT_DATA_FRAME_CROPPING, sizeof clip->tags.crop);
    for (size_t i = 0; crop && i < 4; i++)
        clip->tags.crop[i] = AV_RL32(crop + 4 * i);
#endif
}

void pxl_tags_read_frame(pxl_clip *clip)
{
    const AVFrame *frame = clip->frame;
    remember(&clip->tags, frame_data(frame, AV_FRAME_DATA_DISPLAYMATRIX, 9 * sizeof(int32_t)),
             frame_data(frame, AV_FRAME_DATA_CONTENT_LIGHT_LEVEL, sizeof(AVContentLightMetadata)),
             frame_data(frame, AV_FRAME_DATA_MASTERING_DISPLAY_METADATA,
                        sizeof(AVMasteringDisplayMetadata)));
}

static pxl_matrix matrix_of(pxl_clip *clip, enum AVColorSpace space)
{
    switch (space) {
    case AVCOL_SPC_BT470BG:
    case AVCOL_SPC_SMPTE170M:
    case AVCOL_SPC_FCC:
        return PXL_MATRIX_BT601;
    case AVCOL_SPC_BT709:
    case AVCOL_SPC_SMPTE240M:
        return PXL_MATRIX_BT709;
    case AVCOL_SPC_BT2020_NCL:
        return PXL_MATRIX_BT2020;
    case AVCOL_SPC_RGB:
    case AVCOL_SPC_UNSPECIFIED:
    case AVCOL_SPC_RESERVED:
        return PXL_MATRIX_DEFAULT;
    default:
        break;
    }
    if (!clip->has_warned_of_matrix) {
        char message[PXL_WORDS_SIZE];
        const char *name = av_color_space_name(space);
        snprintf(message, sizeof message,
                 "colours will be off, since pixlane lacks its matrix (%s)",
                 name ? name : "an unknown one");
        clip->request.warn(clip->request.user, message);
    }
    clip->has_warned_of_matrix = true;
    return space == AVCOL_SPC_BT2020_CL ? PXL_MATRIX_BT2020 : PXL_MATRIX_DEFAULT;
}

/* Aspects beyond any real format's are mistakes, and count as square. */
static double aspect_of(const pxl_clip *clip)
{
    const AVRational ratio =
        av_guess_sample_aspect_ratio(clip->container.format, clip->container.stream, clip->frame);
    const double aspect = ratio.num > 0 && ratio.den > 0 ? av_q2d(ratio) : 1;
    return aspect >= 1 / PXL_MAX_PIXEL_ASPECT && aspect <= PXL_MAX_PIXEL_ASPECT ? aspect : 1;
}

/* Some decoders reset what the bitstream leaves unsaid, even where the container has said it. */
void pxl_tags_describe(pxl_clip *clip, pxl_picture *picture)
{
    const AVFrame *frame = clip->frame;
    const AVCodecParameters *stream = clip->container.stream->codecpar;
    const enum AVColorSpace space =
        frame->colorspace != AVCOL_SPC_UNSPECIFIED ? frame->colorspace : stream->color_space;
    const enum AVColorRange range = frame->color_range ? frame->color_range : stream->color_range;
    const enum AVColorTransferCharacteristic curve =
        frame->color_trc != AVCOL_TRC_UNSPECIFIED ? frame->color_trc : stream->color_trc;

    const pxl_lasting_tags *tags = &clip->tags;
    picture->display = (pxl_display_options){
        .struct_size = sizeof picture->display,
        .turn = tags->turn,
        .transfer = curve == AVCOL_TRC_SMPTE2084      ? PXL_TRANSFER_PQ
                    : curve == AVCOL_TRC_ARIB_STD_B67 ? PXL_TRANSFER_HLG
                                                      : PXL_TRANSFER_SDR,
        .pixel_aspect = aspect_of(clip),
        .peak_nits = tags->content_nits ? tags->content_nits : tags->mastering_nits};
    picture->layout = (pxl_image_desc){.struct_size = sizeof picture->layout,
                                       .matrix = matrix_of(clip, space),
                                       .range = range == AVCOL_RANGE_JPEG   ? PXL_RANGE_FULL
                                                : range == AVCOL_RANGE_MPEG ? PXL_RANGE_LIMITED
                                                                            : PXL_RANGE_DEFAULT};
    if (picture->display.transfer != PXL_TRANSFER_SDR && !picture->layout.matrix)
        picture->layout.matrix = PXL_MATRIX_BT2020;
}
