/* gl-race: a 1080p frame from OpenGL into device memory, and to JPEG, beside glReadPixels() and
 * libjpeg-turbo. Every frame is new. Contenders take turns, and each gets its median. */
#include <pixlane/cuda.h>
#include <pixlane/gl.h>
#include <pixlane/pixlane.h>

#include "base/platform.h"
#include "egl_scene.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <jpeglib.h>

#define ROW_BYTES ((size_t)SCENE_WIDTH * 4)
#define FRAME_BYTES (ROW_BYTES * SCENE_HEIGHT)
#define WARM_UP 5
#define GPU_ROUNDS 101
#define SOFTWARE_ROUNDS 7
#define QUALITY 90

/* One path's view of the scene. */
typedef struct lane {
    pxl_gl_context *context;
    pxl_gl_attachment *attachments[3];
    pxl_image *images[3];
} lane;

static scene rings;
static lane best;
static lane readback;
static pxl_gl_attachment *renderbuffer;
static GLuint pixel_buffer;
static bool has_cuda;
static pxl_jpeg_encoder *encoder;
static uint8_t *pixels; /* room for all three attachments */
static uint8_t *peer_memory;
static pxl_bytes peer_file;
static pxl_bytes own_file;

static void stop(const char *why)
{
    fprintf(stderr, "gl-race: %s\n", why);
    exit(1);
}

static void check(pxl_status status)
{
    if (status != PXL_OK)
        stop(pxl_last_error());
}

static void read_pixels(void)
{
    glReadPixels(0, 0, SCENE_WIDTH, SCENE_HEIGHT, GL_RGBA, GL_UNSIGNED_BYTE, pixels);
}

static const uint8_t *map_pixel_buffer(void)
{
    glBindBuffer(GL_PIXEL_PACK_BUFFER, pixel_buffer);
    glReadPixels(0, 0, SCENE_WIDTH, SCENE_HEIGHT, GL_RGBA, GL_UNSIGNED_BYTE, NULL);
    return glMapBufferRange(GL_PIXEL_PACK_BUFFER, 0, FRAME_BYTES, GL_MAP_READ_BIT);
}

static void unmap_pixel_buffer(void)
{
    glUnmapBuffer(GL_PIXEL_PACK_BUFFER);
    glBindBuffer(GL_PIXEL_PACK_BUFFER, 0);
}

static void read_pixel_buffer(void)
{
    map_pixel_buffer();
    unmap_pixel_buffer();
}

static void read_all_pixels(void)
{
    read_pixels();
    glReadPixels(0, 0, SCENE_WIDTH, SCENE_HEIGHT, GL_DEPTH_COMPONENT, GL_FLOAT,
                 pixels + FRAME_BYTES);
    glReadBuffer(GL_COLOR_ATTACHMENT1);
    glReadPixels(0, 0, SCENE_WIDTH, SCENE_HEIGHT, GL_RGBA, GL_FLOAT, pixels + 2 * FRAME_BYTES);
    glReadBuffer(GL_COLOR_ATTACHMENT0);
}

/* The clock runs until the pixels are in device memory. */
static void acquire(pxl_gl_attachment **attachments, size_t count)
{
    pxl_image *images[3];
    check(pxl_gl_acquire(attachments, count, images));
    for (size_t i = 0; i < count && has_cuda; i++)
        check(pxl_cuda_hand_over(images[i], PXL_CUDA_NO_STREAM));
    check(pxl_gl_release(attachments, count));
}

static void acquire_color(void)
{
    acquire(best.attachments, 1);
}

static void acquire_all(void)
{
    acquire(best.attachments, 3);
}

static void acquire_renderbuffer(void)
{
    acquire(&renderbuffer, 1);
}

static void acquire_by_readback(void)
{
    acquire(readback.attachments, 1);
}

