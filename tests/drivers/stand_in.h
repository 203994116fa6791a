/* What the stand-in drivers share. Each is a library that is loaded as a real driver is, runs our
 * kernels on the calling thread, holds them to its cards' limits, and fails when it is told to.
 *
 * STAND_IN_CUDA and STAND_IN_OPENCL list the cards, as in "name=A,gb=11;name=B,integrated=1"; the
 * keys are the fields of `card`. STAND_IN_FAULT makes every call of a function go wrong, as in
 * "cuInit=999", "clBuildProgram=crash" or "cuInit=hang". With STAND_IN_COUNTS, OpenCL's prints
 * how many bytes were uploaded as the process ends. */
#ifndef TESTS_DRIVERS_STAND_IN_H
#define TESTS_DRIVERS_STAND_IN_H

#include "device/module.h"

#include <stdatomic.h>

#define EXPORTED __attribute__((visibility("default")))
#define MOST_CARDS 8

typedef struct card {
    char name[64];
    char version[32]; /* CUDA's as a number; OpenCL's as text */
    char release[32]; /* OpenCL's driver version */
    uint64_t gb;
    uint64_t integrated;
    uint64_t lanes;
    uint64_t local;   /* bytes of group memory */
    uint64_t largest; /* bytes in one allocation */
    uint64_t bus;     /* cards of two drivers on one bus are one card */
    uint64_t black;   /* kernels run and write nothing */
    uint64_t broken;  /* the result of creating a context */
    uint64_t draws;   /* every OpenGL context counts as being on this card */
    uint64_t owns;    /* every address counts as its memory */
} card;

/* Exported as `stand_in`, for tests that load the driver into their own process. */
typedef struct stand_in_state {
    card cards[MOST_CARDS];
    unsigned card_count;
    struct fault {
        char function[64]; /* or "*" for any that can fail */
        int result;
        atomic_int spared; /* calls that go well first */
        bool repeats;
        atomic_bool has_fired;
    } fault;
    atomic_int objects; /* made and not yet released */
} stand_in_state;

extern EXPORTED stand_in_state stand_in;

void read_settings(const char *variable);

/* The result that this call must fail with, or zero. */
int fault_in(const char *function);

#define MAY_FAIL()                            \
    do {                                      \
        const int fault = fault_in(__func__); \
        if (fault != 0)                       \
            return fault;                     \
    } while (0)

/* Counted, aligned as a driver aligns, and full of junk. */
void *create_object(size_t size);
int release_object(void *object);

/* Null if no module has it. */
const pxl_kernel_info *find_kernel(const char *name);

typedef struct kernel_call {
    const pxl_kernel_info *kernel;
    const void *params;
    pxl_cpu_buffers buffers;
    uint32_t first;
    uint32_t groups;
    uint32_t lanes;
    size_t group_bytes;
} kernel_call;

/* False if the call is beyond the card's limits. */
bool run_kernel(const card *on, const kernel_call *call);

void copy_rectangle(uint8_t *to, size_t to_pitch, const uint8_t *from, size_t from_pitch,
                    size_t row_bytes, size_t rows);

#endif
