#include "ops/placed.h"

/* As a float it is a NaN, which spreads to whatever reads it. */
#define POISON 0xff

static pxl_status move_part(const placed *self, const pxl_region *region,
                            const pxl_image_desc *part, bool writes)
{
    pxl_image *ours;
    pxl_image *theirs;
    pxl_image_desc on_host = *part;
    on_host.memory = PXL_MEMORY_HOST;
    assert_ok(pxl_image_view(self->inside, region, &ours));
    assert_ok(pxl_image_wrap(&on_host, &theirs));
    assert_ok(writes ? pxl_image_copy(ours, theirs) : pxl_image_copy(theirs, ours));
    pxl_image_destroy(&ours);
    pxl_image_destroy(&theirs);
    return PXL_OK;
}

static pxl_status read_part(void *self, const pxl_region *region, const pxl_image_desc *part)
{
    return move_part(self, region, part, false);
}

static pxl_status write_part(void *self, const pxl_region *region, const pxl_image_desc *part)
{
    return move_part(self, region, part, true);
}

static void make_frame(placed *made, placement where)
{
    pxl_image_desc desc = made->backing.desc;
    if (where == BOTTOM_UP) {
        desc.planes[0] = (uint8_t *)desc.planes[0] + (desc.height - 1) * desc.pitches[0];
        desc.pitches[0] = -desc.pitches[0];
        assert_ok(pxl_image_wrap(&desc, &made->frame));
    } else if (where != ON_HOST && where != EXTERNAL) {
        desc.planes[0] = NULL;
        desc.memory = where == PINNED ? PXL_MEMORY_PINNED : PXL_MEMORY_DEVICE;
        assert_ok(pxl_image_create(target, &desc, &made->frame));
        assert_ok(pxl_image_copy(made->frame, made->backing.image));
    }
}

void place(placed *made, pxl_image_desc desc, placement where)
{
    const uint64_t left = where == ON_DEVICE_ALIGNED ? 16 : 3;
    *made = (placed){.region = {{left, 2, 1}, {desc.width, desc.height, desc.depth}}};
    memset(desc.planes, 0, sizeof desc.planes);
    memset(desc.pitches, 0, sizeof desc.pitches);
    desc.slice_pitch = 0;
    pxl_image_desc wider = desc;
    wider.width += 2 * left;
    wider.height += 4;
    wider.depth += 2;
    made->backing = volume_make(wider, VOLUME_ZEROS, 0);
    memset(made->backing.desc.planes[0], POISON, made->backing.bytes);
    make_frame(made, where);
    assert_ok(pxl_image_view(made->backing.image, &made->region, &made->inside));
    const pxl_external external = {sizeof external, read_part, write_part, NULL, made};
    if (where == EXTERNAL)
        assert_ok(pxl_image_wrap_external(&desc, &external, &made->image));
    else
        assert_ok(pxl_image_view(made->frame ? made->frame : made->backing.image, &made->region,
                                 &made->image));
}

volume unplace(placed *made)
{
    pxl_image_desc desc = {.struct_size = sizeof desc};
    assert_ok(pxl_image_describe(made->image, &desc));
    const bool is_elsewhere = desc.memory == PXL_MEMORY_PINNED || desc.memory == PXL_MEMORY_DEVICE;
    const volume pixels = volume_make((pxl_image_desc){.width = desc.width,
                                                       .height = desc.height,
                                                       .depth = desc.depth,
                                                       .format = desc.format,
                                                       .kind = desc.kind},
                                      VOLUME_ZEROS, 0);
    assert_ok(pxl_image_copy(pixels.image, made->image));
    if (is_elsewhere)
        assert_ok(pxl_image_copy(made->backing.image, made->frame));
    volume poison = volume_make(
        (pxl_image_desc){
            .width = desc.width, .height = desc.height, .depth = desc.depth, .format = desc.format},
        VOLUME_ZEROS, 0);
    memset(poison.desc.planes[0], POISON, poison.bytes);
    assert_ok(pxl_image_copy(made->inside, poison.image));
    const uint8_t *bytes = made->backing.desc.planes[0];
    if (bytes[0] != POISON || memcmp(bytes, bytes + 1, made->backing.bytes - 1) != 0)
        FAIL("a byte outside the image was written");
    volume_free(&poison);
    pxl_image_destroy(&made->image);
    pxl_image_destroy(&made->inside);
    pxl_image_destroy(&made->frame);
    volume_free(&made->backing);
    return pixels;
}
