#include "gl/headless.h"

#include "base/checked.h"
#include "base/text.h"
#include "device/list.h"

#include <stdlib.h>
#include <string.h>

#define MOST_DEVICES 64

#define FOR_NVIDIA                                                                             \
    "install libegl-nvidia0 (Debian) or xorg-x11-drv-nvidia-libs (Fedora); a container needs " \
    "NVIDIA_DRIVER_CAPABILITIES=compute,graphics,utility, and a file "                         \
    "/usr/share/glvnd/egl_vendor.d/10_nvidia.json that names libEGL_nvidia.so.0"
#define FOR_OTHERS                                                                           \
    "install libegl-mesa0 and libgl1-mesa-dri (Debian) or mesa-libEGL and mesa-dri-drivers " \
    "(Fedora); a container needs --device /dev/dri to reach a GPU"

/* Best first. */
typedef enum kinship {
    THE_SAME,
    ANOTHER_GPU,
    SOFTWARE,
    KINSHIPS,
} kinship;

static bool has_extension(void *device, const char *name)
{
    const char *all = pxl_egl.QueryDeviceStringEXT(device, EGL_EXTENSIONS);
    const size_t length = strlen(name);
    for (const char *at = all; at && (at = strstr(at, name)); at += length)
        if (at[length] == ' ' || at[length] == '\0')
            return true;
    return false;
}

/* Zero where Linux does not tell. */
static uint64_t bus_address_of(void *device)
{
    const char *node = has_extension(device, "EGL_EXT_device_drm")
                           ? pxl_egl.QueryDeviceStringEXT(device, EGL_DRM_DEVICE_FILE)
                           : NULL;
    if (!node || !strrchr(node, '/'))
        return 0;
    char text[1024];
    snprintf(text, sizeof text, "/sys/class/drm%s/device/uevent", strrchr(node, '/'));
    FILE *file = fopen(text, "r");
    if (!file)
        return 0;
    text[fread(text, 1, sizeof text - 1, file)] = '\0';
    fclose(file);
    char *at = strstr(text, "PCI_SLOT_NAME=");
    if (!at)
        return 0;
    uint32_t parts[3] = {0};
    at = strchr(at, '=');
    for (size_t i = 0; i < PXL_COUNT(parts) && *at; i++)
        parts[i] = strtoul(at + 1, &at, 16);
    return pxl_bus_address(parts[0], parts[1], parts[2]);
}

static bool is_same_gpu(void *device, const pxl_candidate *wanted)
{
    static const uint8_t none[sizeof wanted->uuid];
    uint8_t uuid[sizeof wanted->uuid] = {0};
    int size = 0;
    if (has_extension(device, "EGL_EXT_device_persistent_id") && pxl_egl.QueryDeviceBinaryEXT)
        pxl_egl.QueryDeviceBinaryEXT(device, EGL_DEVICE_UUID, sizeof uuid, uuid, &size);
    const bool has_uuid = memcmp(uuid, none, sizeof uuid) != 0;
    if (has_uuid && memcmp(uuid, wanted->uuid, sizeof uuid) == 0)
        return true;
    const uint64_t bus_address = bus_address_of(device);
    if (bus_address != 0 && wanted->bus_address != 0)
        return bus_address == wanted->bus_address;
    /* A last resort, since CUDA_VISIBLE_DEVICES renumbers. */
    intptr_t ordinal = -1;
    return !has_uuid && wanted->backend == &pxl_cuda_backend &&
           has_extension(device, "EGL_NV_device_cuda") &&
           pxl_egl.QueryDeviceAttribEXT(device, EGL_CUDA_DEVICE, &ordinal) &&
           ordinal == (intptr_t)wanted->index;
}

static kinship kinship_of(void *device, const pxl_candidate *wanted)
{
    const bool wants_software = wanted->info.type == PXL_DEVICE_CPU;
    if (has_extension(device, "EGL_MESA_device_software"))
        return wants_software ? THE_SAME : SOFTWARE;
    return !wants_software && is_same_gpu(device, wanted) ? THE_SAME : ANOTHER_GPU;
}

void pxl_gl_close_headless(const gl_native *native)
{
    if (pxl_egl.GetCurrentContext() == native->context)
        pxl_egl.MakeCurrent(native->display, NULL, NULL, NULL);
    /* The display is the whole process's and is not counted, so it is never terminated. */
    pxl_egl.DestroyContext(native->display, native->context);
}

