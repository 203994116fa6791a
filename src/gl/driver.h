/* The part of OpenGL that we use, declared here so that building needs no headers and running needs
 * no library. Values are those of the Khronos registry. */
#ifndef PXL_GL_DRIVER_H
#define PXL_GL_DRIVER_H

#include <pixlane/gl.h>

enum {
    GL_INVALID_ENUM = 0x500,
    GL_INVALID_VALUE = 0x501,
    GL_OUT_OF_MEMORY = 0x505,
    GL_CONTEXT_LOST = 0x507,

    GL_RENDERER = 0x1F01,
    GL_VERSION = 0x1F02,
    GL_EXTENSIONS = 0x1F03,
    GL_NUM_EXTENSIONS = 0x821D,

    GL_TEXTURE_2D = 0x0DE1,
    GL_TEXTURE_RECTANGLE = 0x84F5,
    GL_TEXTURE_2D_MULTISAMPLE = 0x9100,
    GL_RENDERBUFFER = 0x8D41,
    GL_READ_FRAMEBUFFER = 0x8CA8,
    GL_DRAW_FRAMEBUFFER = 0x8CA9,
    GL_PIXEL_PACK_BUFFER = 0x88EB,
    GL_PIXEL_UNPACK_BUFFER = 0x88EC,
    GL_SHADER_STORAGE_BUFFER = 0x90D2,

    GL_TEXTURE_BINDING_2D = 0x8069,
    GL_TEXTURE_BINDING_RECTANGLE = 0x84F6,
    GL_TEXTURE_BINDING_2D_MULTISAMPLE = 0x9104,
    GL_RENDERBUFFER_BINDING = 0x8CA7,
    GL_READ_FRAMEBUFFER_BINDING = 0x8CAA,
    GL_DRAW_FRAMEBUFFER_BINDING = 0x8CA6,
    GL_PIXEL_PACK_BUFFER_BINDING = 0x88ED,
    GL_PIXEL_UNPACK_BUFFER_BINDING = 0x88EF,
    GL_SHADER_STORAGE_BUFFER_BINDING = 0x90D3,
    GL_SHADER_STORAGE_BUFFER_START = 0x90D4,
    GL_SHADER_STORAGE_BUFFER_SIZE = 0x90D5,
    GL_SAMPLER_BINDING = 0x8919,
    GL_CURRENT_PROGRAM = 0x8B8D,
    GL_ACTIVE_TEXTURE = 0x84E0,
    GL_TEXTURE0 = 0x84C0,

    GL_SCISSOR_TEST = 0x0C11,
    GL_RASTERIZER_DISCARD = 0x8C89,
    GL_FRAMEBUFFER_SRGB = 0x8DB9,
    GL_CLAMP_READ_COLOR = 0x891C,
    GL_FIXED_ONLY = 0x891D,
    GL_UNPACK_SWAP_BYTES = 0x0CF0,
    GL_UNPACK_ROW_LENGTH = 0x0CF2,
    GL_UNPACK_SKIP_ROWS = 0x0CF3,
    GL_UNPACK_SKIP_PIXELS = 0x0CF4,
    GL_UNPACK_ALIGNMENT = 0x0CF5,
    GL_PACK_SWAP_BYTES = 0x0D00,
    GL_PACK_ROW_LENGTH = 0x0D02,
    GL_PACK_SKIP_ROWS = 0x0D03,
    GL_PACK_SKIP_PIXELS = 0x0D04,
    GL_PACK_ALIGNMENT = 0x0D05,

    GL_TEXTURE_WIDTH = 0x1000,
    GL_TEXTURE_HEIGHT = 0x1001,
    GL_TEXTURE_INTERNAL_FORMAT = 0x1003,
    GL_TEXTURE_RED_SIZE = 0x805C,
    GL_TEXTURE_DEPTH_SIZE = 0x884A,
    GL_TEXTURE_RED_TYPE = 0x8C10,
    GL_TEXTURE_DEPTH_TYPE = 0x8C16,
    GL_TEXTURE_SAMPLES = 0x9106,
    GL_RENDERBUFFER_WIDTH = 0x8D42,
    GL_RENDERBUFFER_HEIGHT = 0x8D43,
    GL_RENDERBUFFER_INTERNAL_FORMAT = 0x8D44,
    GL_RENDERBUFFER_RED_SIZE = 0x8D50,
    GL_RENDERBUFFER_DEPTH_SIZE = 0x8D54,
    GL_RENDERBUFFER_SAMPLES = 0x8CAB,

