#include "io/camera/setting.h"

#include "base/checked.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>

/* Older headers lack some of these, so they are spelt out. */
#define CODE(text) v4l2_fourcc((text)[0], (text)[1], (text)[2], (text)[3])

static const struct {
    char code[5];
    pxl_format format;
} formats[] = {
    {"YUYV", PXL_FORMAT_YUYV},    {"UYVY", PXL_FORMAT_UYVY},    {"YVYU", PXL_FORMAT_YVYU},
    {"VYUY", PXL_FORMAT_VYUY},    {"NV12", PXL_FORMAT_NV12},    {"NM12", PXL_FORMAT_NV12},
    {"NV21", PXL_FORMAT_NV21},    {"NM21", PXL_FORMAT_NV21},    {"YU12", PXL_FORMAT_YUV420P},
    {"YM12", PXL_FORMAT_YUV420P}, {"422P", PXL_FORMAT_YUV422P}, {"YM16", PXL_FORMAT_YUV422P},
    {"YM24", PXL_FORMAT_YUV444P}, {"P010", PXL_FORMAT_P010},    {"RGB3", PXL_FORMAT_RGB8},
    {"BGR3", PXL_FORMAT_BGR8},    {"AB24", PXL_FORMAT_RGBA8},   {"XB24", PXL_FORMAT_RGBA8},
    {"AR24", PXL_FORMAT_BGRA8},   {"XR24", PXL_FORMAT_BGRA8},   {"GREY", PXL_FORMAT_GRAY8},
    {"Y16 ", PXL_FORMAT_GRAY16},
};

pxl_camera_mode pxl_mode_of_code(uint32_t code)
{
    pxl_camera_mode mode = {.struct_size = sizeof mode,
                            .mjpeg = code == V4L2_PIX_FMT_MJPEG || code == V4L2_PIX_FMT_JPEG};
    for (size_t i = 0; i < PXL_COUNT(formats); i++)
        if (CODE(formats[i].code) == code)
            mode.format = formats[i].format;
    size_t length = 0;
    for (unsigned i = 0; i < 4; i++) {
        const char letter = (char)(code >> 8 * i & 0x7F);
        if (letter > ' ' && letter <= '~')
            mode.code[length++] = letter;
    }
    /* The top bit marks a big-endian variant. */
    if (code >> 31)
        snprintf(mode.code + length, sizeof mode.code - length, "-BE");
    return mode;
}

const char *pxl_mode_name(const pxl_camera_mode *mode)
{
    return mode->mjpeg ? "mjpeg" : mode->format ? pxl_format_describe(mode->format)->name : NULL;
}

/* Both kinds of device, in the terms of the multi-planar one. */
static struct v4l2_pix_format_mplane with_planes(const struct v4l2_format *format)
{
    if (format->type == V4L2_BUF_TYPE_VIDEO_CAPTURE_MPLANE)
        return format->fmt.pix_mp;
    const struct v4l2_pix_format *single = &format->fmt.pix;
    const bool is_extended = single->priv == V4L2_PIX_FMT_PRIV_MAGIC;
    return (struct v4l2_pix_format_mplane){
        .width = single->width,
        .height = single->height,
        .pixelformat = single->pixelformat,
        .field = single->field,
        .colorspace = single->colorspace,
        .num_planes = 1,
        .plane_fmt = {{.sizeimage = single->sizeimage, .bytesperline = single->bytesperline}},
        .ycbcr_enc = is_extended ? single->ycbcr_enc : V4L2_YCBCR_ENC_DEFAULT,
        .quantization = is_extended ? single->quantization : V4L2_QUANTIZATION_DEFAULT};
}

static pxl_matrix matrix_of(const struct v4l2_pix_format_mplane *given)
{
    if (!given->ycbcr_enc && !given->colorspace)
        return PXL_MATRIX_DEFAULT;
    switch (given->ycbcr_enc ? given->ycbcr_enc : V4L2_MAP_YCBCR_ENC_DEFAULT(given->colorspace)) {
    case V4L2_YCBCR_ENC_709:
    case V4L2_YCBCR_ENC_XV709:
    case V4L2_YCBCR_ENC_SMPTE240M: /* whose weights are within 0.015 of these */
        return PXL_MATRIX_BT709;
    case V4L2_YCBCR_ENC_BT2020:
    case V4L2_YCBCR_ENC_BT2020_CONST_LUM:
        return PXL_MATRIX_BT2020;
    default:
        return PXL_MATRIX_BT601;
    }
}

/* V4L2 gives no default for grey, and the kernel's own test driver fills its whole range. */
static pxl_range range_of(const struct v4l2_pix_format_mplane *given, bool is_yuv)
{
    if (given->quantization)
        return given->quantization == V4L2_QUANTIZATION_FULL_RANGE ? PXL_RANGE_FULL
                                                                   : PXL_RANGE_LIMITED;
    return is_yuv && given->colorspace != V4L2_COLORSPACE_JPEG ? PXL_RANGE_LIMITED : PXL_RANGE_FULL;
}

static void lay_out(const struct v4l2_pix_format_mplane *given, pxl_setting *setting)
{
    const pxl_format format = setting->mode.format;
    const pxl_format_info *info = pxl_format_describe(format);
    pxl_image_desc *layout = &setting->layout;
    layout->format = format;
    layout->range = range_of(given, info->model == PXL_MODEL_YUV);
    layout->matrix = info->model == PXL_MODEL_YUV ? matrix_of(given) : PXL_MATRIX_DEFAULT;
    for (unsigned plane = 0; plane < info->plane_count; plane++) {
        const uint64_t pitch =
            plane < setting->part_count
                ? given->plane_fmt[plane].bytesperline
                : pxl_divide_up(layout->pitches[0] * pxl_format_row_bytes(format, plane, 2),
                                pxl_format_row_bytes(format, 0, 2));
        layout->pitches[plane] =
            (int64_t)pxl_max(pitch, pxl_format_row_bytes(format, plane, layout->width));
    }
}