static pxl_status refused(const char *what)
{
    return PXL_FAIL(PXL_ERROR_DEVICE, "EGL cannot %s (EGL error 0x%x)", what, pxl_egl.GetError());
}

static pxl_status try_version(void *display, void *config, const int *version, gl_native *native,
                              gl_driver *gl)
{
    *native = pxl_egl_native(display, pxl_egl.CreateContext(display, config, NULL, version));
    if (!native->context)
        return refused("create a context for OpenGL 3.3 or OpenGL ES 3.1");
    const pxl_status status = pxl_egl.MakeCurrent(display, NULL, NULL, native->context)
                                  ? pxl_gl_load(native->look_up, gl)
                                  : refused("make a context current with no surface, as on a "
                                            "thread that has one of GLX");
    if (status != PXL_OK)
        pxl_gl_close_headless(native);
    return status;
}

static pxl_status open_on(void *device, pxl_gl_api api, gl_native *native, gl_driver *gl)
{
    const bool is_es = api == PXL_GL_API_ES;
    void *display = pxl_egl.GetPlatformDisplayEXT(EGL_PLATFORM_DEVICE, device, NULL);
    if (!display || !pxl_egl.Initialize(display, NULL, NULL))
        return refused("start the device");
    const int wanted[] = {EGL_SURFACE_TYPE, 0, EGL_RENDERABLE_TYPE,
                          is_es ? EGL_OPENGL_ES3_BIT : EGL_OPENGL_BIT, EGL_NONE};
    void *config = NULL;
    int count = 0;
    if (!pxl_egl.BindAPI(is_es ? EGL_OPENGL_ES_API : EGL_OPENGL_API) ||
        !pxl_egl.ChooseConfig(display, wanted, &config, 1, &count) || count == 0)
        return refused(is_es ? "find OpenGL ES 3 on the device" : "find OpenGL on the device");
    /* With no version named, drivers give their latest compatibility profile. */
    if (!is_es && try_version(display, config, (int[]){EGL_NONE}, native, gl) == PXL_OK)
        return PXL_OK;
    const int least[] = {EGL_CONTEXT_MAJOR_VERSION, 3, EGL_CONTEXT_MINOR_VERSION, is_es ? 1 : 3,
                         EGL_NONE};
    return try_version(display, config, least, native, gl);
}

static int list_devices(void **devices)
{
    int count = 0;
    const bool can_ask = pxl_egl.QueryDevicesEXT && pxl_egl.QueryDeviceStringEXT &&
                         pxl_egl.QueryDeviceAttribEXT && pxl_egl.GetPlatformDisplayEXT;
    return can_ask && pxl_egl.QueryDevicesEXT(MOST_DEVICES, devices, &count) ? count : 0;
}

pxl_status pxl_gl_open_headless(const pxl_device *device, pxl_gl_api api, gl_native *native,
                                gl_driver *gl, char *detour, size_t detour_size)
{
    pxl_candidate wanted;
    PXL_TRY(pxl_candidate_describe(device->backend, device->index, &wanted));
    void *devices[MOST_DEVICES];
    const int count = list_devices(devices);
    if (count == 0)
        return PXL_FAIL(PXL_ERROR_NO_DEVICE,
                        "EGL has no vendor library, or none that finds a device. For NVIDIA, %s. "
                        "For AMD, Intel or no GPU, %s",
                        FOR_NVIDIA, FOR_OTHERS);
    const bool is_nvidia =
        device->backend == &pxl_cuda_backend || pxl_name_contains(device->info.name, "NVIDIA");
    const char *fix = is_nvidia ? FOR_NVIDIA : FOR_OTHERS;
    pxl_kept_status first = {0};
    snprintf(detour, detour_size, "EGL has no device that is %s; %s", device->info.id, fix);
    for (kinship rank = THE_SAME; rank < KINSHIPS; rank++) {
        for (int i = 0; i < count; i++) {
            if (kinship_of(devices[i], &wanted) != rank)
                continue;
            const pxl_status status = open_on(devices[i], api, native, gl);
            if (status == PXL_OK && (rank == THE_SAME || wanted.info.type == PXL_DEVICE_CPU))
                *detour = '\0';
            if (status == PXL_OK)
                return PXL_OK;
            if (rank == THE_SAME)
                snprintf(detour, detour_size, "%s; %s", pxl_last_error(), fix);
            if (first.status == PXL_OK)
                pxl_keep_status(&first, status);
        }
    }
    return PXL_FAIL(PXL_ERROR_NO_DEVICE, "no EGL device gives a context: %s; %s", first.message,
                    fix);
}
