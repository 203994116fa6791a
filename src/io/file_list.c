#include "io/file_list.h"

#include "base/error.h"
#include "io/recognize.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define DIGITS "0123456789"

typedef struct pattern {
    char before[PXL_NAME_SIZE];
    char after[PXL_NAME_SIZE];
    unsigned digits;
} pattern;

/* False unless the path's base has exactly one counter. */
static bool parse_pattern(const char *path, pattern *parsed)
{
    const char *text = pxl_path_base(path);
    if (strlen(text) >= PXL_NAME_SIZE)
        return false;
    *parsed = (pattern){0};
    char *next = parsed->before;
    unsigned counters = 0;
    while (*text) {
        const size_t length = pxl_counter_length(text, &parsed->digits);
        if (length > 0) {
            counters++;
            next = parsed->after;
            text += length;
        } else {
            *next++ = *text;
            text += strncmp(text, "%%", 2) == 0 ? 2 : 1;
        }
    }
    return counters == 1;
}

static bool matches(const pattern *wanted, const char *name)
{
    const size_t before = strlen(wanted->before);
    const size_t fixed = before + strlen(wanted->after);
    if (strlen(name) <= fixed || strncmp(name, wanted->before, before) != 0)
        return false;
    const char *number = name + before;
    const size_t digits = strlen(name) - fixed;
    if (strspn(number, DIGITS) < digits || strcmp(number + digits, wanted->after) != 0)
        return false;
    return digits == wanted->digits ||
           (digits > wanted->digits && (number[0] != '0' || digits == 1));
}

bool pxl_is_sequence(const char *name)
{
    struct stat about;
    pattern parsed;
    if (strcmp(name, "-") == 0 || pxl_is_address(name))
        return false;
    return stat(name, &about) == 0 ? S_ISDIR(about.st_mode) : parse_pattern(name, &parsed);
}

static int fold_case(char letter)
{
    return letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : (unsigned char)letter;
}

/* Compares the numbers that both texts begin with, and steps past them. */
static int compare_numbers(const char **a, const char **b)
{
    *a += strspn(*a, "0");
    *b += strspn(*b, "0");
    const size_t a_length = strspn(*a, DIGITS);
    const size_t b_length = strspn(*b, DIGITS);
    const int order = a_length == b_length  ? memcmp(*a, *b, a_length)
                      : a_length < b_length ? -1
                                            : 1;
    *a += a_length;
    *b += b_length;
    return order;
}

static int compare_naturally(const void *first, const void *second)
{
    const char *const a_name = pxl_path_base(*(char *const *)first);
    const char *const b_name = pxl_path_base(*(char *const *)second);
    int order = 0;
    for (const char *a = a_name, *b = b_name; order == 0 && (*a || *b);) {
        if (strspn(a, DIGITS) > 0 && strspn(b, DIGITS) > 0)
            order = compare_numbers(&a, &b);
        else
            order = fold_case(*a++) - fold_case(*b++);
    }
    return order != 0 ? order : strcmp(a_name, b_name);
}

static pxl_status add(pxl_file_list *list, const char *folder, const char *name)
{
    if (list->count == list->capacity) {
        const size_t capacity = 2 * list->capacity + 64;
        char **paths = realloc(list->paths, capacity * sizeof *paths);
        if (!paths)
            return PXL_OUT_OF_MEMORY("a list of files");
        list->paths = paths;
        list->capacity = capacity;
    }
    char *path;
    if (asprintf(&path, "%s%s%s", folder, *pxl_path_base(folder) ? "/" : "", name) < 0)
        return PXL_OUT_OF_MEMORY("a list of files");
    if (pxl_path_is_folder(path))
        free(path);
    else
        list->paths[list->count++] = path;
    return PXL_OK;
}

/* A null pattern takes every image. */
static pxl_status add_entries(pxl_file_list *list, const char *folder, const pattern *wanted,
                              const pxl_source_options *options)
{
    DIR *entries = opendir(folder);
    if (!entries)
        return PXL_FAIL(PXL_ERROR_IO, "cannot open the folder: %s", pxl_system_reason(errno));
    pxl_status status = PXL_OK;
    while (status == PXL_OK) {
        errno = 0;
        const struct dirent *entry = readdir(entries);
        if (!entry && errno != 0)
            status = PXL_FAIL(PXL_ERROR_IO, "cannot list the folder: %s", pxl_system_reason(errno));
        if (!entry)
            break;
        const char *name = entry->d_name;
        if (wanted ? matches(wanted, name) : name[0] != '.' && pxl_is_image_name(name, options))
            status = add(list, folder, name);
    }
    closedir(entries);
    return status;
}

pxl_status pxl_file_list_make(pxl_file_list *list, const char *name,
                              const pxl_source_options *options)
{
    *list = (pxl_file_list){0};
    pattern wanted;
    char parent[PXL_PATH_SIZE];
    pxl_path_parent(name, parent);
    const bool is_pattern = !pxl_path_is_folder(name) && parse_pattern(name, &wanted);
    PXL_TRY(add_entries(list, is_pattern ? parent : name, is_pattern ? &wanted : NULL, options));
    if (list->count == 0)
        return PXL_FAIL(PXL_ERROR_IO, "%s",
                        is_pattern
                            ? "no file has this name or matches it as a pattern"
                            : "the folder holds no JPEG, PNG, TIFF, PNM or Y4M files (raw files "
                              "count only with --size)");
    qsort(list->paths, list->count, sizeof *list->paths, compare_naturally);
    return PXL_OK;
}

void pxl_file_list_clear(pxl_file_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        free(list->paths[i]);
    free(list->paths);
    *list = (pxl_file_list){0};
}

void pxl_origin_of_sequence(const char *name, pxl_origin *origin)
{
    pattern parsed;
    if (pxl_path_is_folder(name) || !parse_pattern(name, &parsed)) {
        pxl_origin_of_folder(name, origin);
        return;
    }
    pxl_origin_of_file(name, origin);
    size_t length = strlen(parsed.before);
    while (length > 0 && strchr("_-. ", parsed.before[length - 1]))
        length--;
    parsed.before[length] = '\0';
    memcpy(origin->name, length > 0 ? parsed.before : origin->folder, sizeof origin->name);
}
