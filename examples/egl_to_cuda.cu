/* Renders with no display, and gives both colour attachments and the depth to a CUDA kernel of its
 * own. The pixels never leave the GPU.
 *
 *     egl_to_cuda */
#include <pixlane/cuda.h>
#include <pixlane/gl.h>

#include "egl_scene.h"

#include <stdio.h>
#include <stdlib.h>

struct totals {
    unsigned covered;    /* pixels that something was drawn on */
    unsigned brightness; /* of those */
    unsigned mismatched; /* pixels where the position and the depth disagree on that */
};

template <typename T> __device__ T pixel(const pxl_image_desc &image, unsigned x, unsigned y)
{
    return ((const T *)((const char *)image.planes[0] + y * image.pitches[0]))[x];
}

__global__ void survey(pxl_image_desc color, pxl_image_desc position, pxl_image_desc depth,
                       totals *sum)
{
    const unsigned x = blockIdx.x * blockDim.x + threadIdx.x;
    const unsigned y = blockIdx.y;
    if (x >= color.width)
        return;
    const bool is_covered = pixel<float>(depth, x, y) < 1;
    if (is_covered) {
        const uchar4 rgba = pixel<uchar4>(color, x, y);
        atomicAdd(&sum->covered, 1);
        atomicAdd(&sum->brightness, (rgba.x + rgba.y + rgba.z) / 3);
    }
    if (is_covered != (pixel<float4>(position, x, y).w == 1))
        atomicAdd(&sum->mismatched, 1);
}

static void stop(const char *why)
{
    fprintf(stderr, "egl_to_cuda: %s\n", why);
    _Exit(1);
}

static void check(pxl_status status)
{
    if (status != PXL_OK)
        stop(pxl_last_error());
}

static void check(cudaError_t error)
{
    if (error != cudaSuccess)
        stop(cudaGetErrorString(error));
}

int main()
{
    const pxl_gl_options options = {sizeof options, PXL_GL_API_OPENGL, PXL_GL_PATH_DIRECT};
    pxl_device *device;
    pxl_gl_context *context;
    check(pxl_device_open("cuda:0", NULL, &device));
    check(pxl_gl_context_create(device, &options, &context));

    scene rings;
    pxl_gl_attachment *attachments[3];
    if (!scene_create(&rings))
        stop("the OpenGL driver refuses the scene");
    check(pxl_gl_register(context, GL_TEXTURE_2D, rings.color, &attachments[0]));
    check(pxl_gl_register(context, GL_TEXTURE_2D, rings.position, &attachments[1]));
    check(pxl_gl_register(context, GL_RENDERBUFFER, rings.depth, &attachments[2]));

    cudaStream_t stream;
    totals *sum;
    check(cudaStreamCreate(&stream));
    check(cudaMalloc(&sum, sizeof *sum));
    for (int frame = 0; frame < 3; frame++) {
        pxl_image *images[3];
        pxl_image_desc pixels[3];
        scene_draw(&rings, 0.4F * frame);
        check(pxl_gl_acquire(attachments, 3, images));
        for (int i = 0; i < 3; i++) {
            pixels[i].struct_size = sizeof pixels[i];
            check(pxl_cuda_hand_over(images[i], stream));
            check(pxl_image_describe(images[i], &pixels[i]));
        }
        check(cudaMemsetAsync(sum, 0, sizeof *sum, stream));
        survey<<<dim3((SCENE_WIDTH + 255) / 256, SCENE_HEIGHT), 256, 0, stream>>>(
            pixels[0], pixels[1], pixels[2], sum);
        check(cudaGetLastError());
        check(pxl_gl_release(attachments, 3));

        totals got;
        check(cudaMemcpy(&got, sum, sizeof got, cudaMemcpyDeviceToHost));
        printf("frame %d, by the direct path: %u pixels covered, of mean brightness %.1f; "
               "%u mismatched\n",
               frame, got.covered, (double)got.brightness / got.covered, got.mismatched);
    }
    for (pxl_gl_attachment *&attachment : attachments)
        pxl_gl_unregister(&attachment);
    pxl_gl_context_destroy(&context);
    pxl_device_close(&device);
    return 0;
}
