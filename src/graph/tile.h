/* A box of a stage's result, in memory. */
#ifndef PXL_GRAPH_TILE_H
#define PXL_GRAPH_TILE_H

#include "graph/stage.h"
#include "image/image.h"

/* One image if the shape is packed, and otherwise a grey one for each channel. They own nothing. */
typedef struct pxl_tile {
    pxl_box box;
    unsigned count;
    pxl_image images[PXL_MOST_CHANNELS];
} pxl_tile;

pxl_shape pxl_shape_of_image(const pxl_image *image);
bool pxl_same_shapes(const pxl_shape *a, const pxl_shape *b);

/* The format of each of a tile's images. */
pxl_format pxl_tile_format(const pxl_shape *shape);

/* Rows that must stay together: 2 where chroma has half the height, and otherwise 1. */
int64_t pxl_row_step(const pxl_shape *shape);

uint64_t pxl_tile_bytes(const pxl_shape *shape, pxl_box box);

/* Lays a tile out in that many bytes, as kernel/tile.h promises. Its rows run the same way as those
 * of `like`, which may be null, since a copy that turns them over is slow. */
void pxl_tile_place(pxl_tile *tile, const pxl_shape *shape, pxl_box box, pxl_buffer memory,
                    const pxl_tile *like);

/* `box` is within the tile's. */
void pxl_tile_part(pxl_tile *part, const pxl_tile *tile, pxl_box box);

/* A view for each plane. */
void pxl_tile_views(const pxl_tile *tile, pxl_view views[PXL_MOST_CHANNELS]);

/* The same description, with rows that follow each other in `memory`. For formats of one plane. */
pxl_image pxl_image_like_in(const pxl_image *image, pxl_buffer memory);

#endif
