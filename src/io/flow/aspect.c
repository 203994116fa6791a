/* What steps make of pixels that are not square. They keep track of a pixel's size, so the aspect
 * is passed through them as one. */
#include "io/flow/flow.h"

static pxl_status trace_aspect(pxl_pipeline *pipeline, const pxl_frame *frame, size_t index,
                               pxl_rate *aspect)
{
    pxl_image_desc sized = frame->layout;
    sized.pixel_size[0] = frame->facts.pixel_aspect.numerator;
    sized.pixel_size[1] = frame->facts.pixel_aspect.denominator;
    pxl_image *image;
    PXL_TRY(pxl_image_wrap(&sized, &image));
    const pxl_status status = pxl_pipeline_describe_output(pipeline, image, index, &sized);
    pxl_image_destroy(&image);
    const double *size = sized.pixel_size;
    *aspect = size[0] > 0 && size[1] > 0 ? pxl_rate_of(size[0] / size[1]) : (pxl_rate){0};
    return status;
}

pxl_status pxl_flow_find_aspect(pxl_pipeline *pipeline, const pxl_frame *frame, size_t index,
                                pxl_flow_result *result)
{
    const pxl_rate given = frame->facts.pixel_aspect;
    pxl_flow_aspect *known = &result->aspect;
    if (known->width == frame->layout.width && known->height == frame->layout.height &&
        known->given.numerator == given.numerator && known->given.denominator == given.denominator)
        return PXL_OK;
    pxl_rate made = given;
    if (given.numerator != given.denominator)
        PXL_TRY(trace_aspect(pipeline, frame, index, &made));
    *known = (pxl_flow_aspect){frame->layout.width, frame->layout.height, given, made};
    return PXL_OK;
}
