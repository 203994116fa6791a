/* Taking and giving DLPack capsules. They are the unversioned kind, which every library reads. */
#include "core.h"

#include <dlpack/dlpack.h>

#include <stdlib.h>

#define CAPSULE_NAME "dltensor"
#define MOST_AXES 4

static void destroy_tensor(void *pointer)
{
    DLManagedTensor *managed = pointer;
    if (managed->deleter)
        managed->deleter(managed);
}

static const handle_kind tensor_kind = {"tensor", destroy_tensor, .waits = false};

/* None where there are no values. */
static PyObject *tuple_of(const int64_t *values, int count, int64_t factor)
{
    if (!values && count > 0)
        Py_RETURN_NONE;
    PyObject *tuple = PyTuple_New(count);
    for (int i = 0; tuple && i < count; i++) {
        /* Unsigned, since some producers give a negative stride as a huge positive one. */
        PyObject *value = PyLong_FromLongLong((int64_t)((uint64_t)values[i] * (uint64_t)factor));
        if (!value || PyTuple_SetItem(tuple, i, value) < 0)
            Py_CLEAR(tuple);
    }
    return tuple;
}

static PyObject *from_dlpack(PyObject *Py_UNUSED(module), PyObject *capsule)
{
    DLManagedTensor *managed = PyCapsule_GetPointer(capsule, CAPSULE_NAME);
    handle *self;
    PyObject *owner = managed ? new_handle(&tensor_kind, NULL, &self) : NULL;
    if (!owner)
        return NULL;
    PyCapsule_SetName(capsule, "used_" CAPSULE_NAME);
    self->pointer = managed;
    const DLTensor *tensor = &managed->dl_tensor;
    const unsigned long long address = (uintptr_t)tensor->data + tensor->byte_offset;
    const int bits = tensor->dtype.bits * tensor->dtype.lanes;
    return Py_BuildValue("NKNN(ii)", owner, address, tuple_of(tensor->shape, tensor->ndim, 1),
                         tuple_of(tensor->strides, tensor->ndim, bits / 8),
                         tensor->dtype.lanes == 1 ? tensor->dtype.code : -1, bits);
}

typedef struct exported {
    DLManagedTensor managed;
    int64_t shape[MOST_AXES];
    int64_t strides[MOST_AXES];
} exported;

/* Consumers call this on any thread, and even after Python has ended. */
static void delete_exported(DLManagedTensor *managed)
{
    if (Py_IsInitialized()) {
        const PyGILState_STATE state = PyGILState_Ensure();
        Py_DECREF((PyObject *)managed->manager_ctx);
        PyGILState_Release(state);
    }
    free(managed);
}

static void destroy_unused(PyObject *capsule)
{
    if (PyCapsule_IsValid(capsule, CAPSULE_NAME))
        delete_exported(PyCapsule_GetPointer(capsule, CAPSULE_NAME));
}

static PyObject *to_dlpack(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    PyObject *owner;
    PyObject *shape;
    PyObject *strides;
    unsigned long long address;
    DLTensor tensor = {.device.device_type = kDLCUDA, .dtype.lanes = 1};
    if (!PyArg_ParseTuple(arguments, "OKO!O!(bb)i", &owner, &address, &PyTuple_Type, &shape,
                          &PyTuple_Type, &strides, &tensor.dtype.code, &tensor.dtype.bits,
                          &tensor.device.device_id))
        return NULL;
    exported *self = malloc(sizeof *self);
    if (!self)
        return PyErr_NoMemory();
    tensor.data = (void *)(uintptr_t)address;
    tensor.shape = self->shape;
    tensor.strides = self->strides;
    for (; tensor.ndim < PyTuple_Size(shape) && tensor.ndim < MOST_AXES; tensor.ndim++) {
        self->shape[tensor.ndim] = PyLong_AsLongLong(PyTuple_GetItem(shape, tensor.ndim));
        self->strides[tensor.ndim] =
            PyLong_AsLongLong(PyTuple_GetItem(strides, tensor.ndim)) / (tensor.dtype.bits / 8);
    }
    self->managed = (DLManagedTensor){tensor, Py_NewRef(owner), delete_exported};
    PyObject *capsule = PyCapsule_New(&self->managed, CAPSULE_NAME, destroy_unused);
    if (!capsule)
        delete_exported(&self->managed);
    return capsule;
}

PyMethodDef dlpack_functions[] = {
    FUNCTION(from_dlpack, METH_O),
    FUNCTION(to_dlpack, METH_VARARGS),
    {0},
};
