#include "camera_info.h"

#include "report.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

pxl_status examine_camera(const char *name, camera_findings *found)
{
    *found = (camera_findings){.info.struct_size = sizeof found->info,
                               .mode.struct_size = sizeof found->mode};
    return pxl_camera_describe(name, &found->info, &found->mode);
}

/* As --format spells it; null if it cannot be read. */
static const char *format_name(const pxl_camera_mode *mode)
{
    return mode->mjpeg ? "mjpeg" : mode->format ? pxl_format_describe(mode->format)->name : NULL;
}

static bool is_yuv(const pxl_camera_mode *mode)
{
    return mode->format && pxl_format_describe(mode->format)->model == PXL_MODEL_YUV;
}

/* What the camera leaves open is settled as for any image, and wrapping reads no pixel. */
static pxl_matrix matrix_of(const camera_findings *found)
{
    uint8_t unread;
    pxl_image_desc layout = {.struct_size = sizeof layout,
                             .width = found->mode.width,
                             .height = found->mode.height,
                             .format = found->mode.format,
                             .matrix = found->info.matrix,
                             .range = found->info.range,
                             .planes = {&unread}};
    pxl_image *image;
    if (pxl_image_wrap(&layout, &image) == PXL_OK)
        pxl_image_describe(image, &layout);
    pxl_image_destroy(&image);
    return layout.matrix ? layout.matrix : PXL_MATRIX_BT601;
}

typedef struct table {
    pxl_camera_mode last;
    size_t rows;
    char unreadable[1024];
} table;

static void print_size(const pxl_camera_mode *mode)
{
    if (mode->min_width != mode->width || mode->min_height != mode->height)
        printf("%" PRIu64 "x%" PRIu64 " to ", mode->min_width, mode->min_height);
    if (mode->width)
        printf("%" PRIu64 "x%" PRIu64, mode->width, mode->height);
    else
        printf("sizes not listed");
}

static void end_row(const table *self)
{
    if (self->rows > 0)
        printf("%s\n", self->last.frame_rate > 0 ? " fps" : "");
}

/* A row for each format and size, with its rates. */
static pxl_status print_mode(void *user, const pxl_camera_mode *mode)
{
    table *self = user;
    if (!format_name(mode)) {
        char entry[sizeof mode->code + 2];
        snprintf(entry, sizeof entry, " %s,", mode->code);
        if (!strstr(self->unreadable, entry))
            strncat(self->unreadable, entry,
                    sizeof self->unreadable - strlen(self->unreadable) - 1);
        return PXL_OK;
    }
    const bool continues = strcmp(mode->code, self->last.code) == 0 &&
                           mode->width == self->last.width && mode->height == self->last.height;
    if (!continues) {
        end_row(self);
        printf("  %-9s %-4s  ", format_name(mode), mode->code);
        print_size(mode);
        self->rows++;
    }
    if (mode->frame_rate > 0) {
        printf("%s", continues ? ", " : " at ");
        if (mode->min_frame_rate != mode->frame_rate)
            printf("%.4g to ", mode->min_frame_rate);
        printf("%.4g", mode->frame_rate);
    }
    self->last = *mode;
    return PXL_OK;
}

/* It answered a moment ago, so this is rare, and what has been printed stands. */
static void list_modes(const char *name, pxl_camera_mode_fn print, void *user)
{
    if (pxl_camera_list_modes(name, print, user) != PXL_OK)
        report("warning: %s", pxl_last_error());
}

void print_camera_text(const char *name, const camera_findings *found)
{
    const pxl_camera_info *info = &found->info;
    const pxl_camera_mode *mode = &found->mode;
    printf("%s: camera (%s, driver %s), %" PRIu64 "x%" PRIu64 " %s", input_label(name), info->model,
           info->driver, mode->width, mode->height,
           format_name(mode) ? format_name(mode) : mode->code);
    if (is_yuv(mode) || info->range == PXL_RANGE_LIMITED)
        printf(", %s range", range_name(info->range));
    if (is_yuv(mode))
        printf(", %s%s", matrix_name(matrix_of(found)), info->matrix ? "" : " (assumed)");
    printf(", live");
    if (mode->frame_rate > 0)
        printf(" at %.6g fps", mode->frame_rate);
    printf("\n");
    if (info->busy)
        printf("  busy: close the program that is capturing from it, which 'fuser -v %s' names\n",
               input_label(name));
    table modes = {0};
    list_modes(name, print_mode, &modes);
    end_row(&modes);
    if (*modes.unreadable)
        printf("  not read by pixlane:%.*s\n", (int)strlen(modes.unreadable) - 1, modes.unreadable);
}

static void print_text_field(const char *key, const char *text)
{
    printf(", \"%s\": ", key);
    if (text)
        print_json_text(text);
    else
        printf("null");
}

/* Zero is unknown. */
static void print_number_field(const char *key, double value)
{
    if (value > 0)
        printf(", \"%s\": %.10g", key, value);
    else
        print_text_field(key, NULL);
}

static void print_mode_fields(const pxl_camera_mode *mode)
{
    print_text_field("pixel_format", format_name(mode));
    print_number_field("width", (double)mode->width);
    print_number_field("height", (double)mode->height);
    print_number_field("fps", mode->frame_rate);
}

static pxl_status print_json_mode(void *user, const pxl_camera_mode *mode)
{
    size_t *count = user;
    printf("%s\n    {\"code\": ", (*count)++ ? "," : "");
    print_json_text(mode->code);
    print_mode_fields(mode);
    print_number_field("min_width", (double)mode->min_width);
    print_number_field("min_height", (double)mode->min_height);
    print_number_field("min_fps", mode->min_frame_rate);
    printf("}");
    return PXL_OK;
}

void print_camera_json(const char *name, const camera_findings *found)
{
    const pxl_camera_info *info = &found->info;
    const pxl_camera_mode *mode = &found->mode;
    print_text_field("format", "camera");
    print_mode_fields(mode);
    print_number_field("bits",
                       mode->format ? pxl_format_describe(mode->format)->bits : 8 * mode->mjpeg);
    print_text_field("range", info->range ? range_name(info->range) : NULL);
    print_text_field("matrix", is_yuv(mode) ? matrix_name(matrix_of(found)) : NULL);
    printf(", \"range_assumed\": false, \"matrix_assumed\": %s",
           is_yuv(mode) && !info->matrix ? "true" : "false");
    printf(", \"frames\": null, \"icc_profile_bytes\": 0, \"live\": true");
    print_text_field("code", mode->code);
    print_number_field("stride", (double)info->stride);
    print_text_field("model", info->model);
    print_text_field("driver", info->driver);
    print_text_field("bus", info->bus);
    printf(", \"busy\": %s, \"modes\": [", info->busy ? "true" : "false");
    size_t count = 0;
    list_modes(name, print_json_mode, &count);
    printf("]");
}