static void compress(const uint8_t *bottom_up)
{
    struct jpeg_compress_struct jpeg;
    struct jpeg_error_mgr errors;
    unsigned long size = FRAME_BYTES;
    JSAMPROW rows[SCENE_HEIGHT];
    for (size_t y = 0; y < SCENE_HEIGHT; y++)
        rows[y] = (uint8_t *)bottom_up + (SCENE_HEIGHT - 1 - y) * ROW_BYTES;
    jpeg.err = jpeg_std_error(&errors);
    jpeg_create_compress(&jpeg);
    jpeg_mem_dest(&jpeg, &peer_memory, &size);
    jpeg.image_width = SCENE_WIDTH;
    jpeg.image_height = SCENE_HEIGHT;
    jpeg.input_components = 4;
    jpeg.in_color_space = JCS_EXT_RGBA;
    jpeg_set_defaults(&jpeg);
    jpeg_set_quality(&jpeg, QUALITY, TRUE);
    jpeg_start_compress(&jpeg, TRUE);
    jpeg_write_scanlines(&jpeg, rows, SCENE_HEIGHT);
    jpeg_finish_compress(&jpeg);
    jpeg_destroy_compress(&jpeg);
    peer_file = (pxl_bytes){peer_memory, size};
}

static void peer_to_jpeg(void)
{
    read_pixels();
    compress(pixels);
}

static void pixel_buffer_to_jpeg(void)
{
    compress(map_pixel_buffer());
    unmap_pixel_buffer();
}

static void own_to_jpeg(void)
{
    const pxl_jpeg_options options = {.struct_size = sizeof options, .quality = QUALITY};
    check(pxl_gl_acquire(best.attachments, 1, best.images));
    check(pxl_jpeg_encode(encoder, best.images[0], &options, &own_file));
    check(pxl_gl_release(best.attachments, 1));
}

static void finish(void)
{
    glFinish();
}

typedef struct contender {
    const char *name;
    void (*run)(void);
} contender;

/* Ratios are to the first contender. */
typedef struct heat {
    const char *name;
    int color_count; /* of the attachments that are drawn */
    bool times_drawing;
    contender contenders[6];
} heat;

/* clang-format off */
#define TO_JPEG \
    {"glReadPixels, libjpeg-turbo", peer_to_jpeg}, \
    {"a pixel buffer, libjpeg-turbo", pixel_buffer_to_jpeg}, \
    {"pixlane", own_to_jpeg}
/* clang-format on */

static const heat heats[] = {
    {"An RGBA8 attachment, once it is drawn",
     1,
     false,
     {{"glReadPixels, to the host", read_pixels},
      {"a pixel buffer, to the host", read_pixel_buffer},
      {"pixlane, a texture", acquire_color},
      {"pixlane, a renderbuffer", acquire_renderbuffer},
      {"pixlane, told to read back", acquire_by_readback}}},
    {"RGBA8, RGBA32F and depth, once they are drawn",
     2,
     false,
     {{"glReadPixels, to the host", read_all_pixels}, {"pixlane", acquire_all}}},
    {"A drawn frame to JPEG", 1, false, {TO_JPEG}},
    {"Render to JPEG, drawing RGBA8 and depth", 1, true, {TO_JPEG, {"drawing alone", finish}}},
    {"Render to JPEG, drawing RGBA32F too", 2, true, {TO_JPEG, {"drawing alone", finish}}},
};

