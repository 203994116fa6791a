/* Encoders side by side on one device. */
#include "support/reference.h"
#include "support/target.h"

#define THREADS 8
#define DEPTH 2

/* cmocka is not thread safe, so a worker only counts. */
typedef struct worker {
    pxl_thread thread;
    pxl_jpeg_encoder *encoder;
    const picture *made;
    pxl_jpeg_options options;
    pxl_bytes expected;
    unsigned frames;
    unsigned right;
} worker;

static void *encode_frames(void *argument)
{
    worker *self = argument;
    const pxl_image *image = self->made->image;
    pxl_bytes file;
    for (unsigned i = 0; i < self->frames; i += 1 + DEPTH) {
        if (pxl_jpeg_encode(self->encoder, image, &self->options, &file) == PXL_OK)
            self->right += same_bytes(file, self->expected);
        for (unsigned j = 0; j < DEPTH; j++)
            pxl_jpeg_submit(self->encoder, image, &self->options);
        while (pxl_jpeg_receive(self->encoder, &file) == PXL_OK)
            self->right += same_bytes(file, self->expected);
    }
    pxl_jpeg_encoder_destroy(&self->encoder);
    return NULL;
}

TEST(eight_threads_with_different_qualities)
{
    const pxl_jpeg_encoder_options options = {.struct_size = sizeof options,
                                              .max_in_flight = DEPTH};
    picture pictures[2] = {picture_make((picture_spec){640, 360, .format = PXL_FORMAT_YUV420P}),
                           picture_make((picture_spec){333, 222, .format = PXL_FORMAT_RGB8})};
    picture_move_to(&pictures[1], target);
    worker workers[THREADS];
    for (int i = 0; i < THREADS; i++) {
        workers[i] = (worker){.encoder = create_encoder(target, &options),
                              .made = &pictures[i % 2],
                              .options = *OPTIONS(.quality = 100 - 11 * i, .optimize = i % 4 != 3),
                              .frames = (1 + DEPTH) * effort(10)};
        workers[i].expected = reference_jpeg(workers[i].made, &workers[i].options);
    }
    for (int i = 0; i < THREADS; i++)
        assert_true(pxl_thread_start(&workers[i].thread, encode_frames, &workers[i]));
    for (int i = 0; i < THREADS; i++)
        pxl_thread_join(workers[i].thread);
    for (int i = 0; i < THREADS; i++) {
        assert_int_equal(workers[i].right, workers[i].frames);
        free((void *)workers[i].expected.data);
    }
    picture_free(&pictures[0]);
    picture_free(&pictures[1]);
}

int main(int argc, char **argv)
{
    (void)argc;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(eight_threads_with_different_qualities),
    };
    return RUN_ON_EACH_ENGINE(tests, argv);
}
