/* Files for tests. Each test runs in an empty folder of its own. */
#ifndef TESTS_IO_SCRATCH_H
#define TESTS_IO_SCRATCH_H

#include <pixlane/io.h>

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#define SCRATCH_TEST(test) cmocka_unit_test_setup_teardown(test, enter_scratch, leave_scratch)
#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

/* A string literal as bytes, zeros and all. */
#define LITERAL(text) ((pxl_bytes){(const uint8_t *)(text), sizeof(text) - 1})

#define assert_ok(call) check_status(call, PXL_OK, "", __FILE__, __LINE__)
#define assert_fails(call, status, words) check_status(call, status, words, __FILE__, __LINE__)

void check_status(pxl_status got, pxl_status expected, const char *words, const char *file,
                  int line);
void assert_contains(const char *text, const char *part);
void assert_same_bytes(pxl_bytes got, pxl_bytes expected);

int enter_scratch(void **state);
int leave_scratch(void **state);

/* Zeroed memory that lasts until the test ends, as do all bytes and texts returned below. */
void *scratch_memory(size_t size);
char *text_of(const char *format, ...) PXL_PRINTF(1, 2);
pxl_bytes joined(pxl_bytes first, pxl_bytes second);
pxl_bytes bytes_of(const char *text);

/* The same bytes for the same seed. */
pxl_bytes noise(size_t size, uint32_t seed);

void write_file(const char *path, pxl_bytes content);
/* A zero follows the content, so that it can be used as text. */
pxl_bytes read_file(const char *path);

/* Every name in a folder, hidden ones too, sorted and separated by spaces. */
const char *listing(const char *folder);

/* The absolute path of a file under $PIXLANE_DATA. Skips the test if it is absent. */
const char *data_file(const char *name);

#endif
