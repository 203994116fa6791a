/* Streams of frames: through JPEG, steps and the caller's CUDA stream, and back into textures. */
#include "gl/rig.h"

#include "base/checked.h"
#include "device/cuda/driver.h"
#include "support/reference.h"

#include <pixlane/cuda.h>

#define WIDTH 160
#define HEIGHT 90
#define MOST_NUMBER 65536

/* Draws its number into every pixel's colour, with the pixel's place, and into its depth. */
typedef struct counter {
    GLuint color;
    pxl_gl_attachment *attachments[2];
    GLint number;
    int width;
    int height;
} counter;

static counter make_counter(pxl_gl_context *own, int width, int height)
{
    counter made = {make_texture(GL_RGBA8, width, height), .width = width, .height = height};
    const GLuint depth = make_renderbuffer(GL_DEPTH_COMPONENT32F, 0, width, height);
    assert_true(draw_into(GL_COLOR_ATTACHMENT0, GL_TEXTURE_2D, made.color));
    glFramebufferRenderbuffer(GL_FRAMEBUFFER, GL_DEPTH_ATTACHMENT, GL_RENDERBUFFER, depth);
    made.number = glGetUniformLocation(
        use_triangle(true, "vec4",
                     "color = vec4(ivec4(number, number >> 8, gl_FragCoord.xy) & 255) / 255.0;"
                     "gl_FragDepth = float(number) / 65536.0;"),
        "number");
    glViewport(0, 0, width, height);
    glEnable(GL_DEPTH_TEST);
    glDepthFunc(GL_ALWAYS);
    assert_ok(pxl_gl_register(own, GL_TEXTURE_2D, made.color, &made.attachments[0]));
    assert_ok(pxl_gl_register(own, GL_RENDERBUFFER, depth, &made.attachments[1]));
    return made;
}

static void free_counter(counter *self)
{
    pxl_gl_unregister(&self->attachments[0]);
    pxl_gl_unregister(&self->attachments[1]);
}

static void draw_number(const counter *self, unsigned number)
{
    glUniform1i(self->number, (GLint)number);
    glDrawArrays(GL_TRIANGLES, 0, 3);
}

static void check_color(const counter *self, const uint8_t *pixels, size_t pitch, unsigned number)
{
    for (int y = 0; y < self->height; y++) {
        for (int x = 0; x < self->width; x++) {
            const uint8_t right[] = {number, number >> 8, x, self->height - 1 - y};
            const uint8_t *got = pixels + y * pitch + x * sizeof right;
            if (memcmp(got, right, sizeof right) != 0)
                FAIL("frame %u has frame %u's pixel %u,%u at %d,%d", number, got[0] | got[1] << 8,
                     got[2], got[3], x, y);
        }
    }
}

/* The next frame is drawn while this one is held. */
static void count_frames(counter *self, unsigned first, unsigned count)
{
    draw_number(self, first);
    for (unsigned number = first; number < first + count; number++) {
        pxl_image *images[2];
        assert_ok(pxl_gl_acquire(self->attachments, 2, images));
        draw_number(self, number + 1);
        const rows color = rows_of_image(images[0]);
        const rows depth = rows_of_image(images[1]);
        assert_ok(pxl_gl_release(self->attachments, 2));
        check_color(self, color.bytes, color.row_bytes, number);
        for (int i = 0; i < self->width * self->height; i++)
            if (((const float *)(void *)depth.bytes)[i] != (float)number / MOST_NUMBER)
                FAIL("frame %u has another's depth at pixel %d", number, i);
        free(color.bytes);
        free(depth.bytes);
    }
}

TEST(a_thousand_frames_are_none_of_them_stale_or_torn)
{
    open_context();
    counter frames = make_counter(context, WIDTH, HEIGHT);
    pxl_device_usage usage[2] = {{.struct_size = sizeof *usage}, {.struct_size = sizeof *usage}};
    count_frames(&frames, 0, 1);
    assert_ok(pxl_device_get_usage(target, &usage[0]));
    count_frames(&frames, 1, effort(1000));
    assert_ok(pxl_device_get_usage(target, &usage[1]));
    assert_int_equal(usage[1].allocations, usage[0].allocations);
    free_counter(&frames);
}

