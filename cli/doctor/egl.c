/* Renders a frame with no display, brings it to each device, and checks every pixel. */
#include "doctor/checks.h"

#include "report.h"

#include <pixlane/gl.h>

#include <string.h>

#define CHECK "egl"
#define WIDTH 67
#define HEIGHT 41
#define MARK 9 /* the side of a square in the top left corner */

enum {
    GL_SCISSOR_TEST = 0x0C11,
    GL_COLOR_BUFFER_BIT = 0x4000,
    GL_RGBA8 = 0x8058,
    GL_COLOR_ATTACHMENT0 = 0x8CE0,
    GL_FRAMEBUFFER = 0x8D40,
    GL_RENDERBUFFER = 0x8D41,
};

/* GL(glClear, (unsigned))(mask) */
/* NOLINTNEXTLINE(bugprone-macro-parentheses): a parameter list */
#define GL(name, parameters) ((void(*) parameters)pxl_gl_function(context, #name))

static const uint8_t colors[2][4] = {{51, 102, 204, 255}, {255, 153, 0, 51}};

static void clear(const pxl_gl_context *context, const uint8_t color[4])
{
    const float scale = 1.0F / 255;
    GL(glClearColor, (float, float, float, float))
    (color[0] * scale, color[1] * scale, color[2] * scale, color[3] * scale);
    GL(glClear, (unsigned))(GL_COLOR_BUFFER_BIT);
}

/* Returns the renderbuffer. */
static unsigned render(const pxl_gl_context *context)
{
    unsigned renderbuffer;
    unsigned framebuffer;
    GL(glGenRenderbuffers, (int, unsigned *))(1, &renderbuffer);
    GL(glBindRenderbuffer, (unsigned, unsigned))(GL_RENDERBUFFER, renderbuffer);
    GL(glRenderbufferStorage, (unsigned, unsigned, int, int))
    (GL_RENDERBUFFER, GL_RGBA8, WIDTH, HEIGHT);
    GL(glGenFramebuffers, (int, unsigned *))(1, &framebuffer);
    GL(glBindFramebuffer, (unsigned, unsigned))(GL_FRAMEBUFFER, framebuffer);
    GL(glFramebufferRenderbuffer, (unsigned, unsigned, unsigned, unsigned))
    (GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_RENDERBUFFER, renderbuffer);
    clear(context, colors[0]);
    GL(glEnable, (unsigned))(GL_SCISSOR_TEST);
    GL(glScissor, (int, int, int, int))(0, HEIGHT - MARK, MARK, MARK);
    clear(context, colors[1]);
    return renderbuffer;
}

/* The process is about to end, so nothing is released. */
static pxl_status check_frame(pxl_gl_context *context)
{
    static uint8_t pixels[HEIGHT][WIDTH][4];
    const pxl_image_desc desc = {.struct_size = sizeof desc,
                                 .width = WIDTH,
                                 .height = HEIGHT,
                                 .format = PXL_FORMAT_RGBA8,
                                 .planes = {pixels}};
    pxl_gl_attachment *attachment;
    pxl_image *frame;
    pxl_image *on_host;
    TRY(pxl_gl_register(context, GL_RENDERBUFFER, render(context), &attachment));
    TRY(pxl_gl_acquire(&attachment, 1, &frame));
    TRY(pxl_image_wrap(&desc, &on_host));
    TRY(pxl_image_copy(on_host, frame));
    for (unsigned y = 0; y < HEIGHT; y++)
        for (unsigned x = 0; x < WIDTH; x++)
            if (memcmp(pixels[y][x], colors[x < MARK && y < MARK], sizeof **pixels) != 0)
                return FAIL(PXL_ERROR_DEVICE, "a frame arrives with a wrong pixel at %u,%u", x, y);
    return pxl_gl_release(&attachment, 1);
}

/* Some drivers have OpenGL ES alone. */
static pxl_status create_context(pxl_device *device, pxl_gl_context **context)
{
    const pxl_gl_options es = {.struct_size = sizeof es, .api = PXL_GL_API_ES};
    return pxl_gl_context_create(device, NULL, context) == PXL_OK
               ? PXL_OK
               : pxl_gl_context_create(device, &es, context);
}

/* Its answer is 1 if there is no EGL to try other devices with. */
static void test_device(examination *self, const char *id)
{
    pxl_device *device;
    pxl_gl_context *context;
    pxl_gl_info info = {.struct_size = sizeof info};
    pxl_status status = pxl_device_open(id, NULL, &device);
    if (status == PXL_OK && (status = create_context(device, &context)) == PXL_ERROR_NO_DEVICE) {
        find(self, VERDICT_ABSENT, CHECK, "there is no headless OpenGL");
        prescribe(self, "%s", pxl_last_error());
        self->answer = 1;
    } else if (status != PXL_OK || pxl_gl_context_describe(context, &info) != PXL_OK ||
               check_frame(context) != PXL_OK) {
        find(self, VERDICT_PROBLEM, CHECK, "%s: %s", id, pxl_last_error());
    } else {
        const bool is_direct = info.path == PXL_GL_PATH_DIRECT;
        const bool could_be_direct = !is_direct && strncmp(id, "cuda", strlen("cuda")) == 0;
        find(self, could_be_direct ? VERDICT_ABSENT : VERDICT_OK, CHECK,
             "a frame from %s (%s) reaches %s intact, %s", info.renderer, info.version, id,
             is_direct ? "by the direct path" : "by reading back");
        if (could_be_direct)
            prescribe(self, "it could be direct, but %s", info.reason);
    }
}

void check_egl(examination *self)
{
    const size_t count = self->count;
    for (size_t i = 0; i < count; i++) {
        const char *id = self->findings[i].check;
        if (self->findings[i].verdict != VERDICT_OK || !(strchr(id, ':') || strcmp(id, "cpu") == 0))
            continue;
        if (!examine_apart(self, test_device, CHECK, id, self->patience * COMPILING_PATIENCE) ||
            self->findings[self->count - 1].verdict == VERDICT_PROBLEM)
            prescribe(self, "update or reinstall the OpenGL driver; only pixlane/gl.h needs it");
        else if (self->answer)
            return;
    }
}
