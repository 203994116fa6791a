#include "drivers/stand_in.h"

#include "base/checked.h"

#include <malloc.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    CRASH = 1 << 20,
    HANG,
};

stand_in_state stand_in;

static void set_field(card *described, const char *key, const char *value)
{
#define TEXT(field)               \
    if (strcmp(key, #field) == 0) \
    snprintf(described->field, sizeof described->field, "%s", value)
#define NUMBER(field)             \
    if (strcmp(key, #field) == 0) \
    described->field = strtoll(value, NULL, 10)
    TEXT(name);
    TEXT(version);
    TEXT(release);
    NUMBER(gb);
    NUMBER(integrated);
    NUMBER(lanes);
    NUMBER(local);
    NUMBER(largest);
    NUMBER(bus);
    NUMBER(black);
    NUMBER(broken);
    NUMBER(draws);
    NUMBER(owns);
}

static void add_card(char *fields)
{
    card *fresh = &stand_in.cards[stand_in.card_count++];
    *fresh = (card){.name = "Stand-in",
                    .release = "1",
                    .gb = 8,
                    .lanes = 1024,
                    .local = 48 << 10,
                    .largest = 1 << 30};
    for (char *value; (value = strtok_r(fields, ",", &fields));) {
        const char *key = strsep(&value, "=");
        set_field(fresh, key, value ? value : "");
    }
}

void read_settings(const char *variable)
{
    char text[1024];
    const char *cards = getenv(variable);
    snprintf(text, sizeof text, "%s", cards ? cards : "");
    for (char *rest = text, *fields; (fields = strtok_r(rest, ";", &rest));)
        if (stand_in.card_count < MOST_CARDS)
            add_card(fields);

    const char *fault = getenv("STAND_IN_FAULT");
    const char *equals = fault ? strchr(fault, '=') : NULL;
    if (!equals)
        return;
    snprintf(stand_in.fault.function, sizeof stand_in.fault.function, "%.*s", (int)(equals - fault),
             fault);
    stand_in.fault.repeats = true;
    stand_in.fault.result = strcmp(equals, "=crash") == 0  ? CRASH
                            : strcmp(equals, "=hang") == 0 ? HANG
                                                           : (int)strtol(equals + 1, NULL, 10);
}

int fault_in(const char *function)
{
    struct fault *fault = &stand_in.fault;
    if (strcmp(fault->function, "*") != 0 && strcmp(fault->function, function) != 0)
        return 0;
    if (fault->spared-- > 0 || (atomic_exchange(&fault->has_fired, true) && !fault->repeats))
        return 0;
    if (fault->result == CRASH)
        raise(SIGABRT);
    if (fault->result == HANG)
        for (;;)
            pause();
    return fault->result;
}

void *create_object(size_t size)
{
    void *object = memalign(256, size);
    if (!object)
        abort();
    stand_in.objects++;
    return memset(object, 0xa5, size);
}

int release_object(void *object)
{
    stand_in.objects--;
    free(object);
    return 0;
}

#define MODULE(name) extern const pxl_module pxl_##name##_module;
#include "kernel_modules.h"
#undef MODULE

const pxl_kernel_info *find_kernel(const char *name)
{
    static const pxl_module *const modules[] = {
#define MODULE(name) &pxl_##name##_module,
#include "kernel_modules.h" /* NOLINT(readability-duplicate-include) */
    };
    for (size_t i = 0; i < PXL_COUNT(modules); i++)
        for (size_t j = 0; j < modules[i]->kernel_count; j++)
            if (strcmp(modules[i]->kernels[j].name, name) == 0)
                return &modules[i]->kernels[j];
    return NULL;
}

bool run_kernel(const card *on, const kernel_call *call)
{
    if (call->lanes > on->lanes || call->group_bytes > on->local)
        return false;
    void *shared = create_object(pxl_max(call->group_bytes, 1));
    for (uint32_t i = 0; i < call->groups && !on->black; i++)
        call->kernel->plain(call->params, call->first + i, call->lanes, shared, &call->buffers);
    release_object(shared);
    return true;
}

void copy_rectangle(uint8_t *to, size_t to_pitch, const uint8_t *from, size_t from_pitch,
                    size_t row_bytes, size_t rows)
{
    for (size_t row = 0; row < rows; row++)
        memcpy(to + row * to_pitch, from + row * from_pitch, row_bytes);
}
