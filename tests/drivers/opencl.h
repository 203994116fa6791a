/* A stand-in OpenCL driver, for the system's real loader. It is written against the Khronos
 * headers, so it also checks the constants and signatures that the library declares for itself. */
#ifndef TESTS_DRIVERS_OPENCL_H
#define TESTS_DRIVERS_OPENCL_H

#define CL_TARGET_OPENCL_VERSION 120
#include "drivers/stand_in.h"

#include <CL/cl_icd.h>

/* The loader finds the driver through the first field of every handle. */
typedef struct object {
    const cl_icd_dispatch *dispatch;
    const card *card;
    atomic_int references;
    size_t size;    /* of a buffer */
    uint8_t *bytes; /* a buffer's */
    bool owns_bytes;
    kernel_call call; /* a kernel's */
    _Alignas(16) uint8_t params[4096];
    kernel_places places;
    const struct object *buffers[KERNEL_MAX_BUFFERS];
} object;

extern cl_icd_dispatch dispatch;

/* Null if the calling function is to fail. */
void *new_handle(const char *function, const void *parent, cl_int *result);
cl_int release_handle(void *handle);

/* Fills in the functions that queue work. */
void add_queue_functions(void);

cl_int answer(const void *value, size_t size, size_t capacity, void *place, size_t *size_needed);

#define ANSWER_PARAMETERS size_t capacity, void *place, size_t *size_needed
#define ANSWER(type, ...) \
    answer((type[]){__VA_ARGS__}, sizeof((type[]){__VA_ARGS__}), capacity, place, size_needed)
#define ANSWER_TEXT(text) answer(text, strlen(text) + 1, capacity, place, size_needed)

#endif