/* The last is cut into several bands by the shader. */
TEST(odd_and_large_sizes_are_whole)
{
    static const int sizes[][2] = {{1, 1},    {1, 301},   {301, 1},    {3, 2},
                                   {63, 129}, {4099, 17}, {2051, 2077}};
    open_context();
    for (size_t i = 0; i < PXL_COUNT(sizes); i++) {
        counter frames = make_counter(context, sizes[i][0], sizes[i][1]);
        count_frames(&frames, 300, 2);
        free_counter(&frames);
    }
}

static void *count_alone(void *first)
{
    pxl_gl_context *own;
    assert_ok(pxl_gl_context_create(target, &round_options, &own));
    counter frames = make_counter(own, WIDTH, HEIGHT);
    count_frames(&frames, *(unsigned *)first, effort(150));
    free_counter(&frames);
    pxl_gl_context_destroy(&own);
    return NULL;
}

TEST(two_threads_have_a_context_each)
{
    open_context();
    pthread_t threads[2];
    unsigned firsts[] = {1000, 20000};
    for (size_t i = 0; i < PXL_COUNT(threads); i++)
        assert_int_equal(pthread_create(&threads[i], NULL, count_alone, &firsts[i]), 0);
    for (size_t i = 0; i < PXL_COUNT(threads); i++)
        assert_int_equal(pthread_join(threads[i], NULL), 0);
}

/* The copies stand for the caller's kernels. Nothing waits for them until all are queued. */
TEST(the_callers_stream_reads_each_frame_before_the_next_replaces_it)
{
    if (!target_is("cuda"))
        skip();
    open_context();
    counter frames = make_counter(context, 1280, 720);
    const size_t pitch = (size_t)frames.width * 4;
    const size_t size = pitch * frames.height;
    const unsigned count = 12;
    uint8_t *seen;
    void *stream;
    assert_int_equal(pxl_cuda.cuCtxPushCurrent(target->state), 0);
    assert_int_equal(pxl_cuda.cuMemHostAlloc((void **)&seen, count * size, 0), 0);
    assert_int_equal(pxl_cuda.cuStreamCreate(&stream, CUDA_STREAM_NON_BLOCKING), 0);
    pxl_cuda.cuCtxPopCurrent(&(void *){NULL});
    for (unsigned number = 0; number < count; number++) {
        pxl_image *image;
        pxl_image_desc desc = {.struct_size = sizeof desc};
        draw_number(&frames, number);
        assert_ok(pxl_gl_acquire(frames.attachments, 1, &image));
        assert_ok(pxl_cuda_hand_over(image, stream));
        assert_ok(pxl_image_describe(image, &desc));
        assert_int_equal(desc.pitches[0], pitch);
        assert_int_equal(pxl_cuda.cuCtxPushCurrent(target->state), 0);
        /* Every other frame is read again and again, so that the stream falls behind. */
        for (unsigned i = 0; i < (number % 2 ? 40 : 1); i++)
            assert_int_equal(pxl_cuda.cuMemcpyAsync((uintptr_t)(seen + number * size),
                                                    (uintptr_t)desc.planes[0], size, stream),
                             0);
        pxl_cuda.cuCtxPopCurrent(&(void *){NULL});
        assert_ok(pxl_gl_release(frames.attachments, 1));
    }
    assert_int_equal(pxl_cuda.cuCtxPushCurrent(target->state), 0);
    assert_int_equal(pxl_cuda.cuStreamSynchronize(stream), 0);
    for (unsigned number = 0; number < count; number++)
        check_color(&frames, seen + number * size, pitch, number);
    pxl_cuda.cuStreamDestroy(stream);
    pxl_cuda.cuMemFreeHost(seen);
    pxl_cuda.cuCtxPopCurrent(&(void *){NULL});
    free_counter(&frames);
}

static void assert_jpeg_of(pxl_bytes file, rows rgba)
{
    picture expected = picture_make((picture_spec){WIDTH, HEIGHT, PXL_FORMAT_RGBA8, .seed = 0});
    memcpy(expected.desc.planes[0], rgba.bytes, rgba.row_bytes * rgba.count);
    assert_file_is_right(file, &expected, OPTIONS(.quality = 90));
    picture_free(&expected);
    free(rgba.bytes);
}

