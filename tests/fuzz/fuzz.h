/* What the harnesses share. Each supplies seeds of its own making, so no corpus is stored. */
#ifndef TESTS_FUZZ_FUZZ_H
#define TESTS_FUZZ_FUZZ_H

#include <pixlane/io.h>

#include <stdlib.h>

#define LITERAL(text) ((pxl_bytes){(const uint8_t *)(text), sizeof(text) - 1})

#define CHECK(condition)  \
    do {                  \
        if (!(condition)) \
            abort();      \
    } while (0)

/* Each harness defines these two. */
void make_seeds(void);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* For make_seeds(): bytes, or what a sink writes for a small frame of the test picture. */
void add_seed(pxl_bytes seed);
void add_written_seed(const char *prefix, pxl_format format);

/* The path of a file in memory that holds these bytes until the next call. */
const char *as_file(const uint8_t *data, size_t size);

/* The bytes with a zero after them, for the caller to free. */
char *as_text(const uint8_t *data, size_t size);

/* Reads all frames in the bytes, and converts each as a sink does. */
void read_as_input(const uint8_t *data, size_t size);

#endif
