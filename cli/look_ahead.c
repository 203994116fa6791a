/* Whether the CPU would finish a run before a GPU had started. The first frame is read to find out,
 * and is then left for its worker. */
#include "stream.h"

#include "base/checked.h"
#include "base/pixel_bytes.h"
#include "base/platform.h"
#include "base/text.h"
#include "report.h"

#include <math.h>
#include <stdlib.h>
#include <sys/stat.h>

/* To open CUDA and load the first kernels. */
#define GPU_START_SECONDS 0.4
/* Of one core, for a pixel. */
#define JPEG_SECONDS 4e-9
#define VIDEO_SECONDS 3e-9
/* More than this is never a small job. */
#define MOST_BYTES (UINT64_C(1) << 30)
/* A step's file up to this size may be a kernel, whose size matters. */
#define MOST_KERNEL_BYTES 65536

typedef struct files {
    uint64_t count;
    uint64_t bytes;
    uint64_t first_bytes;
    char extension[16];
} files;

static const char *extension_of(const char *path)
{
    const char *dot = strrchr(path, '.');
    return dot && !strchr(dot, '/') ? dot : "";
}

/* The first file speaks only for files of its own kind. */
static pxl_status count_file(void *user, const char *path)
{
    files *all = user;
    struct stat about;
    if (strcmp(path, "-") == 0 || stat(path, &about) != 0 || !S_ISREG(about.st_mode))
        return PXL_END;
    if (all->count++ == 0) {
        all->first_bytes = about.st_size;
        pxl_append(all->extension, sizeof all->extension, "%s", extension_of(path));
    }
    all->bytes += about.st_size;
    return all->bytes <= MOST_BYTES && pxl_same_name(all->extension, extension_of(path)) ? PXL_OK
                                                                                         : PXL_END;
}

static bool count_files(const endpoint_list *inputs, files *all)
{
    for (size_t i = 0; i < inputs->count; i++) {
        const endpoint *input = &inputs->items[i];
        const uint64_t before = all->count;
        if (pxl_source_list_files(input->name, &input->settings.source, count_file, all) !=
                PXL_OK ||
            all->count == before)
            return false;
    }
    return all->first_bytes > 0;
}

static pxl_frame *read_if_small(const char *path)
{
    struct stat about;
    pxl_source *source = NULL;
    pxl_frame *frame = NULL;
    if (stat(path, &about) == 0 && S_ISREG(about.st_mode) && about.st_size <= MOST_KERNEL_BYTES &&
        pxl_source_open(path, NULL, &source) == PXL_OK)
        (void)pxl_source_read(source, &frame);
    pxl_source_close(&source);
    return frame;
}

/* Only an image's shape counts, so the frame stands in for those that must be like it. */
static pxl_status supply_images(pxl_pipeline *pipeline, const pxl_frame *frame, pxl_frame **read)
{
    const char *name;
    for (size_t i = 0; (name = pxl_pipeline_wanted_image(pipeline, i)); i++) {
        if (*name == '@' && !pxl_frame_image(frame, 1))
            continue;
        read[i] = *name == '@' ? NULL : read_if_small(name);
        TRY(pxl_pipeline_set_image(pipeline, name, pxl_frame_image(read[i] ? read[i] : frame, 0)));
    }
    return PXL_OK;
}

static pxl_status add_steps(const arguments *given, pxl_pipeline *pipeline)
{
    size_t step = 0;
    for (size_t i = 0; i < given->outputs.count; i++) {
        for (; step < given->outputs.items[i].steps_before; step++)
            TRY(pxl_pipeline_add_step(pipeline, given->steps[step]));
        TRY(pxl_pipeline_add_output(pipeline));
    }
    return PXL_OK;
}

static double pixels_of(const pxl_image_desc *layout)
{
    return (double)layout->width * (double)layout->height * (double)pxl_max(layout->depth, 1);
}

/* Of one channel of one frame. */
typedef struct effort {
    double step_seconds;
    double result_pixels; /* of the largest */
} effort;

static pxl_status estimate_results(pxl_pipeline *pipeline, const pxl_image *image, size_t count,
                                   effort *each)
{
    each->result_pixels = 0;
    for (size_t i = 0; i < count; i++) {
        pxl_image_desc result = {.struct_size = sizeof result};
        TRY(pxl_pipeline_describe_output(pipeline, image, i, &result));
        each->result_pixels = fmax(each->result_pixels, pixels_of(&result));
    }
    return pxl_pipeline_estimate(pipeline, image, &each->step_seconds);
}

