/* Runs the display kernels, and keeps their tables and scratch images from frame to frame. */
#include "base/checked.h"
#include "display/shape.h"
#include "display/tables.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

extern const pxl_module pxl_display_module;

/* On the device, with what it was made for. */
typedef struct table {
    pxl_buffer buffer;
    double made_for[2];
} table;

struct pxl_displayer {
    pxl_device *device;
    bool is_cpu;
    pxl_queue queue;
    pxl_kernel reshape;
    pxl_kernel tone_map;
    table tones;
    table stretches[2]; /* of full and of subsampled components */
    pxl_image *uploaded;
    pxl_image *toned;
    pxl_image *to_download;
};

/* One component of an image, as a kernel takes it. */
typedef struct component {
    pxl_buffer buffer;
    display_grid grid;
    uint64_t width;
    uint64_t height;
} component;

static pxl_status open_displayer(pxl_displayer *self)
{
    self->is_cpu = strcmp(self->device->info.backend, "cpu") == 0;
    PXL_TRY(pxl_kernel_get(self->device, &pxl_display_module, "reshape", &self->reshape));
    PXL_TRY(pxl_kernel_get(self->device, &pxl_display_module, "tone_map", &self->tone_map));
    return pxl_queue_create(self->device, &self->queue);
}

pxl_status pxl_displayer_create(pxl_device *device, pxl_displayer **displayer)
{
    PXL_REQUIRE(displayer);
    *displayer = NULL;
    PXL_REQUIRE(device);
    *displayer = calloc(1, sizeof **displayer);
    if (!*displayer)
        return PXL_OUT_OF_MEMORY("a displayer");
    (*displayer)->device = pxl_device_retain(device);
    const pxl_status status = open_displayer(*displayer);
    if (status != PXL_OK)
        pxl_displayer_destroy(displayer);
    return status;
}

void pxl_displayer_destroy(pxl_displayer **displayer)
{
    if (!displayer || !*displayer)
        return;
    pxl_displayer *self = *displayer;
    pxl_queue_destroy(&self->queue);
    pxl_buffer_free(self->device, &self->tones.buffer);
    for (size_t i = 0; i < PXL_COUNT(self->stretches); i++)
        pxl_buffer_free(self->device, &self->stretches[i].buffer);
    pxl_image_destroy(&self->uploaded);
    pxl_image_destroy(&self->toned);
    pxl_image_destroy(&self->to_download);
    pxl_device_close(&self->device);
    free(self);
    *displayer = NULL;
}

static bool is_made_for(const table *kept, double first, double second)
{
    return kept->made_for[0] == first && kept->made_for[1] == second;
}

/* Takes `content`, which may be null for want of memory. */
static pxl_status replace_table(pxl_displayer *self, table *kept, void *content, uint64_t size,
                                double first, double second)
{
    kept->made_for[0] = 0;
    pxl_status status = content ? pxl_queue_finish(&self->queue) : PXL_OUT_OF_MEMORY("a table");
    if (status == PXL_OK)
        status = pxl_buffer_reserve(self->device, PXL_MEMORY_DEVICE, size, &kept->buffer);
    if (status == PXL_OK)
        status = pxl_queue_copy(&self->queue, kept->buffer, pxl_host_buffer(content, size), size);
    if (status == PXL_OK)
        status = pxl_queue_finish(&self->queue);
    free(content);
    if (status == PXL_OK)
        *kept = (table){kept->buffer, {first, second}};
    return status;
}

static pxl_status prepare_tones(pxl_displayer *self, const pxl_display_options *options)
{
    if (is_made_for(&self->tones, options->transfer, options->peak_nits))
        return PXL_OK;
    tone_tables *tables = calloc(1, sizeof *tables);
    if (tables)
        pxl_tone_fill_tables(options->transfer, options->peak_nits, tables);
    return replace_table(self, &self->tones, tables, sizeof *tables, options->transfer,
                         options->peak_nits);
}

static pxl_status prepare_stretch(pxl_displayer *self, table *kept, uint64_t from, uint64_t to)
{
    if (from == to || is_made_for(kept, (double)from, (double)to))
        return PXL_OK;
    const uint64_t size = to * (pxl_stretch_taps(from, to) + 1) * sizeof(i32);
    i32 *weights = malloc(size);
    if (weights)
        pxl_stretch_fill_table(from, to, weights);
    return replace_table(self, kept, weights, size, (double)from, (double)to);
}

