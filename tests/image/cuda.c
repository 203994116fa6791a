/* The caller's CUDA memory and streams, made with the driver directly as another library would. */
#include "support/reference.h"
#include "support/target.h"

#include "device/cuda/driver.h"

#include <pixlane/cuda.h>

#include <unistd.h>

#define WIDTH 1280
#define HEIGHT 720
#define FRAME_BYTES ((size_t)WIDTH * HEIGHT * 3)

static void enter_cuda(void)
{
    if (!target_is("cuda"))
        skip();
    assert_int_equal(pxl_cuda.cuCtxPushCurrent(target->state), 0);
}

static void leave_cuda(void)
{
    void *context = NULL;
    assert_int_equal(pxl_cuda.cuCtxPopCurrent(&context), 0);
    assert_ptr_equal(context, target->state);
}

static pxl_image_desc frame_at(cuda_address address)
{
    return (pxl_image_desc){.struct_size = sizeof(pxl_image_desc),
                            .width = WIDTH,
                            .height = HEIGHT,
                            .format = PXL_FORMAT_RGB8,
                            .planes = {(void *)(uintptr_t)address}};
}

typedef struct gate {
    atomic_bool is_open;
    atomic_bool timed_out;
} gate;

static void hold_stream(void *argument)
{
    gate *held = argument;
    for (unsigned waited = 0; !atomic_load(&held->is_open) && !atomic_load(&held->timed_out);
         waited++) {
        usleep(1000);
        atomic_store(&held->timed_out, waited == 10000);
    }
    /* Time for an encoder that does not wait to read the old pixels. */
    usleep(100000);
}

static void hold_at(gate *held, void *stream)
{
    int (*launch_host_function)(void *stream, void (*run)(void *), void *argument);
    char why[256];
    void *symbol =
        pxl_library_symbol(pxl_library_open("libcuda.so.1", why, sizeof why), "cuLaunchHostFunc");
    assert_non_null(symbol);
    memcpy(&launch_host_function, &symbol, sizeof symbol);
    assert_int_equal(launch_host_function(stream, hold_stream, held), 0);
}

/* The producer is held up, and the consumer is a copy on another stream. The host waits for
 * neither. */
TEST(a_pipeline_comes_between_its_images_streams)
{
    enter_cuda();
    uint8_t *host;
    void *streams[2];
    pxl_image *owned[2];
    pxl_image *wrapped[2];
    pxl_image_desc descs[2];
    assert_int_equal(pxl_cuda.cuMemHostAlloc((void **)&host, 2 * FRAME_BYTES, 0), 0);
    for (int i = 0; i < 2; i++) {
        descs[i] = frame_at(0);
        descs[i].memory = PXL_MEMORY_DEVICE;
        assert_ok(pxl_image_create(target, &descs[i], &owned[i]));
        assert_ok(pxl_image_describe(owned[i], &descs[i]));
        assert_int_equal(pxl_cuda.cuStreamCreate(&streams[i], CUDA_STREAM_NON_BLOCKING), 0);
        assert_ok(pxl_cuda_wrap(target, &descs[i], streams[i], &wrapped[i]));
    }
    pxl_pipeline *pipeline;
    assert_ok(pxl_pipeline_create(target, NULL, &pipeline));
    assert_ok(pxl_pipeline_add_step(pipeline, "add:5"));
    static gate held;
    for (int is_held = 0; is_held < 2; is_held++) {
        memset(host, 10 + is_held, 2 * FRAME_BYTES);
        if (is_held)
            hold_at(&held, streams[0]);
        assert_int_equal(pxl_cuda.cuMemcpyAsync((uintptr_t)descs[0].planes[0], (uintptr_t)host,
                                                FRAME_BYTES, streams[0]),
                         0);
        assert_ok(pxl_pipeline_submit(pipeline, wrapped[0], &wrapped[1], 1));
        assert_int_equal(pxl_cuda.cuMemcpyAsync((uintptr_t)host + FRAME_BYTES,
                                                (uintptr_t)descs[1].planes[0], FRAME_BYTES,
                                                streams[1]),
                         0);
        atomic_store(&held.is_open, is_held);
        assert_int_equal(pxl_cuda.cuStreamSynchronize(streams[1]), 0);
        assert_int_equal(host[FRAME_BYTES], 15 + is_held);
        assert_memory_equal(host + FRAME_BYTES, host + FRAME_BYTES + 1, FRAME_BYTES - 1);
    }
    assert_false(atomic_load(&held.timed_out));
    pxl_pipeline_destroy(&pipeline);
    for (int i = 0; i < 2; i++) {
        pxl_image_destroy(&wrapped[i]);
        pxl_image_destroy(&owned[i]);
        pxl_cuda.cuStreamDestroy(streams[i]);
    }
    pxl_cuda.cuMemFreeHost(host);
    leave_cuda();
}

