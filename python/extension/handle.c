#include "core.h"

#include <stdlib.h>

#define CAPSULE_NAME "pixlane.handle"

/* A fork's child has none of the threads and no working driver, so it leaves such things alone. */
static bool is_inherited(const handle *self)
{
    return self->generation && self->generation != generation;
}

static void empty(handle *self)
{
    void *pointer = self->pointer;
    self->pointer = NULL;
    if (!pointer || is_inherited(self))
        return;
    PyThreadState *thread = self->kind->waits ? PyEval_SaveThread() : NULL;
    self->kind->destroy(pointer);
    if (thread)
        PyEval_RestoreThread(thread);
}

static void destroy_capsule(PyObject *capsule)
{
    handle *self = PyCapsule_GetPointer(capsule, CAPSULE_NAME);
    empty(self);
    Py_XDECREF(self->keeps);
    free(self);
}

PyObject *new_handle(const handle_kind *kind, PyObject *keeps, handle **made)
{
    *made = calloc(1, sizeof **made);
    if (!*made)
        return PyErr_NoMemory();
    PyObject *capsule = PyCapsule_New(*made, CAPSULE_NAME, destroy_capsule);
    if (!capsule) {
        free(*made);
        return NULL;
    }
    (*made)->kind = kind;
    (*made)->keeps = Py_XNewRef(keeps);
    (*made)->generation = kind->waits ? generation : 0;
    return capsule;
}

handle *handle_of(PyObject *object, const handle_kind *kind)
{
    handle *self = PyCapsule_GetPointer(object, CAPSULE_NAME);
    if (!self)
        return NULL;
    if (self->kind != kind || !self->pointer)
        succeeded(pxl_set_error(PXL_ERROR_ARGUMENT, "this is not an open %s", kind->name));
    else if (is_inherited(self))
        succeeded(pxl_set_error(PXL_ERROR_NO_DEVICE,
                                "this %s is from before a fork, and works only in the parent; "
                                "make it in the child, or pass NumPy arrays",
                                kind->name));
    else
        return self;
    return NULL;
}

static int to_pointer(PyObject *object, const handle_kind *kind, void **pointer)
{
    const handle *self = object == Py_None ? NULL : handle_of(object, kind);
    *pointer = self ? self->pointer : NULL;
    return self || object == Py_None;
}

int to_device(PyObject *object, void *device)
{
    void *pointer;
    const int is_well = to_pointer(object, &device_kind, &pointer);
    *(pxl_device **)device = pointer;
    return is_well;
}

int to_image(PyObject *object, void *image)
{
    void *pointer;
    const int is_well = to_pointer(object, &image_kind, &pointer);
    *(pxl_image **)image = pointer;
    return is_well;
}

static PyObject *close_handle(PyObject *Py_UNUSED(module), PyObject *object)
{
    handle *self = PyCapsule_GetPointer(object, CAPSULE_NAME);
    if (!self)
        return NULL;
    empty(self);
    Py_RETURN_NONE;
}

PyMethodDef handle_functions[] = {FUNCTION(close_handle, METH_O), {0}};