static int by_value(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double time_frame(const heat *race, const contender *runner, int frame)
{
    glFinish();
    double start = pxl_seconds();
    scene_draw(&rings, 0.03F * (float)frame);
    if (!race->times_drawing) {
        glFinish();
        start = pxl_seconds();
    }
    runner->run();
    return pxl_seconds() - start;
}

static void run_heat(const heat *race, int rounds)
{
    static double seconds[sizeof race->contenders / sizeof *race->contenders][GPU_ROUNDS];
    glDrawBuffers(race->color_count, (GLenum[]){GL_COLOR_ATTACHMENT0, GL_COLOR_ATTACHMENT1});
    for (int round = -WARM_UP; round < rounds; round++) {
        own_file = (pxl_bytes){0};
        for (size_t i = 0; race->contenders[i].run; i++)
            seconds[i][round < 0 ? 0 : round] = time_frame(race, &race->contenders[i], round);
        if (own_file.size && (own_file.size != peer_file.size ||
                              memcmp(own_file.data, peer_file.data, own_file.size) != 0))
            stop("pixlane's file differs from libjpeg-turbo's");
    }
    printf("\n%s\n", race->name);
    for (size_t i = 0; race->contenders[i].run; i++) {
        qsort(seconds[i], rounds, sizeof **seconds, by_value);
        printf("  %-32s %8.3f ms %6.2fx\n", race->contenders[i].name, 1e3 * seconds[i][rounds / 2],
               seconds[0][rounds / 2] / seconds[i][rounds / 2]);
    }
}

/* Each attachment, upside down, must be what read_all_pixels() gives. */
static void check_pixels(lane *self)
{
    static const size_t starts[] = {0, 2 * FRAME_BYTES, FRAME_BYTES};
    scene_draw(&rings, 1);
    read_all_pixels();
    check(pxl_gl_acquire(self->attachments, 3, self->images));
    for (size_t i = 0; i < 3; i++) {
        pxl_image_desc desc = {.struct_size = sizeof desc};
        pxl_image *copy;
        check(pxl_gl_attachment_describe(self->attachments[i], &desc));
        check(pxl_image_create(NULL, &desc, &copy));
        check(pxl_image_copy(copy, self->images[i]));
        check(pxl_image_describe(copy, &desc));
        for (int64_t y = 0; y < SCENE_HEIGHT; y++)
            if (memcmp((uint8_t *)desc.planes[0] + y * desc.pitches[0],
                       pixels + starts[i] + (SCENE_HEIGHT - 1 - y) * desc.pitches[0],
                       desc.pitches[0]) != 0)
                stop("pixlane's pixels differ from those of glReadPixels");
        pxl_image_destroy(&copy);
    }
    check(pxl_gl_release(self->attachments, 3));
}

static void register_scene(lane *self)
{
    check(pxl_gl_register(self->context, GL_TEXTURE_2D, rings.color, &self->attachments[0]));
    check(pxl_gl_register(self->context, GL_TEXTURE_2D, rings.position, &self->attachments[1]));
    check(pxl_gl_register(self->context, GL_RENDERBUFFER, rings.depth, &self->attachments[2]));
    check_pixels(self);
}

/* The renderbuffer holds one frame of the scene throughout. */
static void create_buffers(void)
{
    GLuint name;
    glGenRenderbuffers(1, &name);
    glBindRenderbuffer(GL_RENDERBUFFER, name);
    glRenderbufferStorage(GL_RENDERBUFFER, GL_RGBA8, SCENE_WIDTH, SCENE_HEIGHT);
    check(pxl_gl_register(best.context, GL_RENDERBUFFER, name, &renderbuffer));
    check(pxl_gl_acquire(best.attachments, 1, best.images));
    check(pxl_gl_write(renderbuffer, best.images[0]));
    check(pxl_gl_release(best.attachments, 1));
    glGenBuffers(1, &pixel_buffer);
    glBindBuffer(GL_PIXEL_PACK_BUFFER, pixel_buffer);
    glBufferData(GL_PIXEL_PACK_BUFFER, FRAME_BYTES, NULL, GL_STREAM_READ);
    glBindBuffer(GL_PIXEL_PACK_BUFFER, 0);
}

int main(void)
{
    const pxl_gl_options slow = {.struct_size = sizeof slow, .path = PXL_GL_PATH_READBACK};
    pxl_device *device;
    pxl_device_info about = {.struct_size = sizeof about};
    pxl_gl_info info = {.struct_size = sizeof info};
    check(pxl_device_open(NULL, NULL, &device));
    check(pxl_device_describe(device, &about));
    check(pxl_jpeg_encoder_create(device, NULL, &encoder));
    check(pxl_gl_context_create(device, NULL, &best.context));
    check(pxl_gl_context_adopt(device, &slow, &readback.context));
    check(pxl_gl_context_describe(best.context, &info));
    has_cuda = strcmp(about.backend, "cuda") == 0;
    pixels = malloc(6 * FRAME_BYTES);
    peer_memory = malloc(FRAME_BYTES);
    if (!pixels || !peer_memory || !scene_create(&rings))
        stop("there is no memory for the scene, or OpenGL refuses it");
    register_scene(&best);
    register_scene(&readback);
    create_buffers();
    printf("\nOpenGL, 1080p: %s (%s) to %s, by the %s path\n", info.renderer, info.version,
           about.id, info.path == PXL_GL_PATH_DIRECT ? "direct" : "readback");
    for (size_t i = 0; i < sizeof heats / sizeof *heats; i++)
        run_heat(&heats[i], about.type == PXL_DEVICE_CPU ? SOFTWARE_ROUNDS : GPU_ROUNDS);
    return 0;
}