static pxl_rate read_rate(const pxl_node *node)
{
    struct v4l2_streamparm stream = {.type = node->type};
    const struct v4l2_fract *period = &stream.parm.capture.timeperframe;
    if (pxl_node_call(node, VIDIOC_G_PARM, &stream) || !period->numerator || !period->denominator)
        return (pxl_rate){0};
    return (pxl_rate){period->denominator, period->numerator};
}

pxl_status pxl_setting_read(const pxl_node *node, pxl_setting *setting)
{
    struct v4l2_format format = {.type = node->type};
    const int error = pxl_node_call(node, VIDIOC_G_FMT, &format);
    if (error)
        return pxl_node_refusal(error, "read its format");
    const struct v4l2_pix_format_mplane given = with_planes(&format);
    *setting = (pxl_setting){.code = given.pixelformat,
                             .mode = pxl_mode_of_code(given.pixelformat),
                             .rate = read_rate(node),
                             .layout = {.struct_size = sizeof setting->layout,
                                        .width = pxl_min(given.width, PXL_MAX_SIDE),
                                        .height = pxl_min(given.height, PXL_MAX_SIDE)},
                             .field = given.field,
                             .part_count = pxl_min(given.num_planes, PXL_MAX_PLANES)};
    pxl_camera_mode *mode = &setting->mode;
    mode->width = mode->min_width = setting->layout.width;
    mode->height = mode->min_height = setting->layout.height;
    if (setting->rate.denominator)
        mode->frame_rate = (double)setting->rate.numerator / setting->rate.denominator;
    mode->min_frame_rate = mode->frame_rate;
    for (unsigned part = 0; part < setting->part_count; part++)
        setting->part_sizes[part] = given.plane_fmt[part].sizeimage;
    if (mode->format)
        lay_out(&given, setting);
    return PXL_OK;
}

pxl_status pxl_setting_ask_format(const pxl_node *node, uint32_t code, uint64_t width,
                                  uint64_t height)
{
    /* What is left zero is the driver's to choose. */
    struct v4l2_format format = {.type = node->type};
    if (pxl_node_has_planes(node))
        format.fmt.pix_mp =
            (struct v4l2_pix_format_mplane){.width = width, .height = height, .pixelformat = code};
    else
        format.fmt.pix =
            (struct v4l2_pix_format){.width = width, .height = height, .pixelformat = code};
    const int error = pxl_node_call(node, VIDIOC_S_FMT, &format);
    return error ? pxl_node_refusal(error, "set its format") : PXL_OK;
}

pxl_status pxl_setting_ask_rate(const pxl_node *node, double frame_rate)
{
    struct v4l2_streamparm stream = {.type = node->type};
    stream.parm.capture.timeperframe =
        (struct v4l2_fract){1000, (uint32_t)fmax(round(fmin(frame_rate, 1e6) * 1000), 1)};
    const int error = pxl_node_call(node, VIDIOC_S_PARM, &stream);
    /* A capture card runs at the rate of its signal. */
    return error == EBUSY || error == ENODEV ? pxl_node_refusal(error, "set its rate") : PXL_OK;
}

pxl_status pxl_setting_check(const pxl_setting *setting)
{
    const pxl_camera_mode *mode = &setting->mode;
    const unsigned planes = mode->format ? pxl_format_describe(mode->format)->plane_count : 1;
    if (!pxl_mode_name(mode) || (setting->part_count != 1 && setting->part_count != planes))
        return PXL_FAIL(PXL_ERROR_UNSUPPORTED,
                        "its driver chose %s, which pixlane cannot read; try another --format",
                        mode->code);
    if (!mode->width || !mode->height)
        return PXL_FAIL(PXL_ERROR_IO, "it has no picture size; check that it has a signal");
    if (setting->field == V4L2_FIELD_SEQ_TB || setting->field == V4L2_FIELD_SEQ_BT)
        return PXL_FAIL(PXL_ERROR_UNSUPPORTED, "it stores one field after the other; change that "
                                               "with 'v4l2-ctl --set-fmt-video=field=interlaced'");
    for (unsigned part = 0; mode->format && part < setting->part_count; part++)
        if (setting->part_sizes[part] < pxl_setting_extent(setting, part, false))
            return PXL_FAIL(PXL_ERROR_DATA,
                            "its driver gives %" PRIu64 " bytes for %" PRIu64 "x%" PRIu64
                            " %s, which is too few; try another --size or --format",
                            setting->part_sizes[part], mode->width, mode->height, mode->code);
    return PXL_OK;
}

uint64_t pxl_setting_extent(const pxl_setting *setting, unsigned part, bool padded)
{
    const pxl_image_desc *layout = &setting->layout;
    const unsigned last =
        setting->part_count > 1 ? part : pxl_format_describe(layout->format)->plane_count - 1U;
    uint64_t bytes = 0;
    for (unsigned plane = part; plane <= last; plane++)
        bytes =
            pxl_add(bytes, pxl_multiply(layout->pitches[plane],
                                        pxl_format_rows(layout->format, plane, layout->height)));
    const uint64_t row_bytes = pxl_format_row_bytes(layout->format, last, layout->width);
    return padded ? bytes : bytes - (layout->pitches[last] - row_bytes);
}
