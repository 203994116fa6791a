#include "io/scratch.h"

#include <dirent.h>
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct block {
    struct block *next;
    max_align_t content[];
} block;

static block *blocks;
static char project_root[PATH_MAX];
static char scratch_root[PATH_MAX];

void check_status(pxl_status got, pxl_status expected, const char *words, const char *file,
                  int line)
{
    if (got != expected || !strstr(pxl_last_error(), words))
        fail_msg("%s:%d: expected status %d and '%s', but got %d and '%s'", file, line, expected,
                 words, got, pxl_last_error());
}

void assert_contains(const char *text, const char *part)
{
    if (!strstr(text, part))
        fail_msg("expected '%s' in '%s'", part, text);
}

void assert_same_bytes(pxl_bytes got, pxl_bytes expected)
{
    assert_int_equal(got.size, expected.size);
    for (size_t i = 0; i < got.size && i < expected.size; i++)
        if (got.data[i] != expected.data[i])
            fail_msg("byte %zu is %d, not %d", i, got.data[i], expected.data[i]);
}

/* Tests work one level down, which leaves the level above for their harness. */
int enter_scratch(void **state)
{
    (void)state;
    const char *temporary = getenv("TMPDIR");
    snprintf(scratch_root, sizeof scratch_root, "%s/pixlane-test-XXXXXX",
             temporary ? temporary : "/tmp");
    return !getcwd(project_root, sizeof project_root) || !mkdtemp(scratch_root) ||
           chdir(scratch_root) != 0 || mkdir("work", 0777) != 0 || chdir("work") != 0;
}

static int remove_entry(const char *path, const struct stat *about, int kind, struct FTW *where)
{
    (void)about;
    (void)kind;
    (void)where;
    return remove(path);
}

int leave_scratch(void **state)
{
    (void)state;
    while (blocks) {
        block *next = blocks->next;
        free(blocks);
        blocks = next;
    }
    return chdir(project_root) != 0 || nftw(scratch_root, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

void *scratch_memory(size_t size)
{
    block *fresh = calloc(1, sizeof *fresh + size);
    if (!fresh)
        abort();
    fresh->next = blocks;
    blocks = fresh;
    return fresh->content;
}

char *text_of(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);
    char *text = scratch_memory(size);
    va_start(arguments, format);
    vsnprintf(text, size, format, arguments);
    va_end(arguments);
    return text;
}

pxl_bytes joined(pxl_bytes first, pxl_bytes second)
{
    uint8_t *data = scratch_memory(first.size + second.size);
    if (first.size > 0)
        memcpy(data, first.data, first.size);
    if (second.size > 0)
        memcpy(data + first.size, second.data, second.size);
    return (pxl_bytes){data, first.size + second.size};
}

pxl_bytes bytes_of(const char *text)
{
    return (pxl_bytes){(const uint8_t *)text, strlen(text)};
}

pxl_bytes noise(size_t size, uint32_t seed)
{
    uint8_t *data = scratch_memory(size);
    uint64_t state = seed;
    for (size_t i = 0; i < size; i++) {
        state = state * 6364136223846793005U + 1442695040888963407U;
        data[i] = (uint8_t)(state >> 56);
    }
    return (pxl_bytes){data, size};
}

static FILE *open_file(const char *path, const char *mode)
{
    FILE *file = fopen(path, mode);
    if (!file) {
        fail_msg("cannot open %s", path);
        abort();
    }
    return file;
}

void write_file(const char *path, pxl_bytes content)
{
    FILE *file = open_file(path, "wb");
    assert_int_equal(content.size ? fwrite(content.data, 1, content.size, file) : 0, content.size);
    assert_int_equal(fclose(file), 0);
}

pxl_bytes read_file(const char *path)
{
    FILE *file = open_file(path, "rb");
    struct stat about;
    assert_int_equal(fstat(fileno(file), &about), 0);
    uint8_t *data = scratch_memory((size_t)about.st_size + 1);
    const size_t size = fread(data, 1, (size_t)about.st_size, file);
    fclose(file);
    return (pxl_bytes){data, size};
}

const char *listing(const char *folder)
{
    struct dirent **entries;
    const int count = scandir(folder, &entries, NULL, alphasort);
    if (count < 0)
        return "";
    char *names = scratch_memory((size_t)count * (NAME_MAX + 1) + 1);
    char *end = names;
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        if (strcmp(name, ".") != 0 && strcmp(name, "..") != 0)
            end += sprintf(end, "%s%s", end > names ? " " : "", name);
        free(entries[i]);
    }
    free(entries);
    return names;
}

const char *data_file(const char *name)
{
    const char *folder = getenv("PIXLANE_DATA");
    if (!folder)
        folder = "../shared/data";
    const char *path = text_of("%s/%s/%s", *folder == '/' ? "" : project_root, folder, name);
    if (access(path, R_OK) != 0)
        skip();
    return path;
}
