#include "core.h"

#include <pixlane/cuda.h>

#include <string.h>

static void destroy_image(void *pointer)
{
    pxl_image_destroy(&(pxl_image *){pointer});
}

const handle_kind image_kind = {"image", destroy_image, .waits = false};

int to_layout(PyObject *object, void *desc)
{
    pxl_image_desc own = {.struct_size = sizeof own};
    unsigned long long sides[3];
    int values[4];
    const char *unit;
    if (!PyArg_ParseTuple(object, "iKKKiii(ddd)s", &values[0], &sides[0], &sides[1], &sides[2],
                          &values[1], &values[2], &values[3], &own.pixel_size[0],
                          &own.pixel_size[1], &own.pixel_size[2], &unit))
        return 0;
    if (strlen(unit) >= sizeof own.unit)
        return succeeded(
            pxl_set_error(PXL_ERROR_ARGUMENT, "a unit has fewer than %zu bytes", sizeof own.unit));
    memcpy(own.unit, unit, strlen(unit));
    own.format = (pxl_format)values[0];
    own.width = sides[0];
    own.height = sides[1];
    own.depth = sides[2];
    own.matrix = (pxl_matrix)values[1];
    own.range = (pxl_range)values[2];
    own.kind = (pxl_kind)values[3];
    *(pxl_image_desc *)desc = own;
    return 1;
}

PyObject *layout_of(const pxl_image_desc *desc)
{
    return Py_BuildValue(
        "iKKKiii(ddd)N", (int)desc->format, (unsigned long long)desc->width,
        (unsigned long long)desc->height, (unsigned long long)desc->depth, (int)desc->matrix,
        (int)desc->range, (int)desc->kind, desc->pixel_size[0], desc->pixel_size[1],
        desc->pixel_size[2],
        PyUnicode_DecodeUTF8(desc->unit, (Py_ssize_t)strlen(desc->unit), "ignore"));
}

/* Takes the image. One that is on the host serves a fork's child too. */
static PyObject *own_image(pxl_image *image, PyObject *keeps, bool is_on_device)
{
    handle *self;
    PyObject *capsule = new_handle(&image_kind, keeps, &self);
    if (!capsule) {
        pxl_image_destroy(&image);
        return NULL;
    }
    self->pointer = image;
    self->generation = is_on_device ? generation : 0;
    return capsule;
}

static PyObject *create_image(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    pxl_device *device;
    pxl_image_desc desc;
    pxl_image *image;
    if (!PyArg_ParseTuple(arguments, "O&O&", to_device, &device, to_layout, &desc))
        return NULL;
    desc.memory = device ? PXL_MEMORY_DEVICE : PXL_MEMORY_HOST;
    if (!succeeded(pxl_image_create(device, &desc, &image)))
        return NULL;
    return own_image(image, NULL, device);
}

static bool read_planes(PyObject *planes, pxl_image_desc *desc)
{
    for (Py_ssize_t i = 0; i < PyTuple_Size(planes) && i < PXL_MAX_PLANES; i++) {
        unsigned long long address;
        long long pitch;
        if (!PyArg_ParseTuple(PyTuple_GetItem(planes, i), "KL", &address, &pitch))
            return false;
        desc->planes[i] = (void *)(uintptr_t)address;
        desc->pitches[i] = pitch;
    }
    return true;
}

static PyObject *wrap_image(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    PyObject *owner;
    PyObject *planes;
    pxl_device *device;
    unsigned long long stream;
    unsigned long long slice_pitch;
    pxl_image_desc desc;
    pxl_image *image;
    if (!PyArg_ParseTuple(arguments, "OO&KO&O!K", &owner, to_device, &device, &stream, to_layout,
                          &desc, &PyTuple_Type, &planes, &slice_pitch) ||
        !read_planes(planes, &desc))
        return NULL;
    desc.slice_pitch = slice_pitch;
    if (!succeeded(device ? pxl_cuda_wrap(device, &desc, (pxl_cuda_stream)(uintptr_t)stream, &image)
                          : pxl_image_wrap(&desc, &image)))
        return NULL;
    return own_image(image, owner, device);
}