static bool is_in_reach(const pxl_displayer *self, const pxl_image *image)
{
    if (self->is_cpu)
        return image->planes[0].buffer.host;
    return image->memory == PXL_MEMORY_DEVICE &&
           pxl_device_shares_memory(image->device, self->device);
}

static pxl_status prepare_scratch(const pxl_displayer *self, pxl_image_desc desc, pxl_image **image)
{
    const pxl_image *kept = *image;
    if (kept && kept->width == desc.width && kept->height == desc.height &&
        kept->format == desc.format)
        return PXL_OK;
    pxl_image_destroy(image);
    desc.memory = self->is_cpu ? PXL_MEMORY_HOST : PXL_MEMORY_DEVICE;
    return pxl_image_create(self->device, &desc, image);
}

static component component_of(const pxl_displayer *self, const pxl_image *image, unsigned index)
{
    const pxl_component at = pxl_format_describe(image->format)->components[index];
    const pxl_plane *plane = &image->planes[at.plane];
    component found = {plane->buffer,
                       {(i64)pxl_plane_offset(plane, 0) + at.offset, at.step, plane->pitch},
                       pxl_divide_up(image->width, 1U << at.shift_x),
                       plane->rows};
    /* To the CPU's kernels, all that the host can reach is device memory. */
    if (self->is_cpu)
        found.buffer = (pxl_buffer){.handle = plane->buffer.host,
                                    .size = plane->buffer.size,
                                    .host = plane->buffer.host,
                                    .memory = PXL_MEMORY_DEVICE};
    return found;
}

static display_depth depth_of(const pxl_image *image)
{
    const pxl_format_info *format = pxl_format_describe(image->format);
    return (display_depth){format->sample_bytes == 2, format->bit_shift, (1U << format->bits) - 1,
                           0};
}

/* `colors` describes `from`, which may be a scratch copy of it. */
static pxl_status tone_map(pxl_displayer *self, const pxl_display_options *options,
                           const pxl_image *colors, const pxl_image *from, const pxl_image *to)
{
    PXL_TRY(prepare_tones(self, options));
    const pxl_component subsampled = pxl_format_describe(from->format)->components[1];
    const component chroma = component_of(self, from, 1);
    tone_params params = {.depth = depth_of(from),
                          .width = from->width,
                          .height = from->height,
                          .shift_x = subsampled.shift_x,
                          .shift_y = subsampled.shift_y,
                          .groups_across = pxl_divide_up(chroma.width, self->tone_map.most_lanes),
                          .has_system_gain = options->transfer == PXL_TRANSFER_HLG};
    pxl_tone_fill_weights(colors, &params);
    pxl_launch launch = {.kernel = &self->tone_map,
                         .groups = params.groups_across * chroma.height,
                         .lanes = self->tone_map.most_lanes,
                         .params = &params,
                         .params_size = sizeof params,
                         .buffers[6] = self->tones.buffer};
    for (unsigned i = 0; i < 3; i++) {
        const component source = component_of(self, from, i);
        const component target = component_of(self, to, i);
        params.from[i] = source.grid;
        params.to[i] = target.grid;
        launch.buffers[i] = source.buffer;
        launch.buffers[3 + i] = target.buffer;
    }
    return pxl_queue_launch(&self->queue, &launch);
}

static void reverse(component *part, bool across, bool down)
{
    display_grid *grid = &part->grid;
    if (across) {
        grid->origin += (i64)(part->width - 1) * grid->across;
        grid->across = -grid->across;
    }
    if (down) {
        grid->origin += (i64)(part->height - 1) * grid->down;
        grid->down = -grid->down;
    }
}

static void transpose(component *part)
{
    const display_grid grid = {part->grid.origin, part->grid.down, part->grid.across};
    *part = (component){part->buffer, grid, part->height, part->width};
}

