/* The OpenCL loader, and the vendor files that register drivers with it. The loader passes over a
 * bad one in silence, so each is tried here by itself. */
#include "doctor/checks.h"

#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define CHECK "opencl vendors"
#define LOADER "libOpenCL.so.1"
#define NVIDIA_LIBRARY "libnvidia-opencl.so.1"
#define PATH_SIZE 4096

typedef struct registry {
    const char *folder;
    size_t drivers;
    bool has_nvidia;
} registry;

static void open_loader(examination *self, const char *name)
{
    if (dlopen(name, RTLD_NOW)) {
        find(self, VERDICT_OK, "opencl loader", "%s loads", name);
        return;
    }
    find(self, VERDICT_ABSENT, "opencl loader", "%s", dlerror());
    prescribe(self,
              "for AMD and Intel GPUs, install ocl-icd-libopencl1 (Debian) or ocl-icd (Fedora)");
}

/* Asks the driver for its platforms, as the loader does, since that is where it starts up. */
static void start_vendor(examination *self, const char *name)
{
    void *library = dlopen(name, RTLD_NOW);
    if (!library) {
        find(self, VERDICT_PROBLEM, CHECK, "a registered driver cannot be loaded: %s", dlerror());
        return;
    }
    void *(*look_up)(const char *name) = NULL;
    int (*get_platforms)(uint32_t capacity, void **platforms, uint32_t *count) = NULL;
    void *symbol = dlsym(library, "clGetExtensionFunctionAddress");
    memcpy(&look_up, &symbol, sizeof symbol);
    symbol = look_up ? look_up("clIcdGetPlatformIDsKHR") : NULL;
    memcpy(&get_platforms, &symbol, sizeof symbol);
    if (!get_platforms) {
        find(self, VERDICT_PROBLEM, CHECK, "%s is registered, but is no OpenCL driver", name);
        return;
    }
    uint32_t count = 0;
    get_platforms(0, NULL, &count);
    self->answer = 1;
}

/* `origin` is the file or the variable that names the library. */
static void check_library(examination *self, registry *found, const char *origin, const char *name)
{
    found->drivers++;
    found->has_nvidia |= strstr(name, "nvidia-opencl") != NULL;
    if (examine_apart(self, start_vendor, CHECK, name, self->patience) && self->answer)
        find(self, VERDICT_OK, CHECK, "%s names %s, which starts", origin, name);
    else
        prescribe(self, "correct or remove %s, or reinstall its driver: " OPENCL_PACKAGES, origin);
}

static void check_file(examination *self, registry *found, const char *path)
{
    char name[PATH_SIZE] = "";
    FILE *file = fopen(path, "r");
    const char *trouble = file ? "names no library" : strerror(errno);
    if (file && !fgets(name, sizeof name, file))
        name[0] = '\0';
    if (file)
        fclose(file);
    name[strcspn(name, "\n")] = '\0';
    const size_t length = strlen(name);
    if (length > 0 && (strchr(" \t\r", name[length - 1]) || strncmp(name, "\xEF\xBB\xBF", 3) == 0))
        trouble =
            "has a space, a Windows line end or a byte-order mark, which the loader takes for "
            "part of the library's name";
    else if (length > 0)
        trouble = NULL;
    if (!trouble) {
        check_library(self, found, path, name);
        return;
    }
    found->drivers++;
    find(self, VERDICT_PROBLEM, CHECK, "%s: %s", path, trouble);
    prescribe(self, "make it a readable file with the driver's library on one line, or remove it");
}

static bool is_vendor_file(const char *name)
{
    const size_t length = strlen(name);
    return length > 4 && strcmp(name + length - 4, ".icd") == 0;
}

static void check_folder(examination *self, registry *found)
{
    struct dirent **entries = NULL;
    const int count = scandir(found->folder, &entries, NULL, alphasort);
    for (int i = 0; i < count; i++) {
        char path[PATH_SIZE];
        snprintf(path, sizeof path, "%s%s%s", found->folder,
                 found->folder[strlen(found->folder) - 1] == '/' ? "" : "/", entries[i]->d_name);
        if (is_vendor_file(path))
            check_file(self, found, path);
        free(entries[i]);
    }
    free(entries);
}

static const char *setting(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

/* By the rules of ocl-icd, and with the list that only the Khronos loader reads. */
static void check_registered(examination *self, registry *found)
{
    char path[PATH_SIZE];
    const char *list = setting("OCL_ICD_FILENAMES");
    snprintf(path, sizeof path, "%s", list ? list : "");
    for (char *rest = path, *name; (name = strtok_r(rest, ":", &rest));)
        check_library(self, found, "OCL_ICD_FILENAMES", name);

    const char *chosen = setting("OCL_ICD_VENDORS");
    struct stat about;
    if (!chosen || (stat(chosen, &about) == 0 && S_ISDIR(about.st_mode))) {
        found->folder = chosen ? chosen : found->folder;
        check_folder(self, found);
    } else if (is_vendor_file(chosen)) {
        snprintf(path, sizeof path, "%s/%s", found->folder, chosen);
        check_file(self, found, !strchr(chosen, '/') && access(path, F_OK) == 0 ? path : chosen);
    } else {
        check_library(self, found, "OCL_ICD_VENDORS", chosen);
    }
}

static void look_for_library(examination *self, const char *name)
{
    self->answer = dlopen(name, RTLD_LAZY) != NULL;
}

void check_vendor_files(examination *self)
{
    if (!examine_apart(self, open_loader, "opencl loader", LOADER, self->patience))
        prescribe(self, "reinstall ocl-icd-libopencl1 (Debian) or ocl-icd (Fedora)");
    registry found = {.folder = setting("OPENCL_VENDOR_PATH")};
    found.folder = found.folder ? found.folder : "/etc/OpenCL/vendors";
    check_registered(self, &found);
    if (found.drivers == 0) {
        find(self, VERDICT_ABSENT, CHECK, "there is no vendor file (*.icd) in %s", found.folder);
        prescribe(self, "install your GPU's OpenCL driver: " OPENCL_PACKAGES);
    }
    if (found.has_nvidia)
        return;
    if (!examine_apart(self, look_for_library, CHECK, NVIDIA_LIBRARY, self->patience)) {
        prescribe(self, "reinstall the driver: " OPENCL_PACKAGES);
    } else if (self->answer) {
        find(self, VERDICT_ABSENT, CHECK, "NVIDIA's OpenCL driver is installed but not registered");
        prescribe(self,
                  "write the line " NVIDIA_LIBRARY " into %s/nvidia.icd, as nvidia-opencl-icd "
                  "(Debian) and xorg-x11-drv-nvidia-cuda (Fedora) do",
                  found.folder);
    }
}
