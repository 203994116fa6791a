#include "cli/drivers.h"

#include <sys/stat.h>

/* An empty file hides the machine's own library of that name, and cannot be loaded. */
static void hide_library(const char *name)
{
    write_file(text_of("libraries/%s", name), bytes_of(""));
}

outcome on_machine(const char *cuda, const char *opencl, const char *line)
{
    mkdir("libraries", 0777);
    mkdir("vendors", 0777);
    if (strcmp(cuda, NO_LIBRARY) == 0)
        hide_library("libcuda.so.1");
    if (opencl && strcmp(opencl, NO_LIBRARY) == 0)
        hide_library("libOpenCL.so.1");
    else if (opencl)
        write_file("vendors/stand-in.icd", bytes_of("libstand-in-opencl.so\n"));
    return shell(text_of(
        "unset PIXLANE_DEVICE OCL_ICD_FILENAMES; drivers=$1/tests/drivers\n"
        "export LD_LIBRARY_PATH=\"$PWD/libraries:$drivers/cuda:$drivers/opencl:$LD_LIBRARY_PATH\"\n"
        "export OCL_ICD_VENDORS=\"$PWD/vendors/\" PIXLANE_CACHE=\"$PWD/cache\"\n"
        "export __EGL_VENDOR_LIBRARY_FILENAMES=\"$PWD/vendor.json\"\n"
        "export STAND_IN_CUDA='%s' STAND_IN_OPENCL='%s'\n%s",
        cuda, opencl ? opencl : "", line));
}
