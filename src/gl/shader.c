/* Each invocation makes one word of one row, whatever the format, so stores are coalesced and the
 * rows are turned over on the way. It is a compute shader because a data-centre GPU draws and blits
 * with a small part of its chip, and because glReadPixels() converts most formats on the host. */
#include "gl/shader.h"

#include "base/checked.h"
#include "base/error.h"

#define GROUP_WORDS 32
#define GROUP_ROWS 8
/* The storage block that every driver takes. Bands of 16 rows start at any driver's alignment. */
#define BAND_BYTES (1 << 24)
#define BAND_ROW_STEP 16

static const char body[] =
    "layout(local_size_x = GROUP_WORDS, local_size_y = GROUP_ROWS) in;\n"
    "layout(std430) writeonly buffer band { uint words[]; };\n"
    "uniform highp SAMPLER source;\n"
    "uniform ivec4 shape; /* pixels and words in a row; the band's top row, and its rows */\n"
    "const uint per_word = 32u / BITS;\n"
    "const uint mask = 0xffffffffu >> (32u - BITS);\n"
    "float srgb(float x) {\n"
    "    return x <= 0.0031308 ? 12.92 * x : 1.055 * pow(x, 1.0 / 2.4) - 0.055;\n"
    "}\n"
    "uint fraction(float x) { return uint(x * float(mask) + 0.5); }\n"
    "void main() {\n"
    "    uvec2 at = gl_GlobalInvocationID.xy;\n"
    "    if (at.x >= uint(shape.y) || at.y >= uint(shape.w))\n"
    "        return;\n"
    "    uint word = 0u;\n"
    "    for (uint i = 0u; i < per_word; i++) {\n"
    "        uint index = at.x * per_word + i;\n"
    "        /* Spelt out, so that a word of one pixel takes one fetch. */\n"
    "        uint c = (per_word % COMPONENTS == 0u ? i : index) % COMPONENTS;\n"
    "        uint x = (COMPONENTS % per_word == 0u ? at.x * per_word : index) / COMPONENTS;\n"
    "        ivec2 pixel = ivec2(min(int(x), shape.x - 1), shape.z - int(at.y));\n"
    "        VECTOR texel = texelFetch(source, pixel, 0);\n"
    "        word |= (ENCODE(texel[c]) & mask) << (i * BITS);\n"
    "    }\n"
    "    words[at.y * uint(shape.y) + at.x] = word;\n"
    "}\n";

/* Fetching always decodes sRGB, exactly enough to be undone. */
static const struct dialect {
    const char *prefix;
    const char *encode;
} dialects[] = {
    [GL_AS_FRACTION] = {"", "fraction(x)"},
    [GL_AS_SRGB] = {"", "fraction(c < 3u ? srgb(x) : x)"},
    [GL_AS_FLOAT] = {"", "floatBitsToUint(x)"},
    [GL_AS_UNSIGNED] = {"u", "x"},
    [GL_AS_SIGNED] = {"i", "uint(x)"},
    [GL_AS_DEPTH] = {"", "floatBitsToUint(x)"},
    [GL_AS_DEPTH_STENCIL] = {"", "floatBitsToUint(x)"},
};

static const char *version_of(const gl_driver *gl)
{
    if (gl->is_es)
        return "#version 310 es\nprecision highp float;\nprecision highp int;\n";
    return gl->version >= 43 ? "#version 430\n"
                             : "#version 330\n#extension GL_ARB_compute_shader : require\n"
                               "#extension GL_ARB_shader_storage_buffer_object : require\n";
}

pxl_status pxl_gl_compile(const gl_driver *gl, gl_shaders *shaders, const gl_format *format)
{
    unsigned *kept = &shaders->programs[pxl_gl_format_index(format)];
    if (*kept)
        return PXL_OK;
    if (!shaders->sampler) {
        /* With these, a texture needs no other levels to be complete. */
        gl->GenSamplers(1, &shaders->sampler);
        gl->SamplerParameteri(shaders->sampler, GL_TEXTURE_MIN_FILTER, GL_NEAREST);
        gl->SamplerParameteri(shaders->sampler, GL_TEXTURE_MAG_FILTER, GL_NEAREST);
    }
    const struct dialect *dialect = &dialects[format->encoding];
    char text[512];
    snprintf(text, sizeof text,
             "#define GROUP_WORDS %d\n#define GROUP_ROWS %d\n#define COMPONENTS %uu\n"
             "#define BITS %uu\n#define SAMPLER %ssampler2D\n#define VECTOR %svec4\n"
             "#define ENCODE(x) %s\n",
             GROUP_WORDS, GROUP_ROWS, format->components,
             pxl_format_describe(gl_image_format(format))->bits, dialect->prefix, dialect->prefix,
             dialect->encode);
    const unsigned shader = gl->CreateShader(GL_COMPUTE_SHADER);
    const unsigned program = gl->CreateProgram();
    int is_linked = 0;
    gl->ShaderSource(shader, 3, (const char *[]){version_of(gl), text, body}, NULL);
    gl->CompileShader(shader);
    *text = '\0';
    gl->GetShaderInfoLog(shader, sizeof text, NULL, text);
    gl->AttachShader(program, shader);
    gl->LinkProgram(program);
    gl->DeleteShader(shader);
    gl->GetProgramiv(program, GL_LINK_STATUS, &is_linked);
    if (!is_linked) {
        gl->DeleteProgram(program);
        return PXL_FAIL(PXL_ERROR_DEVICE,
                        "the OpenGL driver cannot compile our shader for %s; update it (%s)",
                        format->name, text);
    }
    *kept = program;
    return PXL_OK;
}

