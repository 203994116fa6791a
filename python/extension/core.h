/* What the files of pixlane._core share. The module is thin: its functions pass handles and tuples
 * to the public C API, and python/pixlane/_core.pyi gives their signatures. */
#ifndef PIXLANE_PYTHON_CORE_H
#define PIXLANE_PYTHON_CORE_H

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include <pixlane/pixlane.h>

#include <stdatomic.h>

/* Calls. Between begin_call() and end_call() the GIL is released. */

typedef struct call {
    PyThreadState *thread;
    double next_look; /* at the signals */
    atomic_bool is_interrupted;
} call;

void begin_call(call *self);

/* Passes on the library's warnings. False means that an exception is set. */
bool end_call(call *self, pxl_status status);

/* The same for a call that kept the GIL. */
bool succeeded(pxl_status status);

/* The library's callbacks. The first two are given the call, and run Python's signal handlers. */
bool may_go_on(void *user, double done);
bool is_cancelled(void *user);
void keep_warning(void *user, pxl_log_level level, const char *message);

/* Handles: capsules that own something of the library's. */

typedef struct handle_kind {
    const char *name;
    void (*destroy)(void *pointer);
    bool waits; /* destroying it may take long */
} handle_kind;

typedef struct handle {
    void *pointer; /* null once it is closed */
    const handle_kind *kind;
    PyObject *keeps;     /* alive, until after `pointer` has been destroyed */
    unsigned generation; /* in which alone it may be used; 0 for any */
    call call;
} handle;

/* 1 in the process that loaded the module, 2 in the child of its fork, and so on. */
extern unsigned generation;

extern const handle_kind device_kind;
extern const handle_kind image_kind;
extern const handle_kind pipeline_kind;

/* An empty handle, for the caller to fill. `keeps` may be null. */
PyObject *new_handle(const handle_kind *kind, PyObject *keeps, handle **made);

/* Null, with an exception, unless it is open, of this kind and of this process. */
handle *handle_of(PyObject *object, const handle_kind *kind);

/* For PyArg_ParseTuple's "O&". None gives null. */
int to_device(PyObject *object, void *device);
int to_image(PyObject *object, void *image);

/* Likewise, from a Layout of _pixels.py to a pxl_image_desc; and back to a plain tuple. */
int to_layout(PyObject *object, void *desc);
PyObject *layout_of(const pxl_image_desc *desc);

/* Likewise, from (quality, subsampling, optimize, restart interval) into a pxl_jpeg_options. */
int to_jpeg_options(PyObject *object, void *options);

/* `images` has an image or None for each that the pipeline wants. Every call sets them all, so
 * those of an earlier call are never read. */
handle *supplied_pipeline(PyObject *object, PyObject *images);

/* (owner, rows, [(name, address, is_integer)]), or null. The table is taken either way. */
PyObject *table_of(pxl_table *table);

typedef struct file_copy {
    char *to;
    pxl_bytes from;
} file_copy;

/* Is called with the GIL, which it releases for long copies. */
void copy_files(const file_copy *files, size_t count);

/* Appends `item`, which may be null, and drops it. After a failure the list is cleared to null. */
void append_item(PyObject **list, PyObject *item);

extern PyMethodDef device_functions[];
extern PyMethodDef dlpack_functions[];
extern PyMethodDef file_functions[];
extern PyMethodDef handle_functions[];
extern PyMethodDef image_functions[];
extern PyMethodDef jpeg_functions[];
extern PyMethodDef operation_functions[];
extern PyMethodDef part_functions[];
extern PyMethodDef pipeline_functions[];

#define FUNCTION(function, flags)                                        \
    {                                                                    \
        .ml_name = #function, .ml_meth = (function), .ml_flags = (flags) \
    }

#endif
