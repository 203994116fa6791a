#include "gl/egl.h"

#include "base/checked.h"
#include "base/error.h"
#include "base/symbols.h"

#ifdef _WIN32
#define EGL_LIBRARY "libEGL.dll"
#else
#define EGL_LIBRARY "libEGL.so.1"
#endif

egl_library pxl_egl;

static pxl_kept_status loaded;

#define SYMBOL(result, name, ...) {"egl" #name, offsetof(egl_library, name)},
static const pxl_symbol symbols[] = {EGL_FUNCTIONS(SYMBOL)};
static const pxl_symbol extensions[] = {EGL_EXTENSION_FUNCTIONS(SYMBOL)};

static pxl_status open_egl(void)
{
    char why[512];
    void *library = pxl_library_open(EGL_LIBRARY, why, sizeof why);
    if (!library)
        return PXL_FAIL(PXL_ERROR_NO_DEVICE,
                        "there is no EGL loader; install libegl1 (Debian) or libglvnd-egl "
                        "(Fedora), in a container too, since --gpus does not bring it (%s)",
                        why);
    const char *missing = pxl_load_symbols(library, symbols, PXL_COUNT(symbols), &pxl_egl);
    if (missing)
        return PXL_FAIL(PXL_ERROR_DEVICE, EGL_LIBRARY " lacks %s; reinstall it", missing);
    for (size_t i = 0; i < PXL_COUNT(extensions); i++) {
        const pxl_gl_fn function = pxl_egl.GetProcAddress(extensions[i].name);
        memcpy((char *)&pxl_egl + extensions[i].offset, &function, sizeof function);
    }
    return PXL_OK;
}

static void load_egl(void)
{
    pxl_keep_status(&loaded, open_egl());
}

pxl_status pxl_egl_load(void)
{
    static pxl_once once = PXL_ONCE_INIT;
    pxl_run_once(&once, load_egl);
    return pxl_repeat_status(&loaded);
}

gl_native pxl_egl_native(void *display, void *context)
{
    return (gl_native){context, display, pxl_egl.GetCurrentContext, pxl_egl.GetProcAddress};
}

/* Its functions, and no context. */
static gl_native glx;

static void load_glx(void)
{
    static const pxl_symbol wanted[] = {
        {"glXGetCurrentContext", offsetof(gl_native, get_current)},
        {"glXGetProcAddressARB", offsetof(gl_native, look_up)},
    };
    char why[256];
    void *library = pxl_library_open("libGLX.so.0", why, sizeof why);
    if (library && pxl_load_symbols(library, wanted, PXL_COUNT(wanted), &glx))
        glx = (gl_native){0};
}

bool pxl_gl_find_current(gl_native *native)
{
    if (pxl_egl_load() == PXL_OK && pxl_egl.GetCurrentContext()) {
        *native = pxl_egl_native(pxl_egl.GetCurrentDisplay(), pxl_egl.GetCurrentContext());
        return true;
    }
    static pxl_once once = PXL_ONCE_INIT;
    pxl_run_once(&once, load_glx);
    *native = glx;
    native->context = glx.get_current ? glx.get_current() : NULL;
    return native->context != NULL;
}

egl_binding pxl_egl_binding(void)
{
    return (egl_binding){pxl_egl.QueryAPI(), pxl_egl.GetCurrentDisplay(),
                         pxl_egl.GetCurrentSurface(EGL_DRAW), pxl_egl.GetCurrentSurface(EGL_READ),
                         pxl_egl.GetCurrentContext()};
}

void pxl_egl_rebind(const egl_binding *binding)
{
    if (pxl_egl.GetCurrentContext() != binding->context)
        pxl_egl.MakeCurrent(binding->context ? binding->display : pxl_egl.GetCurrentDisplay(),
                            binding->draw, binding->read, binding->context);
    pxl_egl.BindAPI(binding->api);
}
