#include "graph/tile.h"

#include <string.h>

#define ROW_ALIGNMENT 16

pxl_shape pxl_shape_of_image(const pxl_image *image)
{
    const pxl_format_info *format = pxl_format_describe(image->format);
    pxl_shape shape = {
        .size = {(int64_t)image->width, (int64_t)image->height, (int64_t)image->depth},
        .type = format->sample_type,
        .channels = format->component_count,
        .kind = image->kind};
    memcpy(shape.pixel_size, image->pixel_size, sizeof shape.pixel_size);
    memcpy(shape.unit, image->unit, sizeof shape.unit);
    if (shape.channels > 1 || image->range == PXL_RANGE_LIMITED) {
        shape.packed = image->format;
        shape.matrix = image->matrix;
        shape.range = image->range;
    }
    return shape;
}

bool pxl_same_shapes(const pxl_shape *a, const pxl_shape *b)
{
    for (unsigned axis = 0; axis < 3; axis++)
        if (a->size[axis] != b->size[axis] || a->pixel_size[axis] != b->pixel_size[axis])
            return false;
    return a->type == b->type && a->channels == b->channels && a->packed == b->packed &&
           a->matrix == b->matrix && a->range == b->range && a->kind == b->kind &&
           strcmp(a->unit, b->unit) == 0;
}

pxl_format pxl_tile_format(const pxl_shape *shape)
{
    return shape->packed ? shape->packed : pxl_format_of(1, shape->type);
}

int64_t pxl_row_step(const pxl_shape *shape)
{
    return shape->packed && pxl_format_describe(shape->packed)->components[1].shift_y ? 2 : 1;
}

static uint64_t pitch_of(pxl_format format, unsigned plane, pxl_box box)
{
    const uint64_t width = pxl_round_up(pxl_box_side(box, 0), TILE_STEP);
    return pxl_round_up(pxl_format_row_bytes(format, plane, width), ROW_ALIGNMENT);
}

static uint64_t plane_bytes(pxl_format format, unsigned plane, pxl_box box)
{
    const uint64_t rows = pxl_format_rows(format, plane, pxl_box_side(box, 1));
    const uint64_t slice = pxl_multiply(pitch_of(format, plane, box), rows);
    return pxl_round_up(pxl_multiply(slice, pxl_box_side(box, 2)), PXL_BUFFER_ALIGNMENT);
}

uint64_t pxl_tile_bytes(const pxl_shape *shape, pxl_box box)
{
    /* The planner asks this often, so planes of samples go without the table of formats. */
    if (!shape->packed) {
        box.to[0] = box.from[0] + (int64_t)pxl_round_up(pxl_box_side(box, 0), TILE_STEP);
        const uint64_t bytes = pxl_multiply(pxl_box_pixels(box), pxl_sample_bytes(shape->type));
        return pxl_multiply(pxl_round_up(bytes, PXL_BUFFER_ALIGNMENT), shape->channels);
    }
    uint64_t bytes = 0;
    for (unsigned i = 0; i < pxl_format_describe(shape->packed)->plane_count; i++)
        bytes = pxl_add(bytes, plane_bytes(shape->packed, i, box));
    return bytes;
}

void pxl_tile_place(pxl_tile *tile, const pxl_shape *shape, pxl_box box, pxl_buffer memory,
                    const pxl_tile *like)
{
    tile->box = box;
    tile->count = shape->packed ? 1 : shape->channels;
    const pxl_format format = pxl_tile_format(shape);
    uint64_t offset = 0;
    for (unsigned i = 0; i < tile->count; i++) {
        pxl_image *image = &tile->images[i];
        *image = (pxl_image){.width = pxl_box_side(box, 0),
                             .height = pxl_box_side(box, 1),
                             .depth = pxl_box_side(box, 2),
                             .slice_pitch = pitch_of(format, 0, box) * pxl_box_side(box, 1),
                             .format = format,
                             .memory = memory.memory,
                             .plane_count = pxl_format_describe(format)->plane_count};
        for (unsigned plane = 0; plane < image->plane_count; plane++) {
            const int64_t pitch = (int64_t)pitch_of(format, plane, box);
            const uint64_t bytes = plane_bytes(format, plane, box);
            const bool is_bottom_up = like && like->images[i].planes[plane].pitch < 0;
            image->planes[plane] = (pxl_plane){pxl_buffer_slice(memory, offset, bytes),
                                               pxl_format_row_bytes(format, plane, image->width),
                                               pxl_format_rows(format, plane, image->height),
                                               is_bottom_up ? -pitch : pitch};
            offset += bytes;
        }
    }
}

/* Kernels reach into the padding, which pxl_image_part() leaves out. */
static void keep_padding(pxl_image *part, const pxl_image *whole)
{
    for (unsigned i = 0; i < part->plane_count && part->memory == PXL_MEMORY_DEVICE; i++) {
        pxl_buffer *buffer = &part->planes[i].buffer;
        buffer->size =
            whole->planes[i].buffer.offset + whole->planes[i].buffer.size - buffer->offset;
    }
}

void pxl_tile_part(pxl_tile *part, const pxl_tile *tile, pxl_box box)
{
    pxl_region region;
    for (unsigned axis = 0; axis < 3; axis++) {
        region.origin[axis] = box.from[axis] - tile->box.from[axis];
        region.size[axis] = pxl_box_side(box, axis);
    }
    part->box = box;
    part->count = tile->count;
    for (unsigned i = 0; i < tile->count; i++) {
        part->images[i] = pxl_image_part(&tile->images[i], &region);
        keep_padding(&part->images[i], &tile->images[i]);
    }
}

static pxl_view view_of(const pxl_image *image, unsigned index, pxl_box box)
{
    const pxl_plane *plane = &image->planes[index];
    const pxl_format_info *format = pxl_format_describe(image->format);
    pxl_view view = {plane->buffer,
                     {.origin = (i64)pxl_plane_offset(plane, 0),
                      .pitch = plane->pitch,
                      .slice_pitch = (i64)image->slice_pitch,
                      .type = format->sample_type,
                      .size_shift = format->sample_bytes / 2}};
    for (unsigned axis = 0; axis < 3; axis++) {
        view.grid.from[axis] = (i32)box.from[axis];
        view.grid.to[axis] = (i32)box.to[axis];
    }
    return view;
}

void pxl_tile_views(const pxl_tile *tile, pxl_view views[PXL_MOST_CHANNELS])
{
    unsigned count = 0;
    for (unsigned i = 0; i < tile->count; i++)
        for (unsigned plane = 0; plane < tile->images[i].plane_count; plane++)
            views[count++] = view_of(&tile->images[i], plane, tile->box);
}

pxl_image pxl_image_like_in(const pxl_image *image, pxl_buffer memory)
{
    const uint64_t row_bytes = image->planes[0].row_bytes;
    return (pxl_image){.width = image->width,
                       .height = image->height,
                       .depth = image->depth,
                       .slice_pitch = row_bytes * image->height,
                       .format = image->format,
                       .matrix = image->matrix,
                       .range = image->range,
                       .memory = memory.memory,
                       .plane_count = 1,
                       .planes = {{memory, row_bytes, image->height, (int64_t)row_bytes}}};
}