/* What a texture may have set that changes a fetch, and that no sampler overrides. The last comes
 * with stencil texturing. */
static const struct parameter {
    unsigned name;
    int usual;
} parameters[] = {
    {GL_TEXTURE_BASE_LEVEL, 0},       {GL_TEXTURE_SWIZZLE_R, GL_RED},
    {GL_TEXTURE_SWIZZLE_G, GL_GREEN}, {GL_TEXTURE_SWIZZLE_B, GL_BLUE},
    {GL_TEXTURE_SWIZZLE_A, GL_ALPHA}, {GL_DEPTH_STENCIL_TEXTURE_MODE, GL_DEPTH_COMPONENT},
};

static void dispatch_bands(const gl_driver *gl, unsigned program, const gl_storage *texture,
                           unsigned buffer, uint64_t pitch)
{
    const int shape = gl->GetUniformLocation(program, "shape");
    const int words = (int)(pitch / 4);
    const int band_rows = (int)pxl_max(BAND_BYTES / pitch / BAND_ROW_STEP, 1) * BAND_ROW_STEP;
    for (int first = 0; first < texture->height; first += band_rows) {
        const int rows = (int)pxl_min(band_rows, texture->height - first);
        gl->BindBufferRange(GL_SHADER_STORAGE_BUFFER, 0, buffer, (intptr_t)(first * pitch),
                            (intptr_t)(rows * pitch));
        gl->Uniform4i(shape, texture->width, words, texture->height - 1 - first, rows);
        gl->DispatchCompute(pxl_divide_up(words, GROUP_WORDS), pxl_divide_up(rows, GROUP_ROWS), 1);
    }
    gl->MemoryBarrier(GL_ALL_BARRIER_BITS);
}

pxl_status pxl_gl_pack(const gl_driver *gl, const gl_shaders *shaders, const gl_storage *texture,
                       unsigned buffer, uint64_t pitch)
{
    const unsigned theirs = gl_integer(gl, GL_CURRENT_PROGRAM);
    int is_deleted = 0;
    if (theirs)
        gl->GetProgramiv(theirs, GL_DELETE_STATUS, &is_deleted);
    if (is_deleted)
        return PXL_FAIL(PXL_ERROR_ARGUMENT,
                        "program %u is in use but deleted, and would vanish when ours took its "
                        "place; delete it later, or call glUseProgram(0) first",
                        theirs);
    const unsigned program = shaders->programs[pxl_gl_format_index(texture->format)];
    gl->UseProgram(program);
    PXL_TRY(pxl_gl_status(gl, "starting a shader"));
    gl->BindTexture(GL_TEXTURE_2D, texture->name);
    gl->BindSampler(0, shaders->sampler);
    const size_t count = PXL_COUNT(parameters) - !gl->has_stencil_texturing;
    int values[PXL_COUNT(parameters)];
    for (size_t i = 0; i < count; i++) {
        gl->GetTexParameteriv(GL_TEXTURE_2D, parameters[i].name, &values[i]);
        if (values[i] != parameters[i].usual)
            gl->TexParameteri(GL_TEXTURE_2D, parameters[i].name, parameters[i].usual);
    }
    dispatch_bands(gl, program, texture, buffer, pitch);
    for (size_t i = 0; i < count; i++)
        if (values[i] != parameters[i].usual)
            gl->TexParameteri(GL_TEXTURE_2D, parameters[i].name, values[i]);
    gl->UseProgram(theirs);
    return pxl_gl_status(gl, "copying a texture");
}

void pxl_gl_delete_shaders(const gl_driver *gl, const gl_shaders *shaders)
{
    for (size_t i = 0; i < GL_MOST_FORMATS; i++)
        if (shaders->programs[i])
            gl->DeleteProgram(shaders->programs[i]);
    gl->DeleteSamplers(1, &shaders->sampler);
}
