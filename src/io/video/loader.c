#include "io/video/loader.h"

#include "base/checked.h"
#include "base/error.h"
#include "base/platform.h"
#include "base/text.h"
#include "io/path.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <unistd.h>

#define PACKAGES "libavformat-dev, libavcodec-dev and libswscale-dev"

static const pxl_video_module *loaded;
static pxl_kept_status outcome;

#ifdef PXL_VIDEO_FOLDER

/* Each major release of FFmpeg has a binary interface of its own, and so needs its own module.
 * The first is the one that the build found; a wheel has others beside it. */
static const int releases[] = {PXL_FFMPEG_RELEASES};

/* Since FFmpeg 4, its libraries' numbers have kept this far ahead of the release's. */
#define AVFORMAT_LEAD 54
#define AVUTIL_LEAD 52
#define OLDEST_NAMED 4
#define NEWEST_NAMED 20
#define OLDEST_SUPPORTED 5
#define MODULE_PATH_SIZE (PXL_PATH_SIZE + sizeof PXL_VIDEO_FOLDER + 32)

static bool has_library(const char *stem, int number, int flags)
{
    char name[32];
    snprintf(name, sizeof name, "%s.so.%d", stem, number);
    void *library = dlopen(name, RTLD_LAZY | flags);
    if (library)
        dlclose(library);
    return library != NULL;
}

/* Modules lie in a folder beside this library, wherever that has been put. */
static void locate(size_t module, char *path, size_t size)
{
    Dl_info own = {0};
    char *resolved = dladdr(&loaded, &own) ? realpath(own.dli_fname, NULL) : NULL;
    char folder[PXL_PATH_SIZE];
    pxl_path_parent(resolved ? resolved : "/", folder);
    free(resolved);
    snprintf(path, size, "%s/" PXL_VIDEO_FOLDER "/video", folder);
    if (module > 0)
        pxl_append(path, size, "-ffmpeg%d", releases[module]);
    pxl_append(path, size, ".so");
}

static bool has_module(size_t module)
{
    char path[MODULE_PATH_SIZE];
    locate(module, path, sizeof path);
    return access(path, F_OK) == 0;
}

static bool try_module(size_t module, char *why, size_t why_size)
{
    char path[MODULE_PATH_SIZE];
    locate(module, path, sizeof path);
    /* FFmpeg has one log for the process, and no way to ask who holds it. A program that has
     * loaded FFmpeg itself keeps it. */
    const bool is_theirs = has_library("libavutil", releases[module] + AVUTIL_LEAD, RTLD_NOLOAD);
    snprintf(why, why_size, "it is not pixlane's module");
    void *library = pxl_library_open(path, why, why_size);
    loaded = library ? pxl_library_symbol(library, "pxl_ffmpeg_module") : NULL;
    if (loaded && !is_theirs)
        loaded->take_log();
    return loaded != NULL;
}

/* The newest release that the system has, or 0. */
static int installed_release(void)
{
    for (int release = NEWEST_NAMED; release >= OLDEST_NAMED; release--)
        if (has_library("libavformat", release + AVFORMAT_LEAD, 0))
            return release;
    return 0;
}

static pxl_status open_module(void)
{
    char why[PXL_COUNT(releases)][512];
    for (size_t i = 0; i < PXL_COUNT(releases); i++)
        if (try_module(i, why[i], sizeof why[i]))
            return PXL_OK;

    char known[64] = "";
    for (size_t i = 0; i < PXL_COUNT(releases); i++) {
        if (!has_module(i) || has_library("libavformat", releases[i] + AVFORMAT_LEAD, 0))
            return PXL_FAIL(PXL_ERROR_UNSUPPORTED,
                            "pixlane's video module cannot be loaded (%s); install pixlane whole, "
                            "and the libraries of FFmpeg %d (" PACKAGES ")",
                            why[i], releases[i]);
        const char *separator = i + 1 < PXL_COUNT(releases) ? ", " : " or ";
        pxl_append(known, sizeof known, "%s%d", i > 0 ? separator : "", releases[i]);
    }
    const int installed = installed_release();
    if (!installed)
        return PXL_FAIL(PXL_ERROR_UNSUPPORTED,
                        "video needs the shared libraries of FFmpeg %s (%s); install the package "
                        "ffmpeg, or put their folder in LD_LIBRARY_PATH",
                        known, why[0]);
    return PXL_FAIL(PXL_ERROR_UNSUPPORTED,
                    "this pixlane reads video through FFmpeg %s, and the system has FFmpeg %d; "
                    "put such an FFmpeg's libraries in LD_LIBRARY_PATH%s",
                    known, installed,
                    installed < OLDEST_SUPPORTED ? ""
                                                 : ", or install pkg-config, " PACKAGES
                                                   " and build pixlane from source");
}

#else

static pxl_status open_module(void)
{
    return PXL_FAIL(PXL_ERROR_UNSUPPORTED,
                    "this build has no video support; install pkg-config, " PACKAGES
                    " and build again");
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
