/* What the OpenGL examples draw: a chain of lit rings over a floor. Nothing here is pixlane's. */
#ifndef EXAMPLES_EGL_SCENE_H
#define EXAMPLES_EGL_SCENE_H

#include <epoxy/gl.h>

#define SCENE_WIDTH 1920
#define SCENE_HEIGHT 1080

typedef struct scene {
    GLuint color;    /* an RGBA8 texture */
    GLuint position; /* an RGBA32F texture: where each pixel is in the world, and 1 in alpha */
    GLuint depth;    /* a 32-bit float renderbuffer */
    GLuint program;
} scene;

/* Each instance is a ring of 64 by 32 squares. One more square is the floor. */
static const char *const scene_vertices =
    "#version 330\n"
    "uniform float turn;\n"
    "out vec3 world, normal, paint;\n"
    "void main() {\n"
    "    int square = gl_VertexID / 6, corner = gl_VertexID % 6, ring = gl_InstanceID + 1;\n"
    "    vec2 at = vec2(square % 64 + (0x1a >> corner & 1), square / 64 + (0x34 >> corner & 1));\n"
    "    vec2 angle = at * 6.2831853 / vec2(64, 32);\n"
    "    vec3 spoke = vec3(cos(angle.x), sin(angle.x), 0);\n"
    "    normal = spoke * cos(angle.y) + vec3(0, 0, sin(angle.y));\n"
    "    float tilt = turn + 1.5707963 * float(ring);\n"
    "    mat3 tilted = mat3(1, 0, 0, 0, cos(tilt), sin(tilt), 0, -sin(tilt), cos(tilt));\n"
    "    world = tilted * (spoke + 0.25 * normal) + vec3(1.4 * float(ring - 3), 0, 0);\n"
    "    normal = tilted * normal;\n"
    "    paint = 0.55 + 0.45 * cos(1.2 * float(ring) + vec3(0, 2, 4));\n"
    "    if (square == 64 * 32) {\n"
    "        world = vec3(64.0 * at.x - 32.0, -1.5, 6.0 - 32.0 * (at.y - 32.0));\n"
    "        normal = vec3(0, 1, 0);\n"
    "        paint = vec3(0.7);\n"
    "    }\n"
    "    vec3 eye = mat3(1, 0, 0, 0, 0.96, 0.28, 0, -0.28, 0.96) * world - vec3(0, 0, 7);\n"
    "    gl_Position = vec4(eye.xy * vec2(1.35, 2.4), -1.02 * eye.z - 2.02, -eye.z);\n"
    "}\n";

static const char *const scene_fragments =
    "#version 330\n"
    "in vec3 world, normal, paint;\n"
    "layout(location = 0) out vec4 color;\n"
    "layout(location = 1) out vec4 position;\n"
    "void main() {\n"
    "    vec3 n = normalize(normal);\n"
    "    float light = 0.2 + 0.8 * max(dot(n, vec3(-0.48, 0.8, 0.36)), 0.0);\n"
    "    float gloss = pow(max(dot(n, vec3(-0.27, 0.61, 0.745)), 0.0), 60.0);\n"
    "    float tile = world.y < -1.4 ? mod(floor(world.x) + floor(world.z), 2.0) : 0.0;\n"
    "    color = vec4(paint * light * (1.0 - 0.5 * tile) + 0.6 * gloss, 1);\n"
    "    position = vec4(world, 1);\n"
    "}\n";

static GLuint scene_texture(GLenum format, GLenum point)
{
    GLuint texture;
    glGenTextures(1, &texture);
    glBindTexture(GL_TEXTURE_2D, texture);
    glTexImage2D(GL_TEXTURE_2D, 0, format, SCENE_WIDTH, SCENE_HEIGHT, 0, GL_RGBA, GL_FLOAT, NULL);
    glFramebufferTexture2D(GL_FRAMEBUFFER, point, GL_TEXTURE_2D, texture, 0);
    return texture;
}

static void scene_shader(GLuint program, GLenum stage, const char *text)
{
    const GLuint shader = glCreateShader(stage);
    glShaderSource(shader, 1, &text, NULL);
    glCompileShader(shader);
    glAttachShader(program, shader);
}

/* Leaves its framebuffer bound. False if the driver refuses any of it. */
static bool scene_create(scene *self)
{
    const GLenum points[] = {GL_COLOR_ATTACHMENT0, GL_COLOR_ATTACHMENT1};
    GLuint framebuffer;
    GLuint vertices;
    glGenFramebuffers(1, &framebuffer);
    glBindFramebuffer(GL_FRAMEBUFFER, framebuffer);
    self->color = scene_texture(GL_RGBA8, points[0]);
    self->position = scene_texture(GL_RGBA32F, points[1]);
    glDrawBuffers(2, points);
    glGenRenderbuffers(1, &self->depth);
    glBindRenderbuffer(GL_RENDERBUFFER, self->depth);
    glRenderbufferStorage(GL_RENDERBUFFER, GL_DEPTH_COMPONENT32F, SCENE_WIDTH, SCENE_HEIGHT);
    glFramebufferRenderbuffer(GL_FRAMEBUFFER, GL_DEPTH_ATTACHMENT, GL_RENDERBUFFER, self->depth);
    self->program = glCreateProgram();
    scene_shader(self->program, GL_VERTEX_SHADER, scene_vertices);
    scene_shader(self->program, GL_FRAGMENT_SHADER, scene_fragments);
    glLinkProgram(self->program);
    glUseProgram(self->program);
    glGenVertexArrays(1, &vertices);
    glBindVertexArray(vertices);
    glViewport(0, 0, SCENE_WIDTH, SCENE_HEIGHT);
    glEnable(GL_DEPTH_TEST);
    glEnable(GL_CULL_FACE);
    return glCheckFramebufferStatus(GL_FRAMEBUFFER) == GL_FRAMEBUFFER_COMPLETE &&
           glGetError() == GL_NO_ERROR;
}

/* `turn` is the rings' angle, in radians. */
static void scene_draw(const scene *self, float turn)
{
    const GLfloat sky[] = {0.35F, 0.55F, 0.85F, 1};
    const GLfloat nowhere[] = {0, 0, 0, 0};
    glClearBufferfv(GL_COLOR, 0, sky);
    glClearBufferfv(GL_COLOR, 1, nowhere);
    glClear(GL_DEPTH_BUFFER_BIT);
    glUniform1f(glGetUniformLocation(self->program, "turn"), turn);
    glDrawArraysInstanced(GL_TRIANGLES, 0, 64 * 32 * 6, 5);
    glDrawArrays(GL_TRIANGLES, 64 * 32 * 6, 6);
}

#endif
