/* Frames by each upload path, and the buffers that producers lend. */
#include "base/checked.h"
#include "support/reference.h"
#include "support/target.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#define PAGE 4096
#define FOUR_K_BYTES ((size_t)3840 * 2160 * 2)
#define FORCING(way) (&(pxl_lend_options){sizeof(pxl_lend_options), .path = (way)})

static pxl_image_desc uyvy(uint64_t width, uint64_t height, void *pixels)
{
    return (pxl_image_desc){sizeof(pxl_image_desc), width, height, PXL_FORMAT_UYVY,
                            .planes = {pixels}};
}

static uint8_t *map_at(void *address, size_t size)
{
    void *memory = mmap(address, size, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | (address ? MAP_FIXED : 0), -1, 0);
    assert_true(memory != MAP_FAILED);
    return memory;
}

/* No two words, and so no two pages, are alike. */
static void fill(void *memory, size_t size, uint32_t seed)
{
    for (uint32_t i = 0; i < size / 4; i++)
        ((uint32_t *)memory)[i] = i * 2654435761U + seed;
}

/* Of a UYVY image without padding. */
static bool holds(const pxl_image *image, uint32_t seed)
{
    pxl_image_desc desc = {.struct_size = sizeof desc};
    pxl_image_describe(image, &desc);
    const size_t words = desc.width * desc.height / 2;
    uint32_t *pixels = calloc(words, sizeof *pixels);
    desc = uyvy(desc.width, desc.height, pixels);
    pxl_image *back = NULL;
    bool is_right = pxl_image_wrap(&desc, &back) == PXL_OK && pxl_image_copy(back, image) == PXL_OK;
    for (uint32_t i = 0; i < words && is_right; i++)
        is_right = pixels[i] == i * 2654435761U + seed;
    pxl_image_destroy(&back);
    free(pixels);
    return is_right;
}

static void assert_arrives(const pxl_image *frame, uint32_t seed)
{
    pxl_uploader *uploader;
    pxl_image *arrived;
    assert_ok(pxl_uploader_create(target, NULL, &uploader));
    assert_ok(pxl_upload(uploader, frame, NULL, NULL, &arrived));
    assert_true(holds(arrived, seed));
    pxl_uploader_destroy(&uploader);
    pxl_image_destroy(&arrived);
}

static void assert_path(const pxl_image *frame, pxl_upload_path expected)
{
    const char *why;
    const pxl_upload_path path = pxl_upload_path_of(frame, target, &why);
    if (path != (target_is("cpu") ? PXL_UPLOAD_NONE : expected))
        FAIL("the path is %s, since %s", pxl_upload_path_name(path), why);
}

TEST(a_4k_frame_arrives_whole_by_each_path)
{
    uint8_t *memory = map_at(NULL, FOUR_K_BYTES + PAGE);
    const pxl_upload_path forced[] = {PXL_UPLOAD_NONE, PXL_UPLOAD_STAGED, PXL_UPLOAD_PAGEABLE};
    pxl_image *frame;
    for (uint32_t i = 0; i < PXL_COUNT(forced); i++) {
        const pxl_image_desc desc = uyvy(3840, 2160, memory + 4);
        assert_ok(pxl_image_lend(target, &desc, FORCING(forced[i]), &frame));
        assert_path(frame, forced[i] ? forced[i] : PXL_UPLOAD_REGISTERED);
        /* Written after it was lent, and again, as a camera does. */
        for (uint32_t seed = 2 * i; seed < 2 * i + 2; seed++) {
            fill(memory + 4, FOUR_K_BYTES, seed);
            assert_arrives(frame, seed);
        }
        pxl_image_destroy(&frame);
    }
    pxl_image_desc desc = uyvy(3840, 2160, memory + 4);
    assert_ok(pxl_image_wrap(&desc, &frame));
    assert_path(frame, PXL_UPLOAD_STAGED);
    assert_arrives(frame, 5);
    pxl_image_destroy(&frame);
    munmap(memory, FOUR_K_BYTES + PAGE);

    pxl_uploader *uploader;
    assert_ok(pxl_uploader_create(target, NULL, &uploader));
    assert_ok(pxl_uploader_borrow(uploader, &desc, &frame));
    assert_ok(pxl_image_describe(frame, &desc));
    fill(desc.planes[0], FOUR_K_BYTES, 6);
    assert_path(frame, PXL_UPLOAD_PINNED);
    assert_arrives(frame, 6);
    pxl_image_destroy(&frame);
    pxl_uploader_destroy(&uploader);
}

