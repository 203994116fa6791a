/* Eight cameras hand their own 4K UYVY buffers to CUDA.
 *
 *     camera_upload [FRAMES]
 *
 * The cameras are threads that number their frames. Without CUDA it uses the best device there is.
 */
#include <pixlane/cuda.h>
#include <pixlane/pixlane.h>

#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CAMERAS 8
#define BUFFERS 2
#define WIDTH 3840
#define HEIGHT 2160

static pxl_device *device;
static pxl_device_info about = {.struct_size = sizeof about};
static long frames = 100;

static void check(pxl_status status)
{
    if (status != PXL_OK) {
        fprintf(stderr, "camera_upload: %s\n", pxl_last_error());
        _Exit(1);
    }
}

/* Where a real camera would queue the buffer again. Buffers come back in order. */
static void requeue(void *free_buffers)
{
    sem_post(free_buffers);
}

static void process(pxl_image *frame, pxl_cuda_stream stream)
{
    pxl_image_desc on_gpu = {.struct_size = sizeof on_gpu};
    if (strcmp(about.backend, "cuda") == 0)
        check(pxl_cuda_hand_over(frame, stream));
    check(pxl_image_describe(frame, &on_gpu));
    /* your_kernel<<<grid, block, 0, stream>>>(on_gpu.planes[0], on_gpu.pitches[0]); */
}

static void *run_camera(void *unused)
{
    void *memory[BUFFERS];
    pxl_image *buffers[BUFFERS];
    for (int i = 0; i < BUFFERS; i++) {
        memory[i] = calloc(HEIGHT, (size_t)WIDTH * 2);
        const pxl_image_desc desc = {sizeof desc, WIDTH, HEIGHT, PXL_FORMAT_UYVY,
                                     .planes = {memory[i]}};
        check(pxl_image_lend(device, &desc, NULL, &buffers[i]));
    }
    sem_t free_buffers;
    sem_init(&free_buffers, 0, BUFFERS);
    pxl_uploader *uploader;
    check(pxl_uploader_create(device, NULL, &uploader));

    for (long number = 0; number < frames; number++) {
        sem_wait(&free_buffers);
        memcpy(memory[number % BUFFERS], &number, sizeof number);
        pxl_image *frame;
        check(pxl_upload(uploader, buffers[number % BUFFERS], requeue, &free_buffers, &frame));
        process(frame, NULL);
        pxl_image_destroy(&frame);
    }

    check(pxl_uploader_finish(uploader));
    const char *why;
    const pxl_upload_path path = pxl_upload_path_of(buffers[0], device, &why);
    printf("%ld frames to %s; path %s: %s\n", frames, about.id, pxl_upload_path_name(path), why);
    pxl_uploader_destroy(&uploader);
    for (int i = 0; i < BUFFERS; i++) {
        pxl_image_destroy(&buffers[i]);
        free(memory[i]);
    }
    sem_destroy(&free_buffers);
    return unused;
}

int main(int argc, char **argv)
{
    frames = argc > 1 ? strtol(argv[1], NULL, 10) : frames;
    check(pxl_device_open(NULL, NULL, &device));
    check(pxl_device_describe(device, &about));
    pthread_t threads[CAMERAS];
    for (int i = 0; i < CAMERAS; i++)
        if (pthread_create(&threads[i], NULL, run_camera, NULL) != 0)
            check(pxl_set_error(PXL_ERROR_MEMORY, "cannot start a thread"));
    for (int i = 0; i < CAMERAS; i++)
        pthread_join(threads[i], NULL);
    pxl_device_close(&device);
    return 0;
}
