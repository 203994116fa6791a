/* Copies between bottom-up and top-down rows, in every pair of memories. */
#include "support/target.h"

#include "base/checked.h"
#include "image/image.h"

/* A grey image within a larger allocation of random bytes. */
typedef struct patch {
    pxl_image image;
    pxl_buffer memory;
    uint8_t *bytes; /* what that held at first */
    uint64_t start;
} patch;

static void copy_bytes(pxl_buffer to, pxl_buffer from)
{
    pxl_queue queue;
    assert_ok(pxl_queue_create(target, &queue));
    assert_ok(pxl_queue_copy(&queue, to, from, to.size));
    assert_ok(pxl_queue_finish(&queue));
    pxl_queue_destroy(&queue);
}

static patch make_patch(uint64_t *seed, uint32_t width, uint32_t height, bool is_bottom_up)
{
    const uint64_t alignment = (uint64_t[]){1, 4, 16, 16}[random_below(seed, 4)];
    const int64_t pitch = (int64_t)pxl_round_up(width + random_below(seed, 20), alignment);
    const pxl_image_desc desc = {.struct_size = sizeof desc,
                                 .width = width,
                                 .height = height,
                                 .format = PXL_FORMAT_GRAY8,
                                 .memory =
                                     random_below(seed, 2) ? PXL_MEMORY_DEVICE : PXL_MEMORY_PINNED,
                                 .pitches = {is_bottom_up ? -pitch : pitch}};
    patch made = {.start = alignment * random_below(seed, 3)};
    pxl_image_desc resolved;
    assert_ok(pxl_image_lay_out(&desc, &resolved, &made.image));
    pxl_plane *plane = &made.image.planes[0];
    const uint64_t size = made.start + plane->buffer.size + 32;
    made.bytes = allocate_or_fail(size);
    for (uint64_t i = 0; i < size; i++)
        made.bytes[i] = (uint8_t)random_next(seed);
    assert_ok(pxl_buffer_allocate(target, desc.memory, size, &made.memory));
    copy_bytes(made.memory, pxl_host_buffer(made.bytes, size));
    made.image.device = target;
    plane->buffer = pxl_buffer_slice(made.memory, made.start, plane->buffer.size);
    return made;
}

static uint8_t *row_of(const patch *made, uint32_t y)
{
    return made->bytes + made->start + pxl_plane_offset(&made->image.planes[0], y);
}

static void check_and_free(patch *made)
{
    uint8_t *now = allocate_or_fail(made->memory.size);
    copy_bytes(pxl_host_buffer(now, made->memory.size), made->memory);
    assert_memory_equal(now, made->bytes, made->memory.size);
    free(now);
    free(made->bytes);
    pxl_buffer_free(target, &made->memory);
}

TEST(rows_are_turned_over_and_no_other_byte_is_touched)
{
    uint64_t seed = 1;
    for (unsigned i = 0; i < effort(300); i++) {
        const uint32_t width = 1 + random_below(&seed, (uint32_t[]){5, 70, 1500, 40000}[i % 4]);
        const uint32_t height = 1 + random_below(&seed, i % 4 == 3 ? 6 : 700 / (1 + i % 4 * 3));
        const bool to_is_bottom_up = random_below(&seed, 2);
        patch to = make_patch(&seed, width, height, to_is_bottom_up);
        patch from = make_patch(&seed, width, height, !to_is_bottom_up);
        assert_ok(pxl_image_copy(&to.image, &from.image));
        for (uint32_t y = 0; y < height; y++)
            memcpy(row_of(&to, y), row_of(&from, y), width);
        check_and_free(&to);
        check_and_free(&from);
    }
}

int main(int argc, char **argv)
{
    (void)argc;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rows_are_turned_over_and_no_other_byte_is_touched),
    };
    return RUN_ON_TARGET(tests, argv);
}
