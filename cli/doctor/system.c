/* Permissions: on the GPUs' device nodes, and on the cache. */
#include "doctor/checks.h"

#include <pixlane/device.h>

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <grp.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define NODES "device nodes"
#define PATH_SIZE 4096

static void report_closed_node(examination *self, const char *path)
{
    find(self, VERDICT_PROBLEM, NODES, "%s: %s", path, strerror(errno));
    struct stat about;
    const mode_t both = S_IRGRP | S_IWGRP;
    const bool is_for_group =
        stat(path, &about) == 0 && (about.st_mode & both) == both && about.st_gid != 0;
    const struct group *group = is_for_group ? getgrgid(about.st_gid) : NULL;
    if (group)
        prescribe(self, "run 'sudo usermod -aG %s $USER' and log in again", group->gr_name);
    else if (is_for_group)
        prescribe(self, "join group %u, as with a container's --group-add", (unsigned)about.st_gid);
    else
        prescribe(self, "give it to the group render or video, with mode 660, in a udev rule");
}

void check_device_nodes(examination *self, const char *folder)
{
    static const char *const patterns[] = {"nvidiactl", "nvidia[0-9]*", "nvidia-uvm", "kfd",
                                           "dri/renderD*"};
    glob_t nodes = {0};
    for (size_t i = 0; i < sizeof patterns / sizeof *patterns; i++) {
        char pattern[PATH_SIZE];
        snprintf(pattern, sizeof pattern, "%s/%s", folder, patterns[i]);
        glob(pattern, i ? GLOB_APPEND : 0, NULL, &nodes);
    }
    const size_t findings_before = self->count;
    for (size_t i = 0; i < nodes.gl_pathc; i++)
        if (access(nodes.gl_pathv[i], R_OK | W_OK) != 0)
            report_closed_node(self, nodes.gl_pathv[i]);
    if (nodes.gl_pathc == 0) {
        find(self, VERDICT_ABSENT, NODES, "there is no GPU in %s", folder);
        prescribe(self,
                  "if the machine has one, load its kernel module; give a container --gpus all "
                  "(NVIDIA) or --device /dev/dri (and /dev/kfd for AMD)");
    } else if (self->count == findings_before) {
        find(self, VERDICT_OK, NODES, "all %zu can be read and written", nodes.gl_pathc);
    }
    globfree(&nodes);
}

/* Null if files can be made in `folder`, or in the folder above it from which it would be made. */
static const char *obstacle_to_writing(const char *folder)
{
    char path[PATH_SIZE];
    char trial[PATH_SIZE + 32];
    snprintf(path, sizeof path, "%s", folder);
    const char *existing = path;
    while (access(existing, F_OK) != 0 && errno == ENOENT && existing == path)
        existing = dirname(path);
    snprintf(trial, sizeof trial, "%s/.pixlane-XXXXXX", existing);
    const int file = mkstemp(trial);
    if (file < 0)
        return strerror(errno);
    const char *obstacle = write(file, "?", 1) == 1 ? NULL : strerror(errno);
    close(file);
    unlink(trial);
    return obstacle;
}

/* A cache that cannot be written costs time and nothing else, so it is no problem. */
void check_cache(examination *self)
{
    char folder[PATH_SIZE];
    const char *obstacle = NULL;
    if (pxl_cache_folder(folder, sizeof folder) != PXL_OK) {
        find(self, VERDICT_ABSENT, "cache", "%s", pxl_last_error());
    } else if ((obstacle = obstacle_to_writing(folder))) {
        find(self, VERDICT_ABSENT, "cache",
             "%s cannot be written (%s), so OpenCL compiles its kernels on every run", folder,
             obstacle);
    } else {
        find(self, VERDICT_OK, "cache", "%s can be written", folder);
        return;
    }
    prescribe(self, "set PIXLANE_CACHE to a folder that you can write");
}