static pxl_status reshape_component(pxl_displayer *self, pxl_moves moves, const pxl_image *from,
                                    const pxl_image *to, unsigned index)
{
    component source = component_of(self, from, index);
    component target = component_of(self, to, index);
    const uint64_t columns = moves.transposes ? target.height : target.width;
    const uint32_t taps = pxl_stretch_taps(source.width, columns);
    table *stretch = &self->stretches[pxl_format_describe(from->format)->components[index].shift_x];
    PXL_TRY(prepare_stretch(self, stretch, source.width, columns));
    /* A stretch walks the stored picture, so there it is the result that is turned, backwards. */
    if (taps && moves.transposes)
        transpose(&target);
    reverse(taps ? &target : &source, moves.mirrors, moves.flips);
    if (!taps && moves.transposes)
        transpose(&source);

    const uint64_t start = pxl_buffer_address(self->device, target.buffer) + target.grid.origin;
    const reshape_params params = {.from = source.grid,
                                   .to = target.grid,
                                   .depth = depth_of(from),
                                   .width = target.width,
                                   .height = target.height,
                                   .tiles_across = pxl_divide_up(target.width, RESHAPE_TILE),
                                   .stores_words = !taps && target.grid.across == 1 &&
                                                   (start | (uint64_t)target.grid.down) % 4 == 0,
                                   .taps = taps};
    const pxl_launch launch = {.kernel = &self->reshape,
                               .groups =
                                   params.tiles_across * pxl_divide_up(target.height, RESHAPE_TILE),
                               .lanes = self->reshape.most_lanes,
                               .params = &params,
                               .params_size = sizeof params,
                               .buffers = {source.buffer, target.buffer, stretch->buffer},
                               .weight = taps};
    return pxl_queue_launch(&self->queue, &launch);
}

static pxl_status run_kernels(pxl_displayer *self, const pxl_display_shape *shape,
                              const pxl_image *stored, const pxl_image *from, const pxl_image *to)
{
    PXL_TRY(pxl_queue_await_image(&self->queue, from));
    PXL_TRY(pxl_queue_await_image(&self->queue, to));
    if (shape->options.transfer != PXL_TRANSFER_SDR) {
        if (shape->reshapes)
            PXL_TRY(prepare_scratch(self, shape->toned, &self->toned));
        PXL_TRY(tone_map(self, &shape->options, stored, from, shape->reshapes ? self->toned : to));
        from = self->toned;
    }
    for (unsigned i = 0; shape->reshapes && i < pxl_format_describe(to->format)->component_count;
         i++)
        PXL_TRY(reshape_component(self, shape->moves, from, to, i));
    return PXL_OK;
}

/* An image in another GPU's memory is beyond our queue, and so is waited for. */
static pxl_status transfer(pxl_displayer *self, pxl_image *to, const pxl_image *from)
{
    const bool is_in_host_memory = to->planes[0].buffer.host || from->planes[0].buffer.host;
    if (is_in_host_memory && !self->is_cpu)
        return pxl_queue_copy_image(&self->queue, to, from);
    PXL_TRY(pxl_queue_finish(&self->queue));
    return pxl_image_copy(to, from);
}

static pxl_status queue_work(pxl_displayer *self, const pxl_display_shape *shape,
                             const pxl_image *stored, pxl_image *shown)
{
    const pxl_image *from = stored;
    if (!is_in_reach(self, stored)) {
        pxl_image_desc same = shape->toned;
        same.format = stored->format;
        PXL_TRY(prepare_scratch(self, same, &self->uploaded));
        PXL_TRY(transfer(self, self->uploaded, stored));
        from = self->uploaded;
    }
    if (is_in_reach(self, shown))
        return run_kernels(self, shape, stored, from, shown);
    PXL_TRY(prepare_scratch(self, shape->shown, &self->to_download));
    PXL_TRY(run_kernels(self, shape, stored, from, self->to_download));
    return transfer(self, shown, self->to_download);
}

pxl_status pxl_display(pxl_displayer *displayer, const pxl_image *stored,
                       const pxl_display_options *options, pxl_image *shown)
{
    PXL_REQUIRE(displayer);
    PXL_REQUIRE(stored);
    PXL_REQUIRE(shown);
    pxl_display_shape shape;
    PXL_TRY(pxl_display_shape_of(stored, options, &shape));
    PXL_TRY(pxl_image_check_picture(shown, "pxl_display"));
    if (shown == stored || shown->width != shape.shown.width ||
        shown->height != shape.shown.height || shown->format != shape.shown.format)
        return PXL_FAIL(
            PXL_ERROR_ARGUMENT,
            "pxl_display needs a second image of %" PRIu64 "x%" PRIu64 " %s for its result",
            shape.shown.width, shape.shown.height, pxl_format_describe(shape.shown.format)->name);

    pxl_status status = queue_work(displayer, &shape, stored, shown);
    if (status == PXL_OK)
        status = pxl_queue_finish(&displayer->queue);
    else
        pxl_queue_abandon(&displayer->queue);
    return status;
}