static pxl_status estimate_steps(const arguments *given, const stream *first, effort *each)
{
    const settings *own = &first->input->settings;
    const pxl_image *image = pxl_frame_image(first->frame_ahead, 0);
    pxl_pipeline *pipeline;
    TRY(pxl_pipeline_create(NULL, NULL, &pipeline));
    pxl_status status = add_steps(given, pipeline);
    size_t wanted = 0;
    while (pxl_pipeline_wanted_image(pipeline, wanted))
        wanted++;
    pxl_frame **read = calloc(wanted + 1, sizeof(pxl_frame *));
    if (status == PXL_OK)
        status = read ? supply_images(pipeline, first->frame_ahead, read) : NO_MEMORY();
    if (status == PXL_OK && own->has_channel && !pxl_frame_image(first->frame_ahead, 1))
        status = pxl_pipeline_set_component(pipeline, (int)own->channel);
    if (status == PXL_OK)
        status = estimate_results(pipeline, image, given->outputs.count, each);
    pxl_pipeline_destroy(&pipeline);
    for (size_t i = 0; read && i < wanted; i++)
        pxl_frame_release(&read[i]);
    free(read);
    return status;
}

/* The frames that the first file holds, or infinity. */
static double frames_in_file(const stream *first)
{
    const pxl_source_info *info = &first->info;
    if (!info->codec)
        return info->file ? 1 : fmax((double)info->frame_count, 1);
    const double counted = fmax((double)info->frame_count, info->duration * info->frame_rate);
    return counted > 0 ? counted : INFINITY;
}

/* The frames of all files, as far as their number and their bytes tell. */
static double frames_in_all(const stream *first, const files *all, uint64_t frame_bytes)
{
    const double like_first =
        fmax((double)all->count, (double)all->bytes / (double)all->first_bytes);
    return fmax(like_first * frames_in_file(first), (double)all->bytes / (double)frame_bytes);
}

/* Narrows the frames of a lone input down to those that are read, and those that are used. */
static void choose_frames(const stream *first, double *read, double *used)
{
    const pxl_source_options *asked = &first->input->settings.source;
    const double rate = first->info.frame_rate;
    double stride = (double)pxl_max(asked->every, 1);
    if (asked->fps > 0 && rate > asked->fps)
        stride *= rate / asked->fps;
    if (asked->duration > 0 && rate > 0)
        *read = fmin(*read, asked->duration * rate);
    if (asked->max_frames)
        *read = fmin(*read, (double)asked->max_frames * stride);
    *used = ceil(*read / stride);
}

/* Counts only what a GPU would take over. */
static double seconds_on_cpu(const job *self, const stream *first, const files *all)
{
    const arguments *given = self->given;
    pxl_frame_info info = {.struct_size = sizeof info};
    pxl_image_desc layout = {.struct_size = sizeof layout};
    pxl_frame_describe(first->frame_ahead, &info);
    if (pxl_image_describe(pxl_frame_image(first->frame_ahead, 0), &layout) != PXL_OK)
        return INFINITY;
    effort each = {.result_pixels = pixels_of(&layout)};
    if (given->step_count > 0 && estimate_steps(given, first, &each) != PXL_OK)
        return INFINITY;
    double read = frames_in_all(first, all, pxl_pixel_bytes(&layout) * info.channel_count);
    double used = read;
    if (given->inputs.count == 1)
        choose_frames(first, &read, &used);
    const double images = used * (first->input->settings.has_channel ? 1 : info.channel_count);
    const double pictures = images * (double)self->encoding_outputs;
    const double cores = (double)pxl_core_count();
    const double decoding = first->info.codec ? read * pixels_of(&layout) * VIDEO_SECONDS : 0;
    /* A picture is encoded by one core. */
    const double encoders = fmin(cores, fmax(pictures * (double)pxl_max(layout.depth, 1), 1));
    return (decoding + images * each.step_seconds) / cores +
           pictures * each.result_pixels * JPEG_SECONDS / encoders;
}

void drop_look_ahead(job *self)
{
    if (!self->ahead)
        return;
    pxl_frame_release(&self->ahead->frame_ahead);
    pxl_source_close(&self->ahead->source);
    free(self->ahead);
    self->ahead = NULL;
}

bool is_sooner_on_cpu(job *self)
{
    const double start = pxl_seconds();
    files all = {0};
    if (!count_files(&self->given->inputs, &all) || !(self->ahead = calloc(1, sizeof(stream))))
        return false;
    stream *first = self->ahead;
    *first = (stream){.input = &self->given->inputs.items[0], .result = &self->results[0]};
    self->is_looking_ahead = true;
    /* A failure or a warning comes again in the input's own turn, and is reported then. */
    const bool is_read = open_input(self, first) == PXL_OK &&
                         pxl_source_read(first->source, &first->frame_ahead) == PXL_OK &&
                         pxl_source_describe(first->source, &first->info) == PXL_OK;
    const bool is_sooner =
        is_read ? seconds_on_cpu(self, first, &all) < GPU_START_SECONDS : all.count == 1;
    /* Later frames are to be pinned for a GPU or decoded on it, and tone-mapped within --memory. */
    const bool has_more = first->info.codec || first->info.frame_count != 1;
    if (!is_read || (has_more && (!is_sooner || self->given->global.memory)))
        drop_look_ahead(self);
    self->is_looking_ahead = false;
    if (self->was_warned)
        drop_look_ahead(self);
    self->seconds = self->results[0].seconds = pxl_seconds() - start;
    return is_sooner;
}