static PyObject *view_slices(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    PyObject *whole;
    unsigned long long first;
    unsigned long long count;
    if (!PyArg_ParseTuple(arguments, "OKK", &whole, &first, &count))
        return NULL;
    const handle *self = handle_of(whole, &image_kind);
    pxl_image_desc desc = {.struct_size = sizeof desc};
    if (!self || !succeeded(pxl_image_describe(self->pointer, &desc)))
        return NULL;
    const pxl_region region = {{0, 0, first}, {desc.width, desc.height, count}};
    pxl_image *view;
    if (!succeeded(pxl_image_view(self->pointer, &region, &view)))
        return NULL;
    return own_image(view, whole, self->generation);
}

static PyObject *describe_image(PyObject *Py_UNUSED(module), PyObject *object)
{
    pxl_image *image;
    pxl_image_desc desc = {.struct_size = sizeof desc};
    if (!to_image(object, &image) || !succeeded(pxl_image_describe(image, &desc)))
        return NULL;
    const pxl_format_info *format = pxl_format_describe(desc.format);
    PyObject *planes = PyList_New(0);
    for (unsigned i = 0; i < format->plane_count; i++)
        append_item(&planes, Py_BuildValue("NL", PyLong_FromVoidPtr(desc.planes[i]),
                                           (long long)desc.pitches[i]));
    return Py_BuildValue("NNNK", layout_of(&desc),
                         PyBool_FromLong(desc.memory == PXL_MEMORY_DEVICE), planes,
                         (unsigned long long)desc.slice_pitch);
}

static PyObject *copy_image(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    pxl_image *to;
    pxl_image *from;
    if (!PyArg_ParseTuple(arguments, "O&O&", to_image, &to, to_image, &from))
        return NULL;
    call copying;
    begin_call(&copying);
    return end_call(&copying, pxl_image_copy(to, from)) ? Py_NewRef(Py_None) : NULL;
}

static PyObject *address_of(PyObject *Py_UNUSED(module), PyObject *array)
{
    Py_buffer view;
    if (PyObject_GetBuffer(array, &view, PyBUF_STRIDES) < 0)
        return NULL;
    void *address = view.buf;
    PyBuffer_Release(&view);
    return PyLong_FromVoidPtr(address);
}

static PyObject *list_formats(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(nothing))
{
    PyObject *list = PyList_New(0);
    const pxl_format_info *format;
    for (int i = 1; list && (format = pxl_format_describe((pxl_format)i)); i++) {
        const bool is_plain = (int)pxl_format_of(format->component_count, format->sample_type) == i;
        append_item(&list, Py_BuildValue("isiiisN", i, format->name, (int)format->model,
                                         format->plane_count, format->component_count,
                                         pxl_sample_type_name(format->sample_type),
                                         PyBool_FromLong(is_plain)));
    }
    return list;
}

static PyObject *parse_format(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    const char *name;
    pxl_format format;
    pxl_range range;
    if (!PyArg_ParseTuple(arguments, "s", &name) ||
        !succeeded(pxl_format_parse(name, &format, &range)))
        return NULL;
    return Py_BuildValue("ii", (int)format, (int)range);
}

static PyObject *plane_size(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    int format;
    unsigned plane;
    unsigned long long width;
    unsigned long long height;
    if (!PyArg_ParseTuple(arguments, "iIKK", &format, &plane, &width, &height))
        return NULL;
    return Py_BuildValue(
        "KK", (unsigned long long)pxl_format_rows((pxl_format)format, plane, height),
        (unsigned long long)pxl_format_row_bytes((pxl_format)format, plane, width));
}

PyMethodDef image_functions[] = {
    FUNCTION(create_image, METH_VARARGS), FUNCTION(wrap_image, METH_VARARGS),
    FUNCTION(view_slices, METH_VARARGS),  FUNCTION(describe_image, METH_O),
    FUNCTION(copy_image, METH_VARARGS),   FUNCTION(address_of, METH_O),
    FUNCTION(list_formats, METH_NOARGS),  FUNCTION(parse_format, METH_VARARGS),
    FUNCTION(plane_size, METH_VARARGS),   {0},
};
