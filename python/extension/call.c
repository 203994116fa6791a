/* Working without the GIL, and what comes back from that: Ctrl-C, warnings and errors. */
#include "core.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

/* Taking the GIL may mean waiting for another thread, so long work does it seldom. */
#define SECONDS_BETWEEN_LOOKS 0.05

typedef struct warning {
    struct warning *next;
    char text[];
} warning;

/* The library's own threads log too, and may not take the GIL. The newest comes first. */
static _Atomic(warning *) warnings;

static _Thread_local call *own_call;

void begin_call(call *self)
{
    self->next_look = 0;
    atomic_store(&self->is_interrupted, false);
    own_call = self;
    self->thread = PyEval_SaveThread();
}

bool is_cancelled(void *user)
{
    call *self = user;
    if (self == own_call && !atomic_load(&self->is_interrupted)) {
        PyEval_RestoreThread(self->thread);
        atomic_store(&self->is_interrupted, PyErr_CheckSignals() < 0);
        own_call = self; /* a handler may have made calls of its own */
        self->thread = PyEval_SaveThread();
    }
    return atomic_load(&self->is_interrupted);
}

bool may_go_on(void *user, double done)
{
    (void)done;
    call *self = user;
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    const double now = (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
    const bool is_due = self->next_look != 0 && now >= self->next_look;
    if (is_due || self->next_look == 0)
        self->next_look = now + SECONDS_BETWEEN_LOOKS;
    return !(is_due ? is_cancelled(self) : atomic_load(&self->is_interrupted));
}

void keep_warning(void *user, pxl_log_level level, const char *message)
{
    (void)user;
    const size_t size = strlen(message) + 1;
    warning *kept = level == PXL_LOG_WARNING ? malloc(sizeof *kept + size) : NULL;
    if (!kept)
        return;
    memcpy(kept->text, message, size);
    kept->next = atomic_load(&warnings);
    while (!atomic_compare_exchange_weak(&warnings, &kept->next, kept))
        continue;
}

/* Calls a function of _errors.py, and is true unless that raised. */
static bool report(const char *function, pxl_status status, const char *message)
{
    PyObject *text = PyUnicode_DecodeUTF8(message, (Py_ssize_t)strlen(message), "replace");
    PyObject *module = text ? PyImport_ImportModule("pixlane._errors") : NULL;
    PyObject *result = module ? PyObject_CallMethod(module, function, "iO", status, text) : NULL;
    Py_XDECREF(text);
    Py_XDECREF(module);
    Py_XDECREF(result);
    return result != NULL;
}

static bool pass_on_warnings(void)
{
    warning *oldest = NULL;
    for (warning *each = atomic_exchange(&warnings, NULL), *next; each; each = next) {
        next = each->next;
        each->next = oldest;
        oldest = each;
    }
    bool is_well = true;
    for (warning *next; oldest; oldest = next) {
        next = oldest->next;
        is_well = is_well && report("warn_of", PXL_OK, oldest->text);
        free(oldest);
    }
    return is_well;
}

bool succeeded(pxl_status status)
{
    return status == PXL_OK || report("raise_for", status, pxl_last_error());
}

bool end_call(call *self, pxl_status status)
{
    PyEval_RestoreThread(self->thread);
    own_call = NULL;
    return !atomic_load(&self->is_interrupted) && succeeded(status) && pass_on_warnings();
}