TEST(any_layout_is_staged_or_registered_rightly)
{
    static const picture_spec specs[] = {
        {1921, 1081, PXL_FORMAT_YUV420P, .padding = 333, .offset = 1},
        {1280, 720, PXL_FORMAT_NV12, .padding = 64, .is_bottom_up = true},
        {65500, 9, PXL_FORMAT_RGBA8, .padding = 20000, .offset = 33},
        {3, 3, PXL_FORMAT_RGB8, .offset = 1},
    };
    const pxl_uploader_options options = {sizeof options, .pitch_alignment = 256};
    pxl_uploader *uploader;
    assert_ok(pxl_uploader_create(target, &options, &uploader));
    pxl_jpeg_encoder *encoder = create_encoder(target, NULL);
    for (size_t i = 0; i < 2 * PXL_COUNT(specs); i++) {
        picture made = picture_make(specs[i / 2]);
        pxl_image *lent;
        pxl_image *arrived;
        pxl_bytes file;
        assert_ok(
            pxl_image_lend(target, &made.desc, i % 2 ? FORCING(PXL_UPLOAD_STAGED) : NULL, &lent));
        assert_ok(pxl_jpeg_encode(encoder, lent, NULL, &file));
        assert_file_is_right(file, &made, NULL);
        /* The encoder is given the frame while it is still on its way. */
        assert_ok(pxl_upload(uploader, lent, NULL, NULL, &arrived));
        assert_ok(pxl_jpeg_encode(encoder, arrived, NULL, &file));
        assert_file_is_right(file, &made, NULL);
        pxl_image_desc desc = {.struct_size = sizeof desc};
        assert_ok(pxl_image_describe(arrived, &desc));
        assert_int_equal((desc.pitches[0] | desc.pitches[1]) % 256, 0);
        assert_int_equal(desc.pitches[0] < 0, made.spec.is_bottom_up);
        pxl_image_destroy(&arrived);
        pxl_image_destroy(&lent);
        picture_free(&made);
    }
    pxl_jpeg_encoder_destroy(&encoder);
    pxl_uploader_destroy(&uploader);
}

TEST(padded_rows_longer_than_a_staging_chunk_arrive)
{
    const size_t row_bytes = 5000000;
    uint8_t *memory = map_at(NULL, 3 * row_bytes);
    pxl_image_desc desc = uyvy(row_bytes / 2, 2, memory);
    desc.pitches[0] = (int64_t)(2 * row_bytes);
    fill(memory, 2 * row_bytes, 1);
    memcpy(memory + 2 * row_bytes, memory + row_bytes, row_bytes);
    memset(memory + row_bytes, 0, row_bytes);
    pxl_image *frame;
    assert_ok(pxl_image_wrap(&desc, &frame));
    assert_arrives(frame, 1);
    pxl_image_destroy(&frame);
    munmap(memory, 3 * row_bytes);
}

TEST(a_read_only_mapping_works)
{
    uint8_t *memory = map_at(NULL, FOUR_K_BYTES);
    fill(memory, FOUR_K_BYTES, 7);
    assert_int_equal(mprotect(memory, FOUR_K_BYTES, PROT_READ), 0);
    const pxl_image_desc desc = uyvy(3840, 2160, memory);
    pxl_image *frame;
    assert_ok(pxl_image_lend(target, &desc, NULL, &frame));
    assert_path(frame, PXL_UPLOAD_REGISTERED);
    assert_arrives(frame, 7);
    pxl_image_destroy(&frame);
    munmap(memory, FOUR_K_BYTES);
}

TEST(a_buffer_mapped_again_at_the_same_address_is_not_served_stale)
{
    uint8_t *memory = map_at(NULL, FOUR_K_BYTES);
    const pxl_image_desc desc = uyvy(3840, 2160, memory);
    pxl_image *frame;
    for (uint32_t seed = 0; seed < 2; seed++) {
        fill(map_at(memory, FOUR_K_BYTES), FOUR_K_BYTES, seed);
        assert_ok(pxl_image_lend(target, &desc, NULL, &frame));
        assert_path(frame, PXL_UPLOAD_REGISTERED);
        assert_arrives(frame, seed);
        if (seed == 0)
            pxl_image_destroy(&frame);
    }
    /* Even for a producer that forgot the old image. */
    pxl_image *newer;
    fill(map_at(memory, FOUR_K_BYTES), FOUR_K_BYTES, 2);
    assert_ok(pxl_image_lend(target, &desc, NULL, &newer));
    assert_path(newer, PXL_UPLOAD_STAGED);
    assert_arrives(newer, 2);
    pxl_image_destroy(&newer);
    assert_ok(pxl_image_wrap(&desc, &newer));
    assert_path(newer, PXL_UPLOAD_STAGED);
    assert_arrives(newer, 2);
    pxl_image_destroy(&newer);
    pxl_image_destroy(&frame);
    munmap(memory, FOUR_K_BYTES);
}