TEST(one_texture_registered_twice_has_two_jpegs_in_flight)
{
    open_context();
    const GLuint texture = make_texture(GL_RGBA8, WIDTH, HEIGHT);
    pxl_jpeg_encoder *encoder = create_encoder(
        target, &(pxl_jpeg_encoder_options){sizeof(pxl_jpeg_encoder_options), .max_in_flight = 2});
    pxl_gl_attachment *attachments[2];
    rows drawn[2];
    for (size_t i = 0; i < 2; i++) {
        pxl_image *image;
        attachments[i] = register_or_fail(GL_TEXTURE_2D, texture);
        drawn[i] = fill_rgba8(WIDTH, HEIGHT, i);
        assert_ok(pxl_gl_acquire(&attachments[i], 1, &image));
        assert_ok(pxl_jpeg_submit(encoder, image, NULL));
    }
    for (size_t i = 0; i < 2; i++) {
        pxl_bytes file;
        assert_ok(pxl_jpeg_receive(encoder, &file));
        assert_jpeg_of(file, drawn[i]);
        pxl_gl_unregister(&attachments[i]);
    }
    pxl_jpeg_encoder_destroy(&encoder);
}

/* Draws the texture into another, and reads that. */
static rows draw_with(GLuint texture)
{
    assert_true(
        draw_into(GL_COLOR_ATTACHMENT0, GL_TEXTURE_2D, make_texture(GL_RGBA8, WIDTH, HEIGHT)));
    use_triangle(true, "vec4", "color = texelFetch(source, ivec2(gl_FragCoord.xy), 0);");
    glBindTexture(GL_TEXTURE_2D, texture);
    glViewport(0, 0, WIDTH, HEIGHT);
    glDrawArrays(GL_TRIANGLES, 0, 3);
    return rows_of_framebuffer(WIDTH, HEIGHT, GL_RGBA, GL_UNSIGNED_BYTE, 4);
}

TEST(an_image_in_any_memory_is_written_for_further_drawing)
{
    open_context();
    const GLuint texture = make_texture(GL_RGBA8, WIDTH, HEIGHT);
    pxl_gl_attachment *attachment = register_or_fail(GL_TEXTURE_2D, texture);
    for (unsigned i = 0; i < 4; i++) {
        picture made = picture_make((picture_spec){WIDTH, HEIGHT, PXL_FORMAT_RGBA8, .seed = i,
                                                   .padding = i, .is_bottom_up = i % 2});
        const rows expected = rows_of_image(made.image);
        if (i >= 2 && !getenv("STAND_IN_CUDA"))
            picture_move_to(&made, target);
        assert_ok(pxl_gl_write(attachment, made.image));
        picture_free(&made);
        assert_rows_equal(draw_with(texture), expected, "the drawing");
        free(expected.bytes);
    }
    pxl_image *own;
    glBindTexture(GL_TEXTURE_2D, texture);
    const rows before = fill_rgba8(WIDTH, HEIGHT, 1);
    assert_ok(pxl_gl_acquire(&attachment, 1, &own));
    free(fill_rgba8(WIDTH, HEIGHT, 2).bytes);
    assert_ok(pxl_gl_write(attachment, own));
    assert_rows_equal(draw_with(texture), before, "its own image");
    free(before.bytes);
    pxl_gl_unregister(&attachment);
}

/* What the CPU makes of what glReadPixels() gives. */
static rows apply_to_framebuffer(const char *step, pxl_format format)
{
    const bool is_float = format == PXL_FORMAT_RGBA_F32;
    const rows drawn = rows_of_framebuffer(
        WIDTH, HEIGHT, GL_RGBA, is_float ? GL_FLOAT : GL_UNSIGNED_BYTE, is_float ? 16 : 4);
    const pxl_image_desc desc = {sizeof desc, WIDTH, HEIGHT, format, .planes = {drawn.bytes}};
    pxl_device *cpu;
    pxl_image *input;
    pxl_image *output = NULL;
    assert_ok(pxl_device_open("cpu", NULL, &cpu));
    assert_ok(pxl_image_wrap(&desc, &input));
    assert_ok(pxl_apply(cpu, step, input, &output));
    const rows result = rows_of_image(output);
    assert_memory_not_equal(result.bytes, drawn.bytes, result.row_bytes * result.count);
    pxl_image_destroy(&output);
    pxl_image_destroy(&input);
    pxl_device_close(&cpu);
    free(drawn.bytes);
    return result;
}

static pxl_image *apply_to_attachment(const char *step, pxl_gl_attachment *attachment)
{
    pxl_image *image;
    pxl_image *output = NULL;
    assert_ok(pxl_gl_acquire(&attachment, 1, &image));
    assert_ok(pxl_apply(target, step, image, &output));
    assert_ok(pxl_gl_release(&attachment, 1));
    return output;
}

