#include "claims.h"

#include "report.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define RECENT_NAMES 8000
#define CANONICAL_SIZE ((size_t)2 * PATH_MAX)

static bool is_free(const file_key *slot)
{
    return !slot->halves[0] && !slot->halves[1];
}

/* The slot that holds `key`, or the free one where it belongs. */
static file_key *find_slot(const key_set *set, file_key key)
{
    size_t index = (size_t)((key.halves[0] ^ key.halves[1]) * 0x9E3779B97F4A7C15U >> 24);
    for (;; index++) {
        file_key *slot = &set->slots[index % set->capacity];
        if (is_free(slot) || memcmp(slot, &key, sizeof key) == 0)
            return slot;
    }
}

static bool contains(const key_set *set, file_key key)
{
    return set->capacity > 0 && !is_free(find_slot(set, key));
}

static pxl_status insert(key_set *set, file_key key)
{
    if (2 * set->count >= set->capacity) {
        key_set grown = {.count = set->count, .capacity = 2 * set->capacity + 64};
        grown.slots = calloc(grown.capacity, sizeof key);
        if (!grown.slots)
            return NO_MEMORY();
        for (size_t i = 0; i < set->capacity; i++)
            if (!is_free(&set->slots[i]))
                *find_slot(&grown, set->slots[i]) = set->slots[i];
        free(set->slots);
        *set = grown;
    }
    file_key *slot = find_slot(set, key);
    set->count += is_free(slot);
    *slot = key;
    return PXL_OK;
}

static file_key key_of_inode(const struct stat *about)
{
    return (file_key){{~(uint64_t)about->st_dev, about->st_ino}};
}

/* Appends the parts of `rest` to an absolute path, resolving "." and "..". */
static void append_parts(char *path, size_t capacity, const char *rest)
{
    for (size_t length; *rest; rest += length + (rest[length] == '/')) {
        length = strcspn(rest, "/");
        const bool is_dots = length <= 2 && strspn(rest, ".") == length;
        char *last = strrchr(path, '/');
        if (is_dots && length == 2 && last)
            *last = '\0';
        const size_t used = strcmp(path, "/") == 0 ? 0 : strlen(path);
        if (!is_dots)
            snprintf(path + used, capacity - used, "/%.*s", (int)length, rest);
    }
}

/* The same for every spelling of a path, before and after its folders have been made. */
static void make_canonical(const char *path, char canonical[CANONICAL_SIZE])
{
    char existing[PATH_MAX];
    snprintf(existing, sizeof existing, "%s", path);
    size_t length = strlen(existing);
    while (!realpath(length ? existing : *path == '/' ? "/" : ".", canonical)) {
        *canonical = '\0';
        if (length == 0)
            break;
        const char *slash = strrchr(existing, '/');
        length = slash ? (size_t)(slash - existing) : 0;
        existing[length] = '\0';
    }
    append_parts(canonical, CANONICAL_SIZE, path + length);
}

static file_key key_of_path(const char *canonical)
{
    file_key key = {{0xCBF29CE484222325U, 1}};
    for (const unsigned char *byte = (const unsigned char *)canonical; *byte; byte++) {
        key.halves[0] = (key.halves[0] ^ *byte) * 0x100000001B3U;
        key.halves[1] = (key.halves[1] + *byte) * 0xBF58476D1CE4E5B9U;
        key.halves[1] ^= key.halves[1] >> 29;
    }
    key.halves[1] |= 1;
    return key;
}

pxl_status protect_input(void *user, const char *path)
{
    claims *self = user;
    struct stat about;
    const int found = strcmp(path, "-") == 0 ? fstat(STDIN_FILENO, &about) : stat(path, &about);
    if (found != 0 || !S_ISREG(about.st_mode))
        return PXL_OK;
    return insert(&self->inputs, key_of_inode(&about));
}

static bool is_of_this_run(const claims *self, const struct stat *file)
{
    const struct timespec *changed = &file->st_ctim;
    return S_ISREG(file->st_mode) &&
           (changed->tv_sec != self->began.tv_sec ? changed->tv_sec > self->began.tv_sec
                                                  : changed->tv_nsec >= self->began.tv_nsec);
}

static void retire_names(claims *self)
{
    /* A file server's clock may be ahead of ours, which would make older files look new. */
    struct stat first;
    if (self->older.count == 0 && self->first_path && stat(self->first_path, &first) == 0 &&
        is_of_this_run(self, &first))
        self->began = first.st_ctim;
    self->has_forgotten = self->older.count > 0;
    free(self->older.slots);
    self->older = self->outputs;
    self->outputs = (key_set){0};
}

/* `file` is null if there is none of that name yet. */
static pxl_status record_output(claims *self, const char *path, file_key key,
                                const struct stat *file)
{
    if (self->is_writing && !self->first_path)
        self->first_path = strdup(path);
    if (self->is_writing && self->outputs.count == RECENT_NAMES)
        retire_names(self);
    if (!contains(&self->outputs, key) && !contains(&self->older, key) &&
        !(self->has_forgotten && file && is_of_this_run(self, file)))
        return insert(&self->outputs, key);
    if (strcmp(path, "-") == 0)
        return WRONG_CALL("two results would be written to standard output, which can take one "
                          "input and one -o");
    return WRONG_CALL("two results would be written to %s; tell inputs apart with {name}, {dir} "
                      "or {stream} in the output's name, and frames with %%04d",
                      path);
}

pxl_status claim_output(void *user, const char *path)
{
    claims *self = user;
    const bool is_standard = strcmp(path, "-") == 0;
    char canonical[CANONICAL_SIZE] = "-";
    if (!is_standard)
        make_canonical(path, canonical);
    struct stat about;
    const bool exists = (is_standard ? fstat(STDOUT_FILENO, &about) : stat(canonical, &about)) == 0;
    if (exists && contains(&self->inputs, key_of_inode(&about)))
        return WRONG_CALL("%s is an input, and would be overwritten; choose another output",
                          is_standard ? "standard output" : path);
    /* A device such as /dev/null takes any number of results. */
    if (self->outputs_are_distinct || (exists && !is_standard && S_ISCHR(about.st_mode)))
        return PXL_OK;

    pthread_mutex_lock(&self->mutex);
    const pxl_status status =
        record_output(self, path, key_of_path(canonical), exists && !is_standard ? &about : NULL);
    pthread_mutex_unlock(&self->mutex);
    return status;
}

void forget_outputs(claims *self)
{
    free(self->outputs.slots);
    self->outputs = (key_set){0};
    self->is_writing = true;
    /* The clock that files are stamped by. */
    clock_gettime(CLOCK_REALTIME_COARSE, &self->began);
}

void clear_claims(claims *self)
{
    free(self->inputs.slots);
    free(self->outputs.slots);
    free(self->older.slots);
    free(self->first_path);
}