    GL_TEXTURE_MAG_FILTER = 0x2800,
    GL_TEXTURE_MIN_FILTER = 0x2801,
    GL_NEAREST = 0x2600,
    GL_TEXTURE_BASE_LEVEL = 0x813C,
    GL_TEXTURE_SWIZZLE_R = 0x8E42,
    GL_TEXTURE_SWIZZLE_G = 0x8E43,
    GL_TEXTURE_SWIZZLE_B = 0x8E44,
    GL_TEXTURE_SWIZZLE_A = 0x8E45,
    GL_DEPTH_STENCIL_TEXTURE_MODE = 0x90EA,

    GL_DEPTH_COMPONENT = 0x1902,
    GL_RED = 0x1903,
    GL_GREEN = 0x1904,
    GL_BLUE = 0x1905,
    GL_ALPHA = 0x1906,
    GL_RGB = 0x1907,
    GL_RGBA = 0x1908,
    GL_RG = 0x8227,
    GL_DEPTH_STENCIL = 0x84F9,
    GL_SRGB = 0x8C40,
    GL_SRGB_ALPHA = 0x8C42,
    GL_RED_INTEGER = 0x8D94,
    GL_RG_INTEGER = 0x8228,
    GL_RGB_INTEGER = 0x8D98,
    GL_RGBA_INTEGER = 0x8D99,
    GL_UNSIGNED_BYTE = 0x1401,
    GL_SHORT = 0x1402,
    GL_UNSIGNED_SHORT = 0x1403,
    GL_INT = 0x1404,
    GL_UNSIGNED_INT = 0x1405,
    GL_FLOAT = 0x1406,

    GL_COLOR_ATTACHMENT0 = 0x8CE0,
    GL_DEPTH_ATTACHMENT = 0x8D00,
    GL_DEPTH_STENCIL_ATTACHMENT = 0x821A,
    GL_FRAMEBUFFER_COMPLETE = 0x8CD5,
    GL_DEPTH_BUFFER_BIT = 0x100,
    GL_STENCIL_BUFFER_BIT = 0x400,
    GL_COLOR_BUFFER_BIT = 0x4000,

    GL_STREAM_DRAW = 0x88E0,
    GL_STREAM_READ = 0x88E1,
    GL_STREAM_COPY = 0x88E2,
    GL_MAP_READ_BIT = 1,
    GL_MAP_WRITE_BIT = 2,
    GL_MAP_INVALIDATE_BUFFER_BIT = 8,

    GL_TEXTURE_FETCH_BARRIER_BIT = 0x8,
    GL_TEXTURE_UPDATE_BARRIER_BIT = 0x100,
    GL_FRAMEBUFFER_BARRIER_BIT = 0x400,
    GL_COMPUTE_SHADER = 0x91B9,
    GL_DELETE_STATUS = 0x8B80,
    GL_LINK_STATUS = 0x8B82,
};

#define GL_ALL_BARRIER_BITS 0xFFFFFFFFU