TEST(a_descriptor_is_lent_from_any_offset_even_read_only)
{
    const size_t offset = PAGE + 100;
    const int file = memfd_create("frame", 0);
    assert_int_equal(ftruncate(file, (off_t)(offset + FOUR_K_BYTES)), 0);
    uint8_t *memory =
        mmap(NULL, offset + FOUR_K_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    char path[64];
    snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    pxl_lend_options options = {sizeof options, .offsets = {offset}};
    const pxl_image_desc desc = uyvy(3840, 2160, NULL);
    pxl_image *frame;
    for (uint32_t seed = 0; seed < 2; seed++) {
        const int descriptor = open(path, seed ? O_RDONLY : O_RDWR);
        assert_ok(pxl_image_lend_descriptor(target, descriptor, &desc, &options, &frame));
        close(descriptor);
        assert_path(frame, PXL_UPLOAD_REGISTERED);
        fill(memory + offset, FOUR_K_BYTES, seed);
        assert_arrives(frame, seed);
        pxl_image_destroy(&frame);
    }
    options.offsets[0]++;
    assert_fails(pxl_image_lend_descriptor(target, file, &desc, &options, &frame),
                 PXL_ERROR_ARGUMENT, "check the size, format and pitch");
    close(file);
    assert_fails(pxl_image_lend_descriptor(target, file, &desc, NULL, &frame), PXL_ERROR_ARGUMENT,
                 "Bad file descriptor");
    munmap(memory, offset + FOUR_K_BYTES);
}

TEST(frames_are_bounded_and_a_steady_stream_allocates_nothing)
{
    const pxl_uploader_options options = {sizeof options, .max_frames = 2};
    pxl_image_desc desc = uyvy(640, 360, NULL);
    pxl_uploader *uploader;
    pxl_image *frames[3];
    pxl_image *arrived[3];
    assert_ok(pxl_uploader_create(target, &options, &uploader));
    for (size_t i = 0; i < 2; i++) {
        assert_ok(pxl_uploader_borrow(uploader, &desc, &frames[i]));
        assert_ok(pxl_upload(uploader, frames[i], NULL, NULL, &arrived[i]));
    }
    assert_fails(pxl_uploader_borrow(uploader, &desc, &frames[2]), PXL_FULL, "all 2 frames");
    assert_fails(pxl_upload(uploader, frames[0], NULL, NULL, &arrived[2]), PXL_FULL, "all 2");
    pxl_image_destroy(&frames[0]);
    pxl_image_destroy(&frames[1]);

    const uint64_t allocations = target->usage.allocations;
    for (uint32_t i = 0; i < 100; i++) {
        assert_true(i < 2 || holds(arrived[i % 2], i - 2));
        pxl_image_destroy(&arrived[i % 2]);
        assert_ok(pxl_uploader_borrow(uploader, &desc, frames));
        assert_ok(pxl_image_describe(frames[0], &desc));
        fill(desc.planes[0], desc.width * desc.height * 2, i);
        assert_ok(pxl_upload(uploader, frames[0], NULL, NULL, &arrived[i % 2]));
        pxl_image_destroy(frames);
    }
    assert_int_equal(target->usage.allocations, allocations);
    pxl_uploader_destroy(&uploader);
    assert_true(holds(arrived[1], 99));
    pxl_image_destroy(&arrived[0]);
    pxl_image_destroy(&arrived[1]);
    assert_int_equal(target->usage.device_bytes, 0);
}

static pxl_mutex buffer_list;

static void count_under_lock(void *count)
{
    pxl_mutex_lock(&buffer_list);
    ++*(unsigned *)count;
    pxl_mutex_unlock(&buffer_list);
}

TEST(uploading_never_waits_for_a_release)
{
    picture made = picture_make((picture_spec){8, 8, .format = PXL_FORMAT_GRAY8});
    pxl_uploader *uploader;
    unsigned releases = 0;
    assert_ok(pxl_uploader_create(target, NULL, &uploader));
    pxl_mutex_init(&buffer_list);
    pxl_mutex_lock(&buffer_list);
    for (int i = 0; i < 20; i++) {
        pxl_image *arrived;
        assert_ok(pxl_upload(uploader, made.image, count_under_lock, &releases, &arrived));
        pxl_image_destroy(&arrived);
    }
    pxl_mutex_unlock(&buffer_list);
    assert_ok(pxl_uploader_finish(uploader));
    assert_int_equal(releases, 20);
    pxl_uploader_destroy(&uploader);
    pxl_mutex_destroy(&buffer_list);
    picture_free(&made);
}

#define STREAMS 32
#define BUFFERS 3

typedef struct producer {
    pxl_thread thread;
    pxl_image_desc desc;
    size_t size;
    uint8_t *memory;
    pxl_upload_path forced;
    unsigned frames;
    atomic_uint released;
    unsigned right;
} producer;

/* Frames are released in order, so the count tells which buffer this is. */
static void overwrite(void *argument)
{
    producer *self = argument;
    const unsigned number = atomic_load(&self->released);
    fill(self->memory + number % BUFFERS * self->size, self->size, number + BUFFERS);
    atomic_store(&self->released, number + 1);
}

static void *produce(void *argument)
{
    producer *self = argument;
    pxl_uploader *uploader = NULL;
    pxl_image *buffers[BUFFERS] = {0};
    pxl_image *arrived[BUFFERS] = {0};
    pxl_uploader_create(target, NULL, &uploader);
    for (unsigned i = 0; i < BUFFERS; i++) {
        self->desc.planes[0] = self->memory + i * self->size;
        fill(self->desc.planes[0], self->size, i);
        pxl_image_lend(target, &self->desc, FORCING(self->forced), &buffers[i]);
    }
    for (unsigned number = 0; number < self->frames + BUFFERS; number++) {
        const unsigned turn = number % BUFFERS;
        if (arrived[turn]) {
            while (atomic_load(&self->released) + BUFFERS <= number)
                usleep(50);
            self->right += holds(arrived[turn], number - BUFFERS);
            pxl_image_destroy(&arrived[turn]);
        }
        if (number < self->frames)
            pxl_upload(uploader, buffers[turn], overwrite, self, &arrived[turn]);
    }
    pxl_uploader_destroy(&uploader);
    for (unsigned i = 0; i < BUFFERS; i++)
        pxl_image_destroy(&buffers[i]);
    return NULL;
}

TEST(producers_may_overwrite_a_buffer_the_moment_it_is_released)
{
    static producer producers[STREAMS];
    const unsigned scale = target->info.type == PXL_DEVICE_CPU ? 1 : 3;
    for (unsigned i = 0; i < STREAMS; i++) {
        producer *each = &producers[i];
        *each = (producer){.desc = uyvy((uint64_t)scale * (256 + 32 * i), scale * 240ULL, NULL),
                           .forced = i % 2 ? PXL_UPLOAD_STAGED : PXL_UPLOAD_NONE,
                           .frames = 6 + effort(30)};
        each->size = each->desc.width * each->desc.height * 2;
        each->memory = map_at(NULL, BUFFERS * each->size);
        assert_true(pxl_thread_start(&each->thread, produce, each));
    }
    for (unsigned i = 0; i < STREAMS; i++)
        pxl_thread_join(producers[i].thread);
    for (unsigned i = 0; i < STREAMS; i++) {
        assert_int_equal(producers[i].right, producers[i].frames);
        assert_int_equal(producers[i].released, producers[i].frames);
        munmap(producers[i].memory, BUFFERS * producers[i].size);
    }
}

int main(int argc, char **argv)
{
    (void)argc;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_4k_frame_arrives_whole_by_each_path),
        cmocka_unit_test(any_layout_is_staged_or_registered_rightly),
        cmocka_unit_test(padded_rows_longer_than_a_staging_chunk_arrive),
        cmocka_unit_test(a_read_only_mapping_works),
        cmocka_unit_test(a_buffer_mapped_again_at_the_same_address_is_not_served_stale),
        cmocka_unit_test(a_descriptor_is_lent_from_any_offset_even_read_only),
        cmocka_unit_test(frames_are_bounded_and_a_steady_stream_allocates_nothing),
        cmocka_unit_test(uploading_never_waits_for_a_release),
        cmocka_unit_test(producers_may_overwrite_a_buffer_the_moment_it_is_released),
    };
    return RUN_ON_TARGET(tests, argv);
}