/* The consumer's work is a copy, held up behind a gate while later frames are uploaded. */
TEST(an_uploaded_frame_is_the_consumers_until_its_stream_has_passed)
{
    enter_cuda();
    pxl_uploader *uploader;
    pxl_image *frames[2];
    pxl_image *arrived;
    pxl_image_desc desc = frame_at(0);
    assert_ok(pxl_uploader_create(
        target, &(pxl_uploader_options){sizeof(pxl_uploader_options), .max_frames = 2}, &uploader));
    for (int i = 0; i < 2; i++) {
        assert_ok(pxl_uploader_borrow(uploader, &desc, &frames[i]));
        assert_ok(pxl_image_describe(frames[i], &desc));
        memset(desc.planes[0], 1 + i, FRAME_BYTES);
    }
    uint8_t *seen;
    void *stream;
    assert_int_equal(pxl_cuda.cuMemHostAlloc((void **)&seen, FRAME_BYTES, 0), 0);
    assert_int_equal(pxl_cuda.cuStreamCreate(&stream, CUDA_STREAM_NON_BLOCKING), 0);

    static gate held;
    for (int is_held = 0; is_held < 2; is_held++) {
        memset(seen, 0, FRAME_BYTES);
        assert_ok(pxl_upload(uploader, frames[0], NULL, NULL, &arrived));
        assert_fails(pxl_cuda_hand_over(arrived, (pxl_cuda_stream)2), PXL_ERROR_ARGUMENT,
                     "cudaStreamPerThread");
        assert_ok(pxl_cuda_hand_over(arrived, stream));
        assert_ok(pxl_image_describe(arrived, &desc));
        if (is_held)
            hold_at(&held, stream);
        assert_int_equal(
            pxl_cuda.cuMemcpyAsync((uintptr_t)seen, (uintptr_t)desc.planes[0], FRAME_BYTES, stream),
            0);
        pxl_image_destroy(&arrived);
        atomic_store(&held.is_open, is_held);
        for (int i = 0; i < 4; i++) {
            assert_ok(pxl_upload(uploader, frames[1], NULL, NULL, &arrived));
            pxl_image_destroy(&arrived);
        }
        assert_int_equal(pxl_cuda.cuStreamSynchronize(stream), 0);
        assert_int_equal(seen[0], 1);
        assert_memory_equal(seen, seen + 1, FRAME_BYTES - 1);
    }
    assert_false(atomic_load(&held.timed_out));

    /* Memory that other code has pinned needs no staging. */
    pxl_image *wrapped;
    desc = frame_at((uintptr_t)seen);
    assert_ok(pxl_image_wrap(&desc, &wrapped));
    assert_int_equal(pxl_upload_path_of(wrapped, target, NULL), PXL_UPLOAD_PINNED);
    assert_fails(pxl_cuda_hand_over(wrapped, stream), PXL_ERROR_ARGUMENT, "from pxl_upload()");
    pxl_image_destroy(&wrapped);
    pxl_image_destroy(&frames[0]);
    pxl_image_destroy(&frames[1]);
    pxl_uploader_destroy(&uploader);
    pxl_cuda.cuStreamDestroy(stream);
    pxl_cuda.cuMemFreeHost(seen);
    leave_cuda();
}

