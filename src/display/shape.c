#include "display/shape.h"

#include "base/checked.h"
#include "base/sized_struct.h"

#include <math.h>

#define DEFAULT_PEAK_NITS 1000

static const pxl_moves moves_of[] = {
    [PXL_TURN_MIRROR] = {false, true, false}, [PXL_TURN_HALF] = {false, true, true},
    [PXL_TURN_FLIP] = {false, false, true},   [PXL_TURN_TRANSPOSE] = {true, false, false},
    [PXL_TURN_RIGHT] = {true, false, true},   [PXL_TURN_TRANSVERSE] = {true, true, true},
    [PXL_TURN_LEFT] = {true, true, false},
};

static pxl_status read_options(pxl_display_options *ours, const pxl_display_options *theirs)
{
    PXL_TRY(pxl_struct_read(ours, sizeof *ours, theirs, "pxl_display_options"));
    if (ours->pixel_aspect == 0)
        ours->pixel_aspect = 1;
    if (ours->peak_nits == 0)
        ours->peak_nits = DEFAULT_PEAK_NITS;
    const char *fault = NULL;
    if ((unsigned)ours->turn > PXL_TURN_LEFT || (unsigned)ours->transfer > PXL_TRANSFER_HLG)
        fault = "the turn or the transfer is unknown";
    else if (!(ours->pixel_aspect >= 1 / PXL_MAX_PIXEL_ASPECT &&
               ours->pixel_aspect <= PXL_MAX_PIXEL_ASPECT))
        fault = "the pixel aspect is from 0.25 to 4";
    else if (!(ours->peak_nits >= PXL_MIN_PEAK_NITS && ours->peak_nits <= PXL_MAX_PEAK_NITS))
        fault = "the peak is from 100 to 10000 nits";
    return fault ? PXL_FAIL(PXL_ERROR_ARGUMENT, "in the display options, %s", fault) : PXL_OK;
}

static pxl_format planar_format(pxl_component chroma, bool is_deep)
{
    if (chroma.shift_y)
        return is_deep ? PXL_FORMAT_YUV420P10 : PXL_FORMAT_YUV420P;
    if (chroma.shift_x)
        return is_deep ? PXL_FORMAT_YUV422P10 : PXL_FORMAT_YUV422P;
    return is_deep ? PXL_FORMAT_YUV444P10 : PXL_FORMAT_YUV444P;
}

pxl_status pxl_display_shape_of(const pxl_image *stored, const pxl_display_options *options,
                                pxl_display_shape *shape)
{
    PXL_TRY(read_options(&shape->options, options));
    const pxl_format_info *format = pxl_format_describe(stored->format);
    const bool is_hdr = shape->options.transfer != PXL_TRANSFER_SDR;
    PXL_TRY(pxl_image_check_picture(stored, "pxl_display"));
    if (format->sample_type > PXL_SAMPLE_U16)
        return PXL_FAIL(PXL_ERROR_UNSUPPORTED,
                        "pxl_display does not take %s; use the steps flip, transpose and resize",
                        format->name);
    if (is_hdr && format->model != PXL_MODEL_YUV)
        return PXL_FAIL(PXL_ERROR_UNSUPPORTED, "tone-mapping takes YUV, and the image is %s",
                        format->name);
    const uint64_t width = pxl_max(llround((double)stored->width * shape->options.pixel_aspect), 1);
    if (width > PXL_MAX_SIDE)
        return PXL_FAIL(PXL_ERROR_UNSUPPORTED, "with square pixels, the image would be too wide");

    pxl_component chroma = format->components[1];
    shape->moves = moves_of[shape->options.turn];
    shape->reshapes = !is_hdr || shape->options.turn != PXL_TURN_NONE || width != stored->width;
    shape->toned = (pxl_image_desc){.struct_size = sizeof shape->toned,
                                    .width = stored->width,
                                    .height = stored->height,
                                    .format = planar_format(chroma, false),
                                    .matrix = PXL_MATRIX_BT601,
                                    .range = PXL_RANGE_FULL};
    /* No format halves the height alone. */
    if (shape->moves.transposes)
        chroma.shift_x = chroma.shift_y;
    shape->shown =
        (pxl_image_desc){.struct_size = sizeof shape->shown,
                         .width = shape->moves.transposes ? stored->height : width,
                         .height = shape->moves.transposes ? width : stored->height,
                         .format = format->model == PXL_MODEL_YUV
                                       ? planar_format(chroma, format->bits > 8 && !is_hdr)
                                       : stored->format,
                         .matrix = is_hdr ? shape->toned.matrix : stored->matrix,
                         .range = is_hdr ? shape->toned.range : stored->range};
    return PXL_OK;
}

pxl_status pxl_display_describe(const pxl_image *stored, const pxl_display_options *options,
                                pxl_image_desc *shown)
{
    PXL_REQUIRE(stored);
    PXL_REQUIRE(shown);
    pxl_display_shape shape;
    PXL_TRY(pxl_display_shape_of(stored, options, &shape));
    return pxl_struct_write(shown, &shape.shown, sizeof shape.shown, "pxl_image_desc");
}
