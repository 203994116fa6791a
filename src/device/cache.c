#include "device/cache.h"

#include "base/error.h"
#include "base/platform.h"
#include "base/text.h"

#include <pixlane/device.h>

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define FOLDER_SIZE 4000
#define PATH_SIZE 4096
#define LARGEST_ENTRY (256 << 20)

/* Drivers crash on a damaged binary, so none reaches them unchecked. */
typedef struct entry_header {
    uint64_t size;
    uint64_t checksum; /* of the key and the content */
} entry_header;

/* FNV-1a. */
uint64_t pxl_hash(uint64_t hash, const void *data, size_t size)
{
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ ((const uint8_t *)data)[i]) * 0x100000001b3;
    return hash;
}

pxl_status pxl_cache_folder(char *path, size_t capacity)
{
    PXL_REQUIRE(path);
    char usual[FOLDER_SIZE];
    const char *folder = getenv("PIXLANE_CACHE");
    if (!folder || !*folder) {
        if (!pxl_user_cache_folder(usual, sizeof usual - sizeof "/pixlane"))
            return PXL_FAIL(PXL_ERROR_IO, "there is no home folder; set PIXLANE_CACHE to a folder");
        pxl_append(usual, sizeof usual, "/pixlane");
        folder = usual;
    }
    if ((size_t)snprintf(path, capacity, "%s", folder) >= capacity)
        return PXL_FAIL(PXL_ERROR_BUFFER_TOO_SMALL, "the cache folder's name needs %zu bytes",
                        strlen(folder) + 1);
    return PXL_OK;
}

static bool path_of(uint64_t key, char path[PATH_SIZE])
{
    if (pxl_cache_folder(path, FOLDER_SIZE) != PXL_OK)
        return false;
    pxl_append(path, PATH_SIZE, "/%016" PRIx64 ".bin", key);
    return true;
}

uint8_t *pxl_cache_read(uint64_t key, size_t *size)
{
    char path[PATH_SIZE];
    FILE *file = path_of(key, path) ? fopen(path, "rb") : NULL;
    if (!file)
        return NULL;
    entry_header header = {0};
    uint8_t *content = NULL;
    if (fread(&header, sizeof header, 1, file) == 1 && header.size - 1 < LARGEST_ENTRY)
        content = malloc(header.size);
    if (content && (fread(content, header.size, 1, file) != 1 ||
                    pxl_hash(key, content, header.size) != header.checksum)) {
        free(content);
        content = NULL;
    }
    fclose(file);
    *size = header.size;
    return content;
}

static void make_folders_above(char *path)
{
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        pxl_make_private_folder(path);
        *slash = '/';
    }
}

bool pxl_cache_write(uint64_t key, pxl_bytes content)
{
    char path[PATH_SIZE];
    char draft[PATH_SIZE] = "";
    if (!path_of(key, path))
        return false;
    make_folders_above(path);
    /* The address on its stack tells this thread from the others. */
    pxl_append(draft, sizeof draft, "%s.%lu.%p", path, pxl_process_id(), (void *)draft);
    FILE *file = fopen(draft, "wb");
    if (!file)
        return false;
    const entry_header header = {content.size, pxl_hash(key, content.data, content.size)};
    const bool is_whole = fwrite(&header, sizeof header, 1, file) == 1 &&
                          fwrite(content.data, content.size, 1, file) == 1;
    if (fclose(file) == 0 && is_whole && pxl_replace_file(draft, path))
        return true;
    remove(draft);
    return false;
}
