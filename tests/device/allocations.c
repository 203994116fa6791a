/* Fails each allocation of a job in turn: on the host, through the linker's --wrap, and on the
 * device, through a back end in front of the real one. */
#include "device/backend.h"
#include "jpeg/job.h"
#include "support/reference.h"
#include "support/target.h"

#include <errno.h>

static atomic_int countdown = -1; /* allocations until the one that fails */
static atomic_int blocks;         /* that the library holds on the host */
static atomic_int objects;        /* and on the device */

static bool is_refused(void)
{
    return countdown >= 0 && countdown-- == 0;
}

static void *counted(void *block)
{
    blocks += block != NULL;
    return block;
}

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker's names */
#define WRAP(result, name, ...)        \
    result __real_##name(__VA_ARGS__); \
    result __wrap_##name(__VA_ARGS__); \
    result __wrap_##name(__VA_ARGS__)

WRAP(void *, malloc, size_t size)
{
    return is_refused() ? NULL : counted(__real_malloc(size));
}

WRAP(void *, calloc, size_t count, size_t size)
{
    return is_refused() ? NULL : counted(__real_calloc(count, size));
}

WRAP(void *, realloc, void *block, size_t size)
{
    if (is_refused())
        return NULL;
    blocks -= block != NULL;
    return counted(__real_realloc(block, size));
}

WRAP(int, posix_memalign, void **block, size_t alignment, size_t size)
{
    const int result = is_refused() ? ENOMEM : __real_posix_memalign(block, alignment, size);
    blocks += result == 0;
    return result;
}

WRAP(void, free, void *block)
{
    blocks -= block != NULL;
    __real_free(block);
}
/* NOLINTEND(bugprone-reserved-identifier) */

static pxl_status allocate_on_device(pxl_device *device, pxl_buffer *buffer)
{
    if (is_refused())
        return PXL_FAIL(PXL_ERROR_MEMORY, "the memory is full");
    PXL_TRY(target->backend->allocate(device, buffer));
    objects++;
    return PXL_OK;
}

static void free_on_device(pxl_device *device, pxl_buffer *buffer)
{
    objects--;
    target->backend->free(device, buffer);
}

#define IMAGES 3

typedef struct job {
    picture pictures[IMAGES];
    pxl_jpeg_options options;
    pxl_bytes expected[IMAGES];
    pxl_device *device;
    pxl_jpeg_encoder *encoder;
    pxl_image *on_device;
} job;

/* Goes on from wherever an earlier try stopped. */
static pxl_status run(job *work)
{
    const pxl_image_desc *first = &work->pictures[0].desc;
    const pxl_image_desc desc = {sizeof desc, first->width, first->height, first->format,
                                 .memory = PXL_MEMORY_DEVICE};
    if (!work->on_device)
        PXL_TRY(pxl_image_create(work->device, &desc, &work->on_device));
    PXL_TRY(pxl_image_copy(work->on_device, work->pictures[0].image));
    if (!work->encoder)
        PXL_TRY(pxl_jpeg_encoder_create(work->device, NULL, &work->encoder));
    if (target_runs_kernels())
        PXL_TRY(pxl_jpeg_encoder_use_kernels(work->encoder));

    pxl_image *images[IMAGES] = {work->on_device, work->pictures[1].image, work->pictures[2].image};
    pxl_bytes files[IMAGES];
    PXL_TRY(pxl_jpeg_submit(work->encoder, images[0], &work->options));
    PXL_TRY(pxl_jpeg_receive(work->encoder, files));
    assert_true(same_bytes(files[0], work->expected[0]));
    PXL_TRY(pxl_jpeg_encode_batch(work->encoder, images, IMAGES, &work->options, files));
    for (size_t i = 0; i < IMAGES; i++)
        assert_true(same_bytes(files[i], work->expected[i]));
    return PXL_OK;
}

static void clean_up(job *work)
{
    pxl_jpeg_encoder_destroy(&work->encoder);
    pxl_image_destroy(&work->on_device);
    assert_int_equal(work->device->usage.device_bytes, 0);
}

TEST(each_allocation_of_a_job_may_fail)
{
    job work = {
        .pictures = {picture_make((picture_spec){90, 50, .format = PXL_FORMAT_NV12}),
                     picture_make((picture_spec){33, 17, .format = PXL_FORMAT_RGB8}),
                     picture_make((picture_spec){400, 250, .format = PXL_FORMAT_RGB8,
                                                 .content = CONTENT_NOISE})},
        .options = *OPTIONS(.quality = 100, .optimize = true,
                            .icc_profile = {(const uint8_t *)"profile", 7}),
        .device = open_target(0),
    };
    for (size_t i = 0; i < IMAGES; i++)
        work.expected[i] = reference_jpeg(&work.pictures[i], &work.options);
    /* The CPU's encoder knows its device by the back end, and its memory is the host's anyway. */
    pxl_backend failing = *target->backend;
    failing.allocate = allocate_on_device;
    failing.free = free_on_device;
    if (!target_is("cpu"))
        work.device->backend = &failing;
    assert_ok(run(&work));
    clean_up(&work);

    const int blocks_before = blocks;
    const int objects_before = objects;
    /* The device keeps its ring for staging. */
    const uint64_t pinned_before = work.device->usage.pinned_bytes;
    int spared = 0;
    for (;; spared++) {
        countdown = spared;
        const pxl_status status = run(&work);
        if (atomic_exchange(&countdown, -1) >= 0)
            break;
        assert_fails(status, PXL_ERROR_MEMORY, "memory");
        assert_ok(run(&work));
        clean_up(&work);
        assert_int_equal(blocks, blocks_before);
        assert_int_equal(objects, objects_before);
        assert_int_equal(work.device->usage.pinned_bytes, pinned_before);
    }
    assert_true(spared >= 8);
    clean_up(&work);
    pxl_device_close(&work.device);
    for (size_t i = 0; i < IMAGES; i++) {
        picture_free(&work.pictures[i]);
        free((void *)work.expected[i].data);
    }
}

/* Opening as for the first time, with the self-test and its kernel. */
TEST(each_allocation_of_an_opening_may_fail)
{
    const pxl_candidate candidate = {target->backend, target->index, .info = target->info};
    const int blocks_before = blocks;
    int spared = 0;
    for (bool has_failed = true; has_failed; spared++) {
        pxl_device *device = NULL;
        countdown = spared;
        const pxl_status status =
            pxl_device_create(&candidate, &(pxl_device_options){0}, false, &device);
        has_failed = atomic_exchange(&countdown, -1) < 0;
        /* The cache does without memory that it cannot get. */
        if (status != PXL_OK)
            assert_fails(status, has_failed ? PXL_ERROR_MEMORY : PXL_OK, "memory");
        pxl_device_close(&device);
        assert_int_equal(blocks, blocks_before);
    }
    assert_true(spared > 3);
}

int main(int argc, char **argv)
{
    (void)argc;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_allocation_of_a_job_may_fail),
        cmocka_unit_test(each_allocation_of_an_opening_may_fail),
    };
    return RUN_ON_EACH_ENGINE(tests, argv);
}
