/* cmocka, and the checks and random numbers that the core's tests share. */
#ifndef PXL_TESTS_CHECK_H
#define PXL_TESTS_CHECK_H

#include <pixlane/pixlane.h>

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

/* cmocka's failures do not return, but analysers cannot tell. */
#define FAIL(...)              \
    do {                       \
        fail_msg(__VA_ARGS__); \
        abort();               \
    } while (0)

#define assert_ok(call)                              \
    do {                                             \
        if ((call) != PXL_OK)                        \
            FAIL("%s: %s", #call, pxl_last_error()); \
    } while (0)

#define assert_contains(text, part)                  \
    do {                                             \
        if (!strstr(text, part))                     \
            FAIL("\"%s\" lacks \"%s\"", text, part); \
    } while (0)

#define assert_fails(call, status, words)         \
    do {                                          \
        assert_int_equal(call, status);           \
        assert_contains(pxl_last_error(), words); \
    } while (0)

#define TEST(name) static void name(__attribute__((unused)) void **state)

static inline void *allocate_or_fail(size_t size)
{
    void *memory = malloc(size ? size : 1);
    if (!memory)
        FAIL("out of memory");
    return memory;
}

/* SplitMix64. */
static inline uint64_t random_next(uint64_t *seed)
{
    uint64_t value = *seed += 0x9e3779b97f4a7c15;
    value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9;
    value = (value ^ value >> 27) * 0x94d049bb133111eb;
    return value ^ value >> 31;
}

static inline uint32_t random_below(uint64_t *seed, uint32_t limit)
{
    return (uint32_t)((random_next(seed) >> 32) * limit >> 32);
}

#endif
