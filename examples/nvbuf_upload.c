/* Eight 4K UYVY NvBufSurfaces go to a discrete GPU, as from the cameras of an IGX.
 *
 *     cc nvbuf_upload.c -I DEEPSTREAM/sources/includes -L DEEPSTREAM/lib -lnvbufsurface \
 *         -pthread $(pkg-config --cflags --libs pixlane)
 *     nvbuf_upload [FRAMES]
 *
 * The project builds it only against the tests' double of that library. */
#include <pixlane/nvbuf.h>

#include <pthread.h>
#include <stdio.h>

#define CAMERAS 8

static pxl_device *device;
static long frames = 100;

static void check(pxl_status status)
{
    if (status != PXL_OK) {
        fprintf(stderr, "nvbuf_upload: %s\n", pxl_last_error());
        _Exit(1);
    }
}

static void *run_camera(void *unused)
{
    NvBufSurfaceCreateParams wanted = {.width = 3840,
                                       .height = 2160,
                                       .colorFormat = NVBUF_COLOR_FORMAT_UYVY,
                                       .layout = NVBUF_LAYOUT_PITCH,
                                       .memType = NVBUF_MEM_SURFACE_ARRAY};
    NvBufSurface *surface = NULL;
    if (NvBufSurfaceCreate(&surface, 1, &wanted) != 0)
        check(pxl_set_error(PXL_ERROR_MEMORY, "cannot create a surface"));
    pxl_nvbuf *buffer;
    pxl_uploader *uploader;
    check(pxl_nvbuf_open(device, surface, 0, PXL_CUDA_NO_STREAM, &buffer));
    check(pxl_uploader_create(device, NULL, &uploader));

    const pxl_image *image = NULL;
    for (long number = 0; number < frames; number++) {
        /* Here the camera has filled the surface. */
        pxl_image *on_gpu;
        check(pxl_nvbuf_acquire(buffer, &image));
        check(pxl_upload(uploader, image, NULL, NULL, &on_gpu));
        /* Here pxl_cuda_hand_over() gives it to your kernels, as in camera_upload.c. */
        pxl_image_destroy(&on_gpu);
        check(pxl_uploader_finish(uploader));
        /* Here the surface may go back to the camera. */
    }

    printf("%ld frames; path %s\n", frames,
           pxl_upload_path_name(pxl_upload_path_of(image, device, NULL)));
    pxl_uploader_destroy(&uploader);
    pxl_nvbuf_close(&buffer);
    NvBufSurfaceDestroy(surface);
    return unused;
}

int main(int argc, char **argv)
{
    frames = argc > 1 ? strtol(argv[1], NULL, 10) : frames;
    check(pxl_device_open(NULL, NULL, &device));
    pthread_t threads[CAMERAS];
    for (int i = 0; i < CAMERAS; i++)
        if (pthread_create(&threads[i], NULL, run_camera, NULL) != 0)
            check(pxl_set_error(PXL_ERROR_MEMORY, "cannot start a thread"));
    for (int i = 0; i < CAMERAS; i++)
        pthread_join(threads[i], NULL);
    pxl_device_close(&device);
    return 0;
}
