#include "core.h"

#include <pixlane/cuda.h>

static void destroy_device(void *pointer)
{
    pxl_device_close(&(pxl_device *){pointer});
}

const handle_kind device_kind = {"device", destroy_device, .waits = true};

static PyObject *info_of(const pxl_device_info *info)
{
    return Py_BuildValue("ssssiIKs", info->id, info->backend, info->name, info->driver,
                         (int)info->type, info->compute_units,
                         (unsigned long long)info->memory_bytes, info->same_as);
}

static PyObject *list_device(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    Py_ssize_t index;
    if (!PyArg_ParseTuple(arguments, "n", &index))
        return NULL;
    pxl_device_info info = {.struct_size = sizeof info};
    call listing;
    begin_call(&listing);
    const pxl_status status = pxl_device_list(index, &info);
    if (!end_call(&listing, status == PXL_END ? PXL_OK : status))
        return NULL;
    return status == PXL_END ? Py_NewRef(Py_None) : info_of(&info);
}

static PyObject *open_device(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    const char *name;
    unsigned long long limit;
    handle *self;
    if (!PyArg_ParseTuple(arguments, "sK", &name, &limit))
        return NULL;
    PyObject *capsule = new_handle(&device_kind, NULL, &self);
    if (!capsule)
        return NULL;
    const pxl_device_options options = {sizeof options, .memory_limit = limit, .log = keep_warning};
    pxl_device_info info = {.struct_size = sizeof info};
    pxl_device *device;
    begin_call(&self->call);
    pxl_status status = pxl_device_open(name, &options, &device);
    self->pointer = device;
    if (status == PXL_OK)
        status = pxl_device_describe(device, &info);
    if (end_call(&self->call, status))
        return Py_BuildValue("NN", capsule, info_of(&info));
    Py_DECREF(capsule);
    return NULL;
}

static PyObject *device_usage(PyObject *Py_UNUSED(module), PyObject *object)
{
    pxl_device *device;
    pxl_device_usage usage = {.struct_size = sizeof usage};
    if (!to_device(object, &device) || !succeeded(pxl_device_get_usage(device, &usage)))
        return NULL;
    return Py_BuildValue("KKK", (unsigned long long)usage.memory_limit,
                         (unsigned long long)usage.device_bytes,
                         (unsigned long long)usage.allocations);
}

static PyObject *synchronize(PyObject *Py_UNUSED(module), PyObject *object)
{
    pxl_device *device;
    if (!to_device(object, &device))
        return NULL;
    call waiting;
    begin_call(&waiting);
    return end_call(&waiting, pxl_cuda_synchronize(device)) ? Py_NewRef(Py_None) : NULL;
}

PyMethodDef device_functions[] = {
    FUNCTION(list_device, METH_VARARGS),
    FUNCTION(open_device, METH_VARARGS),
    FUNCTION(device_usage, METH_O),
    FUNCTION(synchronize, METH_O),
    {0},
};
