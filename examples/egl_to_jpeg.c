/* Renders with no display, and saves the picture. With CUDA, only the JPEG leaves the GPU.
 *
 *     egl_to_jpeg OUT.jpg */
#include <pixlane/gl.h>
#include <pixlane/pixlane.h>

#include "egl_scene.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void stop(const char *why)
{
    fprintf(stderr, "egl_to_jpeg: %s\n", why);
    _Exit(1);
}

static void check(pxl_status status)
{
    if (status != PXL_OK)
        stop(pxl_last_error());
}

static void save(const char *path, pxl_bytes jpeg)
{
    FILE *file = fopen(path, "wb");
    if (!file || fwrite(jpeg.data, 1, jpeg.size, file) != jpeg.size || fclose(file) != 0)
        check(pxl_set_error(PXL_ERROR_IO, "cannot write %s: %s", path, strerror(errno)));
}

int main(int argc, char **argv)
{
    if (argc != 2)
        stop("usage: egl_to_jpeg OUT.jpg");
    pxl_device *device;
    pxl_gl_context *context;
    pxl_jpeg_encoder *encoder;
    pxl_gl_info info = {.struct_size = sizeof info};
    check(pxl_device_open(NULL, NULL, &device));
    check(pxl_gl_context_create(device, NULL, &context));
    check(pxl_gl_context_describe(context, &info));
    check(pxl_jpeg_encoder_create(device, NULL, &encoder));

    scene rings;
    pxl_gl_attachment *color;
    if (!scene_create(&rings))
        stop("the OpenGL driver refuses the scene");
    check(pxl_gl_register(context, GL_TEXTURE_2D, rings.color, &color));

    /* For each frame: */
    pxl_image *image;
    pxl_bytes jpeg;
    scene_draw(&rings, 0.5F);
    check(pxl_gl_acquire(&color, 1, &image));
    check(pxl_jpeg_encode(encoder, image, NULL, &jpeg));
    check(pxl_gl_release(&color, 1));
    save(argv[1], jpeg);

    printf("%s, by the %s path: %s\n", argv[1],
           info.path == PXL_GL_PATH_DIRECT ? "direct" : "readback", info.reason);
    pxl_gl_unregister(&color);
    pxl_jpeg_encoder_destroy(&encoder);
    pxl_gl_context_destroy(&context);
    pxl_device_close(&device);
    return 0;
}
