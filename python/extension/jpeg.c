#include "core.h"

#include <stdlib.h>

static void destroy_encoder(void *pointer)
{
    pxl_jpeg_encoder_destroy(&(pxl_jpeg_encoder *){pointer});
}

static const handle_kind encoder_kind = {"encoder", destroy_encoder, .waits = true};

static PyObject *create_encoder(PyObject *Py_UNUSED(module), PyObject *object)
{
    pxl_device *device;
    handle *self;
    PyObject *capsule = to_device(object, &device) ? new_handle(&encoder_kind, NULL, &self) : NULL;
    if (!capsule)
        return NULL;
    const pxl_jpeg_encoder_options options = {sizeof options, .progress = may_go_on,
                                              .progress_user = &self->call};
    pxl_jpeg_encoder *encoder;
    const pxl_status status = pxl_jpeg_encoder_create(device, &options, &encoder);
    self->pointer = encoder;
    if (!succeeded(status))
        Py_CLEAR(capsule);
    return capsule;
}

static PyObject *as_bytes(const pxl_bytes *files, size_t count)
{
    file_copy *copies = calloc(count + 1, sizeof *copies);
    if (!copies)
        return PyErr_NoMemory();
    PyObject *results = PyList_New(0);
    for (size_t i = 0; results && i < count; i++) {
        PyObject *file = PyBytes_FromStringAndSize(NULL, (Py_ssize_t)files[i].size);
        copies[i] = (file_copy){file ? PyBytes_AsString(file) : NULL, files[i]};
        append_item(&results, file);
    }
    if (results)
        copy_files(copies, count);
    free(copies);
    return results;
}

static PyObject *encode_all(handle *self, PyObject *list, const pxl_jpeg_options *options,
                            pxl_image **images, pxl_bytes *files)
{
    const Py_ssize_t count = PyList_Size(list);
    for (Py_ssize_t i = 0; i < count; i++)
        if (!to_image(PyList_GetItem(list, i), &images[i]))
            return NULL;
    begin_call(&self->call);
    const pxl_status status =
        count == 1 ? pxl_jpeg_encode(self->pointer, images[0], options, files)
                   : pxl_jpeg_encode_batch(self->pointer, images, count, options, files);
    return end_call(&self->call, status) ? as_bytes(files, count) : NULL;
}

static PyObject *encode(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    PyObject *encoder;
    PyObject *list;
    pxl_jpeg_options options = {.struct_size = sizeof options};
    Py_ssize_t profile_size;
    if (!PyArg_ParseTuple(arguments, "OO!O&y#", &encoder, &PyList_Type, &list, to_jpeg_options,
                          &options, &options.icc_profile.data, &profile_size))
        return NULL;
    options.icc_profile.size = profile_size;
    handle *self = handle_of(encoder, &encoder_kind);
    if (!self)
        return NULL;
    pxl_image **images = calloc(PyList_Size(list) + 1, sizeof(pxl_image *));
    pxl_bytes *files = calloc(PyList_Size(list) + 1, sizeof *files);
    PyObject *results =
        images && files ? encode_all(self, list, &options, images, files) : PyErr_NoMemory();
    free(images);
    free(files);
    return results;
}

int to_jpeg_options(PyObject *object, void *options)
{
    pxl_jpeg_options *own = options;
    int subsampling;
    int optimize;
    if (!PyArg_ParseTuple(object, "iipI", &own->quality, &subsampling, &optimize,
                          &own->restart_interval))
        return 0;
    own->subsampling = (pxl_subsampling)subsampling;
    own->optimize = optimize;
    return 1;
}

PyMethodDef jpeg_functions[] = {
    FUNCTION(create_encoder, METH_O),
    FUNCTION(encode, METH_VARARGS),
    {0},
};
