/* pixlane info: what an input holds. */
#include "commands.h"

#include "camera_info.h"
#include "report.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A video whose container has no count is decoded to find it, if that takes only seconds. */
#define MOST_PIXELS_COUNTED 5e8

typedef struct findings {
    pxl_source_info source;
    pxl_frame_info frame; /* the first; its profile is gone, but for the size */
    pxl_image_desc layout;
    char container[32]; /* both empty unless it is a video */
    char codec[32];
    bool count_is_estimate;
    bool is_camera; /* then only what follows is filled */
    camera_findings camera;
} findings;

static const char *const transfer_names[] = {"SDR", "PQ", "HLG"};
static const char *const kind_names[] = {"intensity", "mask", "labels"};

/* Clockwise, after any mirroring. */
static const struct {
    int degrees;
    bool mirrored;
} turns[] = {
    [PXL_TURN_MIRROR] = {0, true},  [PXL_TURN_HALF] = {180, false},
    [PXL_TURN_FLIP] = {180, true},  [PXL_TURN_TRANSPOSE] = {270, true},
    [PXL_TURN_RIGHT] = {90, false}, [PXL_TURN_TRANSVERSE] = {90, true},
    [PXL_TURN_LEFT] = {270, false},
};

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

/* False if the frames are to be counted. An address may never end, so it never is. */
static bool estimate_count(const char *name, findings *found)
{
    const double frames = found->source.duration * found->source.frame_rate;
    const double pixels = frames * (double)found->layout.width * (double)found->layout.height;
    if (pixels <= MOST_PIXELS_COUNTED && !strstr(name, "://"))
        return false;
    found->source.frame_count = (uint64_t)llround(fmin(frames, 1e15));
    found->count_is_estimate = found->source.frame_count > 0;
    return true;
}

static pxl_status examine_source(const char *name, pxl_source *source, findings *found)
{
    *found = (findings){.source.struct_size = sizeof found->source,
                        .frame.struct_size = sizeof found->frame,
                        .layout.struct_size = sizeof found->layout};
    TRY(pxl_source_describe(source, &found->source));
    if (found->source.codec) {
        snprintf(found->container, sizeof found->container, "%s", found->source.container);
        snprintf(found->codec, sizeof found->codec, "%s", found->source.codec);
    }
    pxl_frame *frame;
    TRY(pxl_source_read(source, &frame));
    pxl_frame_describe(frame, &found->frame);
    pxl_image_describe(pxl_frame_image(frame, 0), &found->layout);
    pxl_frame_release(&frame);
    if (found->source.endless || found->source.frame_count > 0 || estimate_count(name, found))
        return PXL_OK;
    found->source.frame_count = 1;
    return count_remaining(source, &found->source.frame_count);
}

static pxl_status examine(const endpoint *input, findings *found)
{
    found->is_camera = pxl_is_camera(input->name);
    if (found->is_camera)
        return examine_camera(input->name, &found->camera);
    pxl_source_options options = source_options_of(&input->settings);
    pxl_source *source;
    options.log = report_warnings;
    options.external_above = 1; /* a TIFF's pixels need not be read */
    TRY(pxl_source_open(input->name, &options, &source));
    const pxl_status status = examine_source(input->name, source, found);
    pxl_source_close(&source);
    return status;
}

static double seconds_of(const findings *found)
{
    const pxl_source_info *source = &found->source;
    if (source->duration > 0 || source->frame_rate == 0)
        return source->duration;
    return (double)source->frame_count / source->frame_rate;
}

static void print_length(const findings *found)
{
    const pxl_source_info *source = &found->source;
    const uint64_t frames = source->frame_count;
    if (frames > 0)
        printf(", %s%" PRIu64 " frame%s", found->count_is_estimate ? "about " : "", frames,
               plural(frames));
    else
        printf(", %s", source->live ? "live" : source->endless ? "endless" : "of unknown length");
    if (source->frame_rate > 0)
        printf(" at %.6g fps", source->frame_rate);
    if (seconds_of(found) > 0)
        printf(" (%.3f s)", seconds_of(found));
}

static void print_how_stored(const pxl_frame_info *frame)
{
    if (frame->stored_transfer != PXL_TRANSFER_SDR)
        printf(", tone-mapped from %s", transfer_names[frame->stored_transfer]);
    if (frame->stored_pixel_aspect != 1)
        printf(", stretched from a pixel aspect of %.4g", frame->stored_pixel_aspect);
    if (turns[frame->stored_turn].mirrored)
        printf(", mirrored");
    if (turns[frame->stored_turn].degrees)
        printf(", turned %d degrees clockwise", turns[frame->stored_turn].degrees);
}

static bool is_tiff_or_stack(const findings *found)
{
    return strcmp(found->source.format, "tiff") == 0 || found->layout.depth > 1 ||
           found->frame.channel_count > 1 || found->layout.pixel_size[0] > 0;
}

/* As tifffile names them, the slowest first. S is a pixel's colours. */
static void spell_axes(const findings *found, char axes[8])
{
    snprintf(axes, 8, "%s%s%sYX%s", found->source.frame_count != 1 ? "T" : "",
             found->layout.depth > 1 ? "Z" : "", found->frame.channel_count > 1 ? "C" : "",
             pxl_format_describe(found->layout.format)->component_count > 1 ? "S" : "");
}

