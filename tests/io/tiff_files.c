#include "io/tiff_files.h"

#include "base/checked.h"

uint32_t pick(uint64_t limit)
{
    static uint64_t state = 1;
    state = state * 6364136223846793005 + 1442695040888963407;
    return (uint32_t)((state >> 32) * limit >> 32);
}

static void set_tags(TIFF *tiff, const tiff_recipe *recipe)
{
    static const uint16_t unspecified[8];
    const unsigned colors = recipe->photometric == PHOTOMETRIC_RGB ? 3 : 1;
    TIFFSetField(tiff, TIFFTAG_IMAGEWIDTH, recipe->width);
    TIFFSetField(tiff, TIFFTAG_IMAGELENGTH, recipe->height);
    TIFFSetField(tiff, TIFFTAG_SAMPLESPERPIXEL, recipe->samples);
    TIFFSetField(tiff, TIFFTAG_BITSPERSAMPLE, 8 * recipe->sample_bytes);
    TIFFSetField(tiff, TIFFTAG_COMPRESSION, recipe->compression);
    TIFFSetField(tiff, TIFFTAG_PHOTOMETRIC, recipe->photometric);
    TIFFSetField(tiff, TIFFTAG_PLANARCONFIG, 1 + recipe->separate);
    TIFFSetField(tiff, recipe->tile_width ? TIFFTAG_TILELENGTH : TIFFTAG_ROWSPERSTRIP,
                 recipe->piece_rows);
    if (recipe->tile_width)
        TIFFSetField(tiff, TIFFTAG_TILEWIDTH, recipe->tile_width);
    if (recipe->samples > colors)
        TIFFSetField(tiff, TIFFTAG_EXTRASAMPLES, recipe->samples - colors, unspecified);
    if (recipe->description)
        TIFFSetField(tiff, TIFFTAG_IMAGEDESCRIPTION, recipe->description);
}

static void write_piece(TIFF *tiff, const tiff_recipe *recipe, const uint8_t *page, uint32_t left,
                        uint32_t top, uint16_t plane)
{
    const size_t pixel = (size_t)recipe->samples * recipe->sample_bytes;
    const size_t taken = recipe->separate ? recipe->sample_bytes : pixel;
    const size_t width = recipe->tile_width ? recipe->tile_width : recipe->width;
    const size_t columns = pxl_min(width, recipe->width - left);
    const size_t rows = pxl_min(recipe->piece_rows, recipe->height - top);
    const size_t at_once = recipe->separate ? 1 : columns;
    uint8_t *piece = calloc(width * recipe->piece_rows, taken);
    for (size_t y = 0; y < rows; y++)
        for (size_t x = 0; x < columns; x += at_once)
            memcpy(piece + (y * width + x) * taken,
                   page + ((top + y) * recipe->width + left + x) * pixel + plane * taken,
                   at_once * taken);
    if (recipe->tile_width)
        assert_true(TIFFWriteTile(tiff, piece, left, top, 0, plane) > 0);
    else
        assert_true(TIFFWriteEncodedStrip(tiff, TIFFComputeStrip(tiff, top, plane), piece,
                                          (tmsize_t)(rows * width * taken)) > 0);
    free(piece);
}

void write_tiff(const char *path, tiff_recipe recipe, const uint8_t *pixels)
{
    recipe.samples += !recipe.samples;
    recipe.sample_bytes += !recipe.sample_bytes;
    recipe.compression += !recipe.compression;
    recipe.photometric += !recipe.photometric;
    recipe.piece_rows = recipe.piece_rows ? recipe.piece_rows : recipe.height;
    const uint32_t width = recipe.tile_width ? recipe.tile_width : recipe.width;
    TIFF *tiff = TIFFOpen(path, recipe.mode ? recipe.mode : "w");
    assert_non_null(tiff);
    for (uint32_t page = 0; page < recipe.pages; page++) {
        set_tags(tiff, &recipe);
        for (unsigned plane = 0; plane < (recipe.separate ? recipe.samples : 1); plane++)
            for (uint32_t top = 0; top < recipe.height; top += recipe.piece_rows)
                for (uint32_t left = 0; left < recipe.width; left += width)
                    write_piece(tiff, &recipe, pixels, left, top, (uint16_t)plane);
        assert_true(TIFFWriteDirectory(tiff));
        pixels += (size_t)recipe.width * recipe.height * recipe.samples * recipe.sample_bytes;
        recipe.description = NULL;
    }
    TIFFClose(tiff);
}

pxl_frame *first_frame(const char *path, const pxl_source_options *options)
{
    pxl_source *source;
    pxl_frame *frame;
    assert_ok(pxl_source_open(path, options, &source));
    assert_ok(pxl_source_read(source, &frame));
    pxl_source_close(&source);
    return frame;
}

pxl_image_desc layout_of(const pxl_image *image)
{
    pxl_image_desc layout = {.struct_size = sizeof layout};
    assert_ok(pxl_image_describe(image, &layout));
    return layout;
}

pxl_region all_of(const pxl_image *image)
{
    const pxl_image_desc layout = layout_of(image);
    return (pxl_region){.size = {layout.width, layout.height, layout.depth}};
}

static pxl_status move_region(const pxl_image *image, pxl_region region, uint8_t *pixels, bool puts)
{
    pxl_image_desc desc = {.struct_size = sizeof desc,
                           .width = region.size[0],
                           .height = region.size[1],
                           .depth = region.size[2],
                           .format = layout_of(image).format,
                           .planes = {pixels}};
    pxl_image *packed;
    pxl_image *padded;
    pxl_image *view;
    assert_ok(pxl_image_wrap(&desc, &packed));
    desc.planes[0] = NULL;
    desc.pitches[0] = (int64_t)pxl_format_row_bytes(desc.format, 0, desc.width) + 3L * pick(2);
    desc.slice_pitch = (uint64_t)desc.pitches[0] * desc.height + pick(3);
    assert_ok(pxl_image_create(NULL, &desc, &padded));
    assert_ok(pxl_image_view(image, &region, &view));
    pxl_status status = pxl_image_copy(padded, puts ? packed : view);
    if (status == PXL_OK)
        status = pxl_image_copy(puts ? view : packed, padded);
    pxl_image_destroy(&view);
    pxl_image_destroy(&padded);
    pxl_image_destroy(&packed);
    return status;
}

pxl_status get_region(const pxl_image *image, pxl_region region, uint8_t *pixels)
{
    return move_region(image, region, pixels, false);
}

pxl_status put_region(const pxl_image *image, pxl_region region, const uint8_t *pixels)
{
    return move_region(image, region, (uint8_t *)pixels, true);
}
