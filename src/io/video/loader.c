#include "io/video/loader.h"

#include "base/error.h"
#include "base/platform.h"
#include "io/path.h"

#include <dlfcn.h>
#include <stdlib.h>

#define PACKAGES "libavformat-dev, libavcodec-dev and libswscale-dev"

static const pxl_video_module *loaded;
static pxl_kept_status outcome;

#ifdef PXL_VIDEO_MODULE

/* The module lies in a folder beside this library, wherever that has been put. */
static void locate(char *path, size_t size)
{
    Dl_info own = {0};
    char *resolved = dladdr(&loaded, &own) ? realpath(own.dli_fname, NULL) : NULL;
    char folder[PXL_PATH_SIZE];
    pxl_path_parent(resolved ? resolved : "/", folder);
    free(resolved);
    snprintf(path, size, "%s/%s", folder, PXL_VIDEO_MODULE);
}

static pxl_status open_module(void)
{
    char path[PXL_PATH_SIZE + sizeof PXL_VIDEO_MODULE];
    char why[512] = "it is not pixlane's module";
    locate(path, sizeof path);
    /* FFmpeg has one log for the process, and no way to ask who holds it. A program that has
     * loaded FFmpeg itself keeps it. */
    void *theirs = dlopen(PXL_AVUTIL_LIBRARY, RTLD_LAZY | RTLD_NOLOAD);
    if (theirs)
        dlclose(theirs);
    void *library = pxl_library_open(path, why, sizeof why);
    loaded = library ? pxl_library_symbol(library, "pxl_ffmpeg_module") : NULL;
    if (!loaded)
        return PXL_FAIL(PXL_ERROR_UNSUPPORTED,
                        "pixlane's video module cannot be loaded (%s); install pixlane whole, and "
                        "the FFmpeg libraries that it was built with (" PACKAGES ")",
                        why);
    if (!theirs)
        loaded->take_log();
    return PXL_OK;
}

#else

static pxl_status open_module(void)
{
    return PXL_FAIL(PXL_ERROR_UNSUPPORTED,
                    "this build has no video support; install " PACKAGES " and build again");
}

#endif

static void load(void)
{
    pxl_keep_status(&outcome, open_module());
}

pxl_status pxl_video_load(const pxl_video_module **module)
{
    static pxl_once once = PXL_ONCE_INIT;
    pxl_run_once(&once, load);
    *module = loaded;
    return pxl_repeat_status(&outcome);
}