/* Result, name without its "gl", and parameters. */
/* clang-format off */
#define GL_FUNCTIONS(X) \
    X(unsigned, GetError, void) \
    X(void, Finish, void) \
    X(const char *, GetString, unsigned name) \
    X(const char *, GetStringi, unsigned name, unsigned index) \
    X(void, GetIntegerv, unsigned name, int *value) \
    X(void, GetInteger64i_v, unsigned name, unsigned index, int64_t *value) \
    X(void, Enable, unsigned capability) \
    X(void, Disable, unsigned capability) \
    X(void, Enablei, unsigned capability, unsigned index) \
    X(void, Disablei, unsigned capability, unsigned index) \
    X(void, PixelStorei, unsigned name, int value) \
    X(void, ClampColor, unsigned name, unsigned value) \
    X(uint8_t, IsTexture, unsigned name) \
    X(void, GenTextures, int count, unsigned *names) \
    X(void, DeleteTextures, int count, const unsigned *names) \
    X(void, ActiveTexture, unsigned unit) \
    X(void, BindTexture, unsigned target, unsigned name) \
    X(void, TexStorage2D, unsigned target, int levels, unsigned format, int width, int height) \
    X(void, TexSubImage2D, unsigned target, int level, int x, int y, int width, int height, \
      unsigned format, unsigned type, const void *pixels) \
    X(void, TexParameteri, unsigned target, unsigned name, int value) \
    X(void, GetTexParameteriv, unsigned target, unsigned name, int *value) \
    X(void, GetTexLevelParameteriv, unsigned target, int level, unsigned name, int *value) \
    X(void, GenSamplers, int count, unsigned *names) \
    X(void, DeleteSamplers, int count, const unsigned *names) \
    X(void, BindSampler, unsigned unit, unsigned name) \
    X(void, SamplerParameteri, unsigned sampler, unsigned name, int value) \
    X(uint8_t, IsRenderbuffer, unsigned name) \
    X(void, BindRenderbuffer, unsigned target, unsigned name) \
    X(void, GetRenderbufferParameteriv, unsigned target, unsigned name, int *value) \
    X(void, GenFramebuffers, int count, unsigned *names) \
    X(void, DeleteFramebuffers, int count, const unsigned *names) \
    X(void, BindFramebuffer, unsigned target, unsigned name) \
    X(void, FramebufferTexture2D, unsigned target, unsigned point, unsigned texture_target, \
      unsigned name, int level) \
    X(void, FramebufferRenderbuffer, unsigned target, unsigned point, unsigned its_target, \
      unsigned name) \
    X(unsigned, CheckFramebufferStatus, unsigned target) \
    X(void, ReadBuffer, unsigned point) \
    X(void, DrawBuffers, int count, const unsigned *points) \
    X(void, BlitFramebuffer, int from_x0, int from_y0, int from_x1, int from_y1, int to_x0, \
      int to_y0, int to_x1, int to_y1, unsigned mask, unsigned filter) \
    X(void, ReadPixels, int x, int y, int width, int height, unsigned format, unsigned type, \
      void *pixels) \
    X(void, GenBuffers, int count, unsigned *names) \
    X(void, DeleteBuffers, int count, const unsigned *names) \
    X(void, BindBuffer, unsigned target, unsigned name) \
    X(void, BindBufferBase, unsigned target, unsigned index, unsigned name) \
    X(void, BindBufferRange, unsigned target, unsigned index, unsigned name, intptr_t offset, \
      intptr_t size) \
    X(void, BufferData, unsigned target, intptr_t size, const void *data, unsigned usage) \
    X(void *, MapBufferRange, unsigned target, intptr_t offset, intptr_t size, unsigned access) \
    X(uint8_t, UnmapBuffer, unsigned target) \
    X(unsigned, CreateShader, unsigned stage) \
    X(void, DeleteShader, unsigned shader) \
    X(void, ShaderSource, unsigned shader, int count, const char *const *texts, const int *sizes) \
    X(void, CompileShader, unsigned shader) \
    X(void, GetShaderInfoLog, unsigned shader, int capacity, int *length, char *text) \
    X(unsigned, CreateProgram, void) \
    X(void, DeleteProgram, unsigned program) \
    X(void, AttachShader, unsigned program, unsigned shader) \
    X(void, LinkProgram, unsigned program) \
    X(void, GetProgramiv, unsigned program, unsigned name, int *value) \
    X(void, UseProgram, unsigned program) \
    X(int, GetUniformLocation, unsigned program, const char *name) \
    X(void, Uniform4i, int location, int x, int y, int z, int w) \
    X(void, DispatchCompute, unsigned x, unsigned y, unsigned z) \
    X(void, MemoryBarrier, unsigned barriers) \
    X(void, CopyImageSubData, unsigned from, unsigned from_target, int from_level, int from_x, \
      int from_y, int from_z, unsigned to, unsigned to_target, int to_level, int to_x, int to_y, \
      int to_z, int width, int height, int depth)

/* A pointer says nothing of whether the context has its function; the fields after them do. */
typedef struct gl_driver {
/* NOLINTNEXTLINE(bugprone-macro-parentheses): a declarator */
#define DECLARE(result, name, ...) result (*name)(__VA_ARGS__);
    GL_FUNCTIONS(DECLARE)
#undef DECLARE
    bool is_es;
    int version; /* 10 * major + minor */
    bool has_compute;
    bool has_copy_image;
    bool has_viewport_array;
    bool has_stencil_texturing;
} gl_driver;
/* clang-format on */

typedef pxl_gl_fn (*gl_look_up)(const char *name);

/* For the context that is current. Refuses one that is too old. */
pxl_status pxl_gl_load(gl_look_up look_up, gl_driver *gl);

static inline int gl_integer(const gl_driver *gl, unsigned name)
{
    int value = 0;
    gl->GetIntegerv(name, &value);
    return value;
}

/* Takes OpenGL's error flag, and turns it into a status. */
pxl_status pxl_gl_status(const gl_driver *gl, const char *doing);

#endif