static void print_stack(const findings *found)
{
    const pxl_image_desc *layout = &found->layout;
    char axes[8];
    spell_axes(found, axes);
    if (found->frame.channel_count > 1)
        printf(", %" PRIu32 " channels", found->frame.channel_count);
    printf(", axes %s, %s", axes,
           pxl_sample_type_name(pxl_format_describe(layout->format)->sample_type));
    if (layout->kind != PXL_KIND_INTENSITY)
        printf(" %s", kind_names[layout->kind]);
}

static void print_pixel_size(const pxl_image_desc *layout)
{
    const double *sizes = layout->pixel_size;
    if (sizes[0] == 0 && sizes[1] == 0 && sizes[2] == 0)
        return;
    printf(", pixel size ");
    for (unsigned axis = 0; axis < (sizes[2] > 0 || layout->depth > 1 ? 3 : 2); axis++) {
        printf("%s", axis > 0 ? "x" : "");
        if (sizes[axis] > 0)
            printf("%.6g", sizes[axis]);
        else
            printf("?");
    }
    printf("%s%s", *layout->unit ? " " : "", layout->unit);
}

static void print_text(const char *name, const findings *found)
{
    const pxl_image_desc *layout = &found->layout;
    const pxl_format_info *format = pxl_format_describe(layout->format);
    printf("%s: %s", input_label(name), found->source.format);
    if (*found->codec)
        printf(" (%s in %s)", found->codec, found->container);
    printf(", %" PRIu64 "x%" PRIu64, layout->width, layout->height);
    if (layout->depth > 1)
        printf("x%" PRIu64, layout->depth);
    printf(" %s", format->name);
    if (is_tiff_or_stack(found))
        print_stack(found);
    print_pixel_size(layout);
    if (format->model == PXL_MODEL_YUV || layout->range == PXL_RANGE_LIMITED)
        printf(", %s range%s", range_name(layout->range),
               found->frame.range_assumed ? " (assumed)" : "");
    if (format->model == PXL_MODEL_YUV)
        printf(", %s%s", matrix_name(layout->matrix),
               found->frame.matrix_assumed ? " (assumed)" : "");
    print_length(found);
    if (*found->codec)
        print_how_stored(&found->frame);
    if (found->frame.icc_profile.size > 0)
        printf(", ICC profile of %zu bytes", found->frame.icc_profile.size);
    printf("\n");
}

static void print_json_video(const findings *found)
{
    const pxl_frame_info *frame = &found->frame;
    printf(", \"container\": \"%s\", \"codec\": \"%s\"", found->container, found->codec);
    if (seconds_of(found) > 0)
        printf(", \"duration\": %.10g", seconds_of(found));
    else
        printf(", \"duration\": null");
    printf(", \"frames_estimated\": %s, \"live\": %s", found->count_is_estimate ? "true" : "false",
           found->source.live ? "true" : "false");
    printf(", \"transfer\": \"%s\", \"pixel_aspect\": %.10g, \"rotation\": %d, \"mirrored\": %s",
           transfer_names[frame->stored_transfer], frame->stored_pixel_aspect,
           turns[frame->stored_turn].degrees,
           turns[frame->stored_turn].mirrored ? "true" : "false");
}

static void print_json_stack(const findings *found)
{
    const pxl_image_desc *layout = &found->layout;
    char axes[8];
    spell_axes(found, axes);
    printf(", \"depth\": %" PRIu64 ", \"channels\": %" PRIu32
           ", \"axes\": \"%s\", \"type\": \"%s\", \"kind\": \"%s\", \"pixel_size\": ",
           layout->depth, found->frame.channel_count, axes,
           pxl_sample_type_name(pxl_format_describe(layout->format)->sample_type),
           kind_names[layout->kind]);
    for (unsigned axis = 0; axis < 3; axis++) {
        printf("%s", axis > 0 ? ", " : "[");
        if (layout->pixel_size[axis] > 0)
            printf("%.15g", layout->pixel_size[axis]);
        else
            printf("null");
    }
    printf("], \"unit\": ");
    if (*layout->unit)
        print_json_text(layout->unit);
    else
        printf("null");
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
    if (found->source.frame_count == 0)
        printf(", \"frames\": null");
    else
        printf(", \"frames\": %" PRIu64, found->source.frame_count);
    if (found->source.frame_rate > 0)
        printf(", \"fps\": %.10g", found->source.frame_rate);
    else
        printf(", \"fps\": null");
    printf(", \"icc_profile_bytes\": %zu", found->frame.icc_profile.size);
    if (*found->codec)
        print_json_video(found);
    if (is_tiff_or_stack(found))
        print_json_stack(found);
}

/* `found` is null after a failure. */
static void print_json(const char *name, const findings *found, bool is_first)
{
    printf("%s\n  {\"input\": ", is_first ? "[" : ",");
    print_json_text(strcmp(name, "-") == 0 ? name : input_label(name));
    if (found && found->is_camera) {
        print_camera_json(name, &found->camera);
    } else if (found) {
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
        else if (status == PXL_OK && found.is_camera)
            print_camera_text(input->name, &found.camera);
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
    .summary = "Show each input's format, size, axes, type and calibration, or a camera's modes",
    .details = "Examples:\n"
               "  pixlane info photo.jpg clip.mp4 stack.tif\n"
               "  pixlane info /dev/video0\n"
               "  pixlane info frames.yuv --size 1920x1080 --format nv12 --json\n",
};