TEST(an_attachment_goes_through_a_step_and_back_into_its_texture)
{
    static const char *const steps[] = {"invert", "gaussian:sigma=1.5"};
    open_context();
    for (size_t i = 0; i < PXL_COUNT(steps); i++) {
        const GLuint texture = make_texture(GL_RGBA8, WIDTH, HEIGHT);
        free(fill_rgba8(WIDTH, HEIGHT, i).bytes);
        assert_true(draw_into(GL_COLOR_ATTACHMENT0, GL_TEXTURE_2D, texture));
        const rows expected = apply_to_framebuffer(steps[i], PXL_FORMAT_RGBA8);
        pxl_gl_attachment *attachment = register_or_fail(GL_TEXTURE_2D, texture);
        pxl_image *result = apply_to_attachment(steps[i], attachment);
        assert_ok(pxl_gl_write(attachment, result));
        pxl_image_destroy(&result);
        assert_rows_equal(draw_with(texture), expected, steps[i]);
        free(expected.bytes);
        pxl_gl_unregister(&attachment);
    }
}

TEST(a_half_float_attachment_is_converted_for_jpeg)
{
    static const char step[] = "convert:format=rgba";
    open_context();
    const GLuint texture = make_texture(GL_RGBA16F, WIDTH, HEIGHT);
    assert_true(draw_into(GL_COLOR_ATTACHMENT0, GL_TEXTURE_2D, texture));
    use_triangle(true, "vec4", "color = vec4(at + 0.4, sin(9.0 * at.x * at.y), 1);");
    glViewport(0, 0, WIDTH, HEIGHT);
    glDrawArrays(GL_TRIANGLES, 0, 3);
    pxl_gl_attachment *attachment = register_or_fail(GL_TEXTURE_2D, texture);
    pxl_image *converted = apply_to_attachment(step, attachment);
    pxl_jpeg_encoder *encoder = create_encoder(target, NULL);
    pxl_bytes file;
    assert_ok(pxl_jpeg_encode(encoder, converted, NULL, &file));
    assert_jpeg_of(file, apply_to_framebuffer(step, PXL_FORMAT_RGBA_F32));
    pxl_jpeg_encoder_destroy(&encoder);
    pxl_image_destroy(&converted);
    pxl_gl_unregister(&attachment);
}

TEST(replaced_storage_is_read_afresh_and_a_resize_is_registered_again)
{
    open_context();
    GLuint texture;
    pxl_gl_attachment *attachment = NULL;
    glGenTextures(1, &texture);
    glBindTexture(GL_TEXTURE_2D, texture);
    for (int i = 0; i < 8; i++) {
        const int width = 40 + i / 2 % 3 * 33;
        pxl_image *image;
        glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA8, width, 30, 0, GL_RGBA, GL_UNSIGNED_BYTE, NULL);
        const rows expected = fill_rgba8(width, 30, i);
        if (attachment && i % 2 == 0) {
            assert_fails(pxl_gl_acquire(&attachment, 1, &image), PXL_ERROR_ARGUMENT, "resized");
            pxl_gl_unregister(&attachment);
        }
        attachment = attachment ? attachment : register_or_fail(GL_TEXTURE_2D, texture);
        assert_rows_equal(rows_of_attachment(attachment), expected, "the texture");
        free(expected.bytes);
    }
    pxl_gl_unregister(&attachment);
}

int main(int argc, char **argv)
{
    (void)argc;
    const struct CMUnitTest tests[] = {
        GL_TEST(a_thousand_frames_are_none_of_them_stale_or_torn),
        GL_TEST(odd_and_large_sizes_are_whole),
        GL_TEST(two_threads_have_a_context_each),
        GL_TEST(the_callers_stream_reads_each_frame_before_the_next_replaces_it),
        GL_TEST(one_texture_registered_twice_has_two_jpegs_in_flight),
        GL_TEST(an_image_in_any_memory_is_written_for_further_drawing),
        GL_TEST(an_attachment_goes_through_a_step_and_back_into_its_texture),
        GL_TEST(a_half_float_attachment_is_converted_for_jpeg),
        GL_TEST(replaced_storage_is_read_afresh_and_a_resize_is_registered_again),
    };
    return RUN_IN_ROUNDS(tests, argv);
}