TEST(a_slow_producer_is_awaited_on_the_device_and_not_on_the_host)
{
    enter_cuda();
    picture made = picture_make((picture_spec){WIDTH, HEIGHT, .format = PXL_FORMAT_RGB8});
    picture_move_to(&made, target);
    cuda_address frame;
    void *stream;
    assert_int_equal(pxl_cuda.cuMemAlloc(&frame, FRAME_BYTES), 0);
    assert_int_equal(pxl_cuda.cuStreamCreate(&stream, CUDA_STREAM_NON_BLOCKING), 0);
    assert_int_equal(pxl_cuda.cuMemsetD8Async(frame, 0, FRAME_BYTES, stream), 0);
    const pxl_image_desc desc = frame_at(frame);
    pxl_image *image;
    assert_ok(pxl_cuda_wrap(target, &desc, stream, &image));
    /* The first frame allocates, which may wait for the whole device. */
    pxl_jpeg_encoder *encoder = create_encoder(target, NULL);
    pxl_bytes file;
    assert_ok(pxl_jpeg_submit(encoder, image, NULL));
    assert_ok(pxl_jpeg_submit(encoder, image, NULL));
    assert_ok(pxl_jpeg_receive(encoder, &file));
    assert_ok(pxl_jpeg_receive(encoder, &file));

    static gate held;
    hold_at(&held, stream);
    assert_int_equal(
        pxl_cuda.cuMemcpyAsync(frame, (uintptr_t)made.device_memory[0].handle, FRAME_BYTES, stream),
        0);
    assert_ok(pxl_jpeg_submit(encoder, image, NULL));
    pxl_image_destroy(&image);
    atomic_store(&held.is_open, true);
    assert_ok(pxl_jpeg_receive(encoder, &file));
    assert_false(atomic_load(&held.timed_out));
    assert_file_is_right(file, &made, NULL);

    pxl_jpeg_encoder_destroy(&encoder);
    picture_free(&made);
    pxl_cuda.cuStreamDestroy(stream);
    pxl_cuda.cuMemFree(frame);
    leave_cuda();
}

TEST(wrong_pointers_are_refused_before_a_kernel_sees_them)
{
    enter_cuda();
    cuda_address frame;
    assert_int_equal(pxl_cuda.cuMemAlloc(&frame, FRAME_BYTES), 0);
    pxl_image *image;
    pxl_image_desc desc = frame_at(frame + 1);
    assert_fails(pxl_cuda_wrap(target, &desc, NULL, &image), PXL_ERROR_ARGUMENT,
                 "1 bytes past the end");
    desc = frame_at((uintptr_t)&desc);
    assert_fails(pxl_cuda_wrap(target, &desc, NULL, &image), PXL_ERROR_ARGUMENT, "not CUDA memory");

    desc = frame_at(frame);
    assert_ok(pxl_cuda_wrap(target, &desc, PXL_CUDA_NO_STREAM, &image));
    pxl_device *cpu;
    pxl_jpeg_encoder *encoder;
    pxl_bytes file;
    assert_ok(pxl_device_open("cpu", NULL, &cpu));
    assert_ok(pxl_jpeg_encoder_create(cpu, NULL, &encoder));
    assert_fails(pxl_jpeg_encode(encoder, image, NULL, &file), PXL_ERROR_ARGUMENT,
                 "pxl_image_copy");
    pxl_jpeg_encoder_destroy(&encoder);
    pxl_device_close(&cpu);
    pxl_image_destroy(&image);
    pxl_cuda.cuMemFree(frame);
    leave_cuda();
}

TEST(only_a_cuda_device_wraps_cuda_memory)
{
    pxl_device *cpu;
    pxl_image *image;
    const pxl_image_desc desc = frame_at(4096);
    assert_ok(pxl_device_open("cpu", NULL, &cpu));
    assert_fails(pxl_cuda_wrap(cpu, &desc, NULL, &image), PXL_ERROR_ARGUMENT,
                 "needs a CUDA device");
    pxl_device_close(&cpu);
}

int main(int argc, char **argv)
{
    (void)argc;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_uploaded_frame_is_the_consumers_until_its_stream_has_passed),
        cmocka_unit_test(a_pipeline_comes_between_its_images_streams),
        cmocka_unit_test(a_slow_producer_is_awaited_on_the_device_and_not_on_the_host),
        cmocka_unit_test(wrong_pointers_are_refused_before_a_kernel_sees_them),
        cmocka_unit_test(only_a_cuda_device_wraps_cuda_memory),
    };
    return RUN_ON_TARGET(tests, argv);
}
