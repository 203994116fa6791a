/* The stand-in's sharing with OpenGL, so that the direct path runs on any renderer. A mapped buffer
 * is a copy at a new address each time, which is freed when it is unmapped. */
#include "drivers/stand_in.h"

#include "device/cuda/driver.h"
#include "gl/driver.h"

#include <dlfcn.h>
#include <string.h>

#define ALREADY_MAPPED 208
#define NOT_MAPPED 211
#define GL_COPY_READ_BUFFER 0x8F36 /* also the name of its binding */
#define GL_BUFFER_SIZE 0x8764

#define DECLARE(name, suffix, ...) EXPORTED int name##suffix(__VA_ARGS__);
CUDA_SHARING_FUNCTIONS(DECLARE)

typedef struct shared_buffer {
    unsigned name;
    size_t size;
    void *copy;
} shared_buffer;

static pxl_gl_fn find(const char *name)
{
    gl_look_up look_up;
    void *symbol = dlsym(dlopen("libEGL.so.1", RTLD_NOW), "eglGetProcAddress");
    memcpy(&look_up, &symbol, sizeof symbol);
    return look_up(name);
}

#define GL(name) ((__typeof__((gl_driver){0}.name))find("gl" #name))

static void exchange(shared_buffer *self, bool takes)
{
    int bound = 0;
    int size = 0;
    GL(GetIntegerv)(GL_COPY_READ_BUFFER, &bound);
    GL(BindBuffer)(GL_COPY_READ_BUFFER, self->name);
    ((void (*)(unsigned, unsigned, int *))find("glGetBufferParameteriv"))(GL_COPY_READ_BUFFER,
                                                                          GL_BUFFER_SIZE, &size);
    self->size = size;
    void *bytes =
        GL(MapBufferRange)(GL_COPY_READ_BUFFER, 0, size, GL_MAP_READ_BIT | GL_MAP_WRITE_BIT);
    if (takes) {
        self->copy = memcpy(create_object(size), bytes, size);
    } else {
        memcpy(bytes, self->copy, size);
        release_object(self->copy);
        self->copy = NULL;
    }
    GL(UnmapBuffer)(GL_COPY_READ_BUFFER);
    GL(BindBuffer)(GL_COPY_READ_BUFFER, bound);
}

int cuGLGetDevices_v2(unsigned *count, int *devices, unsigned capacity, int which)
{
    MAY_FAIL();
    *count = 0;
    for (unsigned i = 0; i < stand_in.card_count; i++)
        if (stand_in.cards[i].draws)
            devices[(*count)++] = (int)i;
    return *count ? 0 : CUDA_OPERATING_SYSTEM;
}

int cuGraphicsGLRegisterBuffer(void **resource, unsigned buffer, unsigned flags)
{
    MAY_FAIL();
    shared_buffer *self = *resource = create_object(sizeof *self);
    *self = (shared_buffer){.name = buffer};
    return 0;
}

int cuGraphicsUnregisterResource(void *resource)
{
    shared_buffer *self = resource;
    if (self->copy)
        release_object(self->copy);
    return release_object(self);
}

static int exchange_all(unsigned count, void **resources, bool takes)
{
    if (!GL(GetString)(GL_VERSION))
        return CUDA_INVALID_GRAPHICS_CONTEXT;
    for (unsigned i = 0; i < count; i++) {
        shared_buffer *self = resources[i];
        if (takes == (self->copy != NULL))
            return takes ? ALREADY_MAPPED : NOT_MAPPED;
        exchange(self, takes);
    }
    return 0;
}

int cuGraphicsMapResources(unsigned count, void **resources, void *stream)
{
    MAY_FAIL();
    return exchange_all(count, resources, true);
}

int cuGraphicsUnmapResources(unsigned count, void **resources, void *stream)
{
    return exchange_all(count, resources, false);
}

int cuGraphicsResourceGetMappedPointer_v2(cuda_address *address, size_t *size, void *resource)
{
    MAY_FAIL();
    const shared_buffer *self = resource;
    *address = (uintptr_t)self->copy;
    *size = self->size;
    return self->copy ? 0 : NOT_MAPPED;
}
