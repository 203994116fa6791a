#include "io/path.h"

#include "base/checked.h"
#include "base/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

const char *pxl_path_base(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

const char *pxl_path_extension(const char *path)
{
    const char *dot = strrchr(pxl_path_base(path), '.');
    return dot ? dot + 1 : "";
}

void pxl_path_parent(const char *path, char parent[PXL_PATH_SIZE])
{
    size_t length = (size_t)(pxl_path_base(path) - path);
    while (length > 1 && path[length - 1] == '/')
        length--;
    snprintf(parent, PXL_PATH_SIZE, "%.*s", length ? (int)length : 1, length ? path : ".");
}

bool pxl_path_is_folder(const char *path)
{
    struct stat about;
    return stat(path, &about) == 0 && S_ISDIR(about.st_mode);
}

bool pxl_is_address(const char *name)
{
    static const char *const schemes[] = {"http://", "https://", "rtsp://", "rtsps://"};
    for (size_t i = 0; i < PXL_COUNT(schemes); i++)
        if (strncmp(name, schemes[i], strlen(schemes[i])) == 0)
            return true;
    return false;
}

bool pxl_word_in(const char *word, const char *words)
{
    while (*words) {
        const size_t length = strcspn(words, " ");
        char candidate[16];
        snprintf(candidate, sizeof candidate, "%.*s", (int)length, words);
        if (pxl_same_name(word, candidate))
            return true;
        words += length + (words[length] == ' ');
    }
    return false;
}

size_t pxl_counter_length(const char *text, unsigned *digits)
{
    if (*text != '%')
        return 0;
    const size_t width_length = strspn(text + 1, "0123456789");
    if (width_length > 3 || text[1 + width_length] != 'd')
        return 0;
    *digits = width_length ? (unsigned)strtoul(text + 1, NULL, 10) : 0;
    return width_length + 2;
}

/* Spells a folder's path so that its base is its name, which "." and "photos/" are not. */
static void name_folder(const char *path, char named[PXL_PATH_SIZE])
{
    size_t length = strlen(path);
    while (length > 1 && path[length - 1] == '/')
        length--;
    snprintf(named, PXL_PATH_SIZE, "%.*s", (int)length, path);
    if (!pxl_word_in(pxl_path_base(named), ". .."))
        return;
    char *resolved = realpath(path, NULL);
    if (resolved)
        snprintf(named, PXL_PATH_SIZE, "%s", resolved);
    free(resolved);
}

static void set_origin(const char *path, size_t name_length, pxl_origin *origin)
{
    char parent[PXL_PATH_SIZE];
    char named[PXL_PATH_SIZE];
    pxl_path_parent(path, parent);
    name_folder(parent, named);
    const char *folder = *pxl_path_base(named) ? pxl_path_base(named) : "root";
    snprintf(origin->folder, sizeof origin->folder, "%.*s", PXL_NAME_SIZE - 1, folder);
    origin->name[0] = '\0';
    pxl_append(origin->name, sizeof origin->name, "%.*s", (int)name_length, pxl_path_base(path));
}

void pxl_origin_of_file(const char *path, pxl_origin *origin)
{
    const char *base = pxl_path_base(path);
    const char *dot = strrchr(base + strspn(base, "."), '.');
    set_origin(path, dot ? (size_t)(dot - base) : strlen(base), origin);
}

void pxl_origin_of_folder(const char *path, pxl_origin *origin)
{
    char named[PXL_PATH_SIZE];
    name_folder(path, named);
    set_origin(named, strlen(pxl_path_base(named)), origin);
}

void pxl_origin_of_address(const char *address, pxl_origin *origin)
{
    const char *host = strstr(address, "://") + strlen("://");
    const char *path = host + strcspn(host, "/?#");
    for (const char *letter = host; letter < path; letter++)
        if (*letter == '@')
            host = letter + 1;
    int length = (int)(path - host) + (int)strcspn(path, "?#");
    while (length > 0 && host[length - 1] == '/')
        length--;
    char plain[PXL_PATH_SIZE];
    snprintf(plain, sizeof plain, "/%.*s", length, host);
    if (strchr(plain + 1, '/'))
        pxl_origin_of_file(plain, origin);
    else
        set_origin(plain, strcspn(plain + 1, ":"), origin);
}

const char *pxl_system_reason(int error)
{
    static _Thread_local char reason[128];
#if defined(__GLIBC__)
    return strerror_r(error, reason, sizeof reason);
#else
    return strerror_r(error, reason, sizeof reason) == 0 ? reason : "unknown error";
#endif
}
