/* Opening and closing a device, often and from many threads. No other handle is held meanwhile, so
 * the driver really makes and destroys its context each time. */
#include "device/list.h"
#include "support/reference.h"
#include "support/target.h"

#define THREADS 8
#define MOST_GROWTH (16 << 20)

typedef struct opener {
    pxl_thread thread;
    const picture *made;
    pxl_bytes expected;
    unsigned cycles;
    unsigned right;
} opener;

static void *open_and_encode(void *argument)
{
    opener *self = argument;
    for (unsigned i = 0; i < self->cycles; i++) {
        pxl_device *device;
        pxl_jpeg_encoder *encoder = NULL;
        pxl_bytes file;
        if (pxl_device_open(target_name(), NULL, &device) == PXL_OK &&
            pxl_jpeg_encoder_create(device, NULL, &encoder) == PXL_OK &&
            pxl_jpeg_encode(encoder, self->made->image, NULL, &file) == PXL_OK)
            self->right += same_bytes(file, self->expected);
        pxl_device_close(&device);
        pxl_jpeg_encoder_destroy(&encoder);
    }
    return NULL;
}

/* It comes first, so that the threads also race to load the driver. */
TEST(eight_threads_open_at_once)
{
    picture made = picture_make((picture_spec){64, 48, .format = PXL_FORMAT_RGB8});
    const pxl_bytes expected = reference_jpeg(&made, NULL);
    opener openers[THREADS];
    for (size_t i = 0; i < THREADS; i++) {
        openers[i] = (opener){.made = &made, .expected = expected, .cycles = 3};
        assert_true(pxl_thread_start(&openers[i].thread, open_and_encode, &openers[i]));
    }
    for (size_t i = 0; i < THREADS; i++)
        pxl_thread_join(openers[i].thread);
    for (size_t i = 0; i < THREADS; i++)
        assert_int_equal(openers[i].right, openers[i].cycles);
    free((void *)expected.data);
    picture_free(&made);
}

/* The self-test gives each cycle memory, a queue and a kernel to release. */
static void cycle(const pxl_candidate *chosen, unsigned count)
{
    for (unsigned i = 0; i < count; i++) {
        pxl_device *device;
        assert_ok(pxl_device_create(chosen, &(pxl_device_options){0}, false, &device));
        pxl_buffer pinned;
        assert_ok(pxl_buffer_allocate(device, PXL_MEMORY_PINNED, 1 << 20, &pinned));
        memset(pinned.host, 1, pinned.size);
        pxl_buffer_free(device, &pinned);
        pxl_device_close(&device);
    }
}

TEST(reopening_keeps_memory_and_descriptors_flat)
{
    pxl_device *device = open_target(0);
    const pxl_candidate chosen = {device->backend, device->index, .info = device->info};
    pxl_device_close(&device);
    cycle(&chosen, 10);
    const uint64_t bytes = resident_bytes();
    const unsigned descriptors = open_descriptors();
    const unsigned count = effort(chosen.info.type == PXL_DEVICE_CPU ? 1000 : 200);
    cycle(&chosen, count);
    print_message("%u cycles: %+lld kB\n", count, (long long)(resident_bytes() - bytes) / 1000);
    assert_in_range(resident_bytes(), 0, bytes + MOST_GROWTH);
    assert_int_equal(open_descriptors(), descriptors);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(eight_threads_open_at_once),
        cmocka_unit_test(reopening_keeps_memory_and_descriptors_flat),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
