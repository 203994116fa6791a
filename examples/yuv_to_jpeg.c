/* Several threads turn YUV 4:2:0 frames into JPEGs with optimised Huffman tables.
 *
 *     yuv_to_jpeg FRAMES.yuv WIDTH HEIGHT FOLDER
 *
 * The threads share the device, and each has an encoder of its own. */
#include <pixlane/pixlane.h>

#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define THREADS 4

static pxl_device *device;
static pxl_image_desc layout = {
    .struct_size = sizeof layout, .format = PXL_FORMAT_YUV420P, .memory = PXL_MEMORY_PINNED};
static int input;
static const char *folder;
static atomic_long next_frame;

static void stop(const char *why)
{
    fprintf(stderr, "yuv_to_jpeg: %s\n", why);
    _Exit(1);
}

static void check(pxl_status status)
{
    if (status != PXL_OK)
        stop(pxl_last_error());
}

static void save(long frame, pxl_bytes jpeg)
{
    char path[4096];
    snprintf(path, sizeof path, "%s/%04ld.jpg", folder, frame + 1);
    FILE *file = fopen(path, "wb");
    if (!file || fwrite(jpeg.data, 1, jpeg.size, file) != jpeg.size || fclose(file) != 0)
        stop("cannot write to the folder");
}

static void *encode_frames(void *unused)
{
    const pxl_jpeg_options options = {
        .struct_size = sizeof options, .quality = 90, .optimize = true};
    pxl_jpeg_encoder *encoder;
    pxl_image *image;
    pxl_image_desc pixels = {.struct_size = sizeof pixels};
    check(pxl_jpeg_encoder_create(device, NULL, &encoder));
    check(pxl_image_create(device, &layout, &image));
    check(pxl_image_describe(image, &pixels));
    const long size =
        (long)(pixels.width * pixels.height + 2 * pixels.pitches[1] * ((pixels.height + 1) / 2));
    for (;;) {
        const long frame = atomic_fetch_add(&next_frame, 1);
        const long got = pread(input, pixels.planes[0], size, frame * size);
        if (got == 0)
            break;
        if (got != size)
            stop("the input is not a whole number of frames");
        pxl_bytes jpeg;
        check(pxl_jpeg_encode(encoder, image, &options, &jpeg));
        save(frame, jpeg);
    }
    pxl_image_destroy(&image);
    pxl_jpeg_encoder_destroy(&encoder);
    return unused;
}

int main(int argc, char **argv)
{
    if (argc != 5)
        stop("usage: yuv_to_jpeg FRAMES.yuv WIDTH HEIGHT FOLDER");
    input = open(argv[1], O_RDONLY);
    if (input < 0)
        stop("cannot open the input");
    layout.width = strtoul(argv[2], NULL, 10);
    layout.height = strtoul(argv[3], NULL, 10);
    folder = argv[4];
    check(pxl_device_open(NULL, NULL, &device));

    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        if (pthread_create(&threads[i], NULL, encode_frames, NULL) != 0)
            stop("cannot start a thread");
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    pxl_device_close(&device);
    return 0;
}
