/* pixlane info: what an input holds. */
#include "commands.h"

#include "report.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct findings {
    pxl_source_info source;
    pxl_frame_info frame; /* the first; its profile is gone, but for the size */
    pxl_image_desc layout;
} findings;

static pxl_status count_remaining(pxl_source *source, uint64_t *count)
{
    pxl_frame *frame;
    pxl_status status;
    while ((status = pxl_source_read(source, &frame)) == PXL_OK) {
        pxl_frame_release(&frame);
        ++*count;
    }
    return status == PXL_END ? PXL_OK : status;
}

static pxl_status examine_source(pxl_source *source, findings *found)
{
    *found = (findings){.source.struct_size = sizeof found->source,
                        .frame.struct_size = sizeof found->frame,
                        .layout.struct_size = sizeof found->layout};
    TRY(pxl_source_describe(source, &found->source));
    pxl_frame *frame;
    TRY(pxl_source_read(source, &frame));
    pxl_frame_describe(frame, &found->frame);
    pxl_image_describe(pxl_frame_image(frame, 0), &found->layout);
    pxl_frame_release(&frame);
    if (found->source.endless || found->source.frame_count > 0)
        return PXL_OK;
    found->source.frame_count = 1;
    return count_remaining(source, &found->source.frame_count);
}

static pxl_status examine(const endpoint *input, findings *found)
{
    const pxl_source_options options = source_options_of(&input->settings);
    pxl_source *source;
    TRY(pxl_source_open(input->name, &options, &source));
    const pxl_status status = examine_source(source, found);
    pxl_source_close(&source);
    return status;
}

static void print_text(const char *name, const findings *found)
{
    const pxl_image_desc *layout = &found->layout;
    const pxl_format_info *format = pxl_format_describe(layout->format);
    const uint64_t frames = found->source.frame_count;
    printf("%s: %s, %" PRIu64 "x%" PRIu64 " %s", input_label(name), found->source.format,
           layout->width, layout->height, format->name);
    if (format->model == PXL_MODEL_YUV || layout->range == PXL_RANGE_LIMITED)
        printf(", %s range%s", range_name(layout->range),
               found->frame.range_assumed ? " (assumed)" : "");
    if (format->model == PXL_MODEL_YUV)
        printf(", %s%s", matrix_name(layout->matrix),
               found->frame.matrix_assumed ? " (assumed)" : "");
    if (found->source.endless)
        printf(", endless");
    else
        printf(", %" PRIu64 " frame%s", frames, plural(frames));
    if (found->source.frame_rate > 0)
        printf(" at %.6g fps (%.3f s)", found->source.frame_rate,
               (double)frames / found->source.frame_rate);
    if (found->frame.icc_profile.size > 0)
        printf(", ICC profile of %zu bytes", found->frame.icc_profile.size);
    printf("\n");
}

static void print_json_fields(const findings *found)
{
    const pxl_image_desc *layout = &found->layout;
    const pxl_format_info *format = pxl_format_describe(layout->format);
    printf(", \"format\": \"%s\", \"width\": %" PRIu64 ", \"height\": %" PRIu64
           ", \"pixel_format\": \"%s\", \"bits\": %d",
           found->source.format, layout->width, layout->height, format->name, format->bits);
    printf(", \"range\": \"%s\", \"range_assumed\": %s", range_name(layout->range),
           found->frame.range_assumed ? "true" : "false");
    if (format->model == PXL_MODEL_YUV)
        printf(", \"matrix\": \"%s\"", matrix_name(layout->matrix));
    else
        printf(", \"matrix\": null");
    printf(", \"matrix_assumed\": %s", found->frame.matrix_assumed ? "true" : "false");
    if (found->source.endless)
        printf(", \"frames\": null");
    else
        printf(", \"frames\": %" PRIu64, found->source.frame_count);
    if (found->source.frame_rate > 0)
        printf(", \"fps\": %.10g", found->source.frame_rate);
    else
        printf(", \"fps\": null");
    printf(", \"icc_profile_bytes\": %zu", found->frame.icc_profile.size);
}

/* `found` is null after a failure. */
static void print_json(const char *name, const findings *found, bool is_first)
{
    printf("%s\n  {\"input\": ", is_first ? "[" : ",");
    print_json_text(name);
    if (found) {
        print_json_fields(found);
    } else {
        printf(", \"error\": ");
        print_json_text(pxl_last_error());
    }
    printf("}");
}

static int info(const arguments *given)
{
    if (given->inputs.count == 0)
        return conclude(WRONG_CALL("an input is needed, as in 'pixlane info photo.png'"));
    int exit_status = EXIT_SUCCESS;
    for (size_t i = 0; i < given->inputs.count; i++) {
        const endpoint *input = &given->inputs.items[i];
        findings found;
        const pxl_status status = examine(input, &found);
        if (status != PXL_OK) {
            const int alone = conclude(status);
            exit_status = given->inputs.count == 1 ? alone : EXIT_FAILURE;
        }
        if (given->global.json)
            print_json(input->name, status == PXL_OK ? &found : NULL, i == 0);
        else if (status == PXL_OK)
            print_text(input->name, &found);
    }
    if (given->global.json)
        printf("\n]\n");
    return exit_status;
}

const command info_command = {
    .name = "info",
    .bit = FOR_INFO,
    .run = info,
    .usage = "INPUT... [--json]",
    .summary = "Show each input's format, size, colour and number of frames",
    .details = "Examples:\n"
               "  pixlane info photo.jpg clip.y4m\n"
               "  pixlane info frames.yuv --size 1920x1080 --format nv12 --json\n",
};
