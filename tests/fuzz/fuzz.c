#include "fuzz.h"

#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define LARGEST_FRAME (1 << 18)

int LLVMFuzzerInitialize(int *count, char ***words);

static const char *corpus;

/* Seeds go into the folder that is the last argument, before libFuzzer reads it. */
int LLVMFuzzerInitialize(int *count, char ***words)
{
    corpus = (*words)[*count - 1];
    struct stat about;
    if (*count > 1 && stat(corpus, &about) == 0 && S_ISDIR(about.st_mode))
        make_seeds();
    return 0;
}

static const char *next_seed_path(void)
{
    static unsigned count;
    static char path[4096];
    snprintf(path, sizeof path, "%s/seed-%u", corpus, count++);
    return path;
}

void add_seed(pxl_bytes seed)
{
    FILE *file = fopen(next_seed_path(), "wb");
    CHECK(file);
    fwrite(seed.data, 1, seed.size, file);
    CHECK(fclose(file) == 0);
}

void add_written_seed(const char *prefix, pxl_format format)
{
    char name[4200];
    snprintf(name, sizeof name, "%s:%s", prefix, next_seed_path());
    const pxl_source_options options = {sizeof options, 9, 5, .format = format};
    pxl_device *cpu;
    pxl_source *source;
    pxl_sink *sink;
    pxl_frame *frame;
    CHECK(pxl_device_open("cpu", NULL, &cpu) == PXL_OK);
    CHECK(pxl_source_open("test:", &options, &source) == PXL_OK);
    CHECK(pxl_sink_open(name, &(pxl_sink_options){sizeof(pxl_sink_options), .device = cpu},
                        &sink) == PXL_OK);
    CHECK(pxl_source_read(source, &frame) == PXL_OK);
    CHECK(pxl_sink_write(sink, frame) == PXL_OK && pxl_sink_finish(sink) == PXL_OK);
    pxl_frame_release(&frame);
    pxl_sink_close(&sink);
    pxl_source_close(&source);
    pxl_device_close(&cpu);
}

const char *as_file(const uint8_t *data, size_t size)
{
    static int descriptor = -1;
    static char path[32];
    if (descriptor < 0) {
        descriptor = memfd_create("input", 0);
        snprintf(path, sizeof path, "/proc/self/fd/%d", descriptor);
    }
    CHECK(ftruncate(descriptor, 0) == 0 && pwrite(descriptor, data, size, 0) == (ssize_t)size);
    return path;
}

char *as_text(const uint8_t *data, size_t size)
{
    char *text = malloc(size + 1);
    CHECK(text);
    memcpy(text, data, size);
    text[size] = '\0';
    return text;
}

void read_as_input(const uint8_t *data, size_t size)
{
    static pxl_sink *sink;
    if (!sink)
        CHECK(pxl_sink_open("pnm:/dev/null", NULL, &sink) == PXL_OK);
    const char *path = as_file(data, size);
    const pxl_source_options options = {sizeof options, .every = 1 + size % 2,
                                        .max_frame_bytes = LARGEST_FRAME};
    pxl_source *source;
    pxl_status status = pxl_source_open(path, &options, &source);
    for (pxl_frame *frame; status == PXL_OK;) {
        status = pxl_source_read(source, &frame);
        CHECK(status != PXL_OK || pxl_sink_write(sink, frame) == PXL_OK);
        pxl_frame_release(&frame);
    }
    pxl_source_close(&source);
    /* The input is to blame for any failure, and the message names it. */
    CHECK(status == PXL_END || status == PXL_ERROR_DATA || status == PXL_ERROR_UNSUPPORTED);
    CHECK(status == PXL_END || strncmp(pxl_last_error(), path, strlen(path)) == 0);
    CHECK(pxl_sink_finish(sink) == PXL_OK);
}
