/* Sources and sinks. */
#include "core.h"

#include <pixlane/io.h>

#include <stdlib.h>

static void destroy_source(void *pointer)
{
    pxl_source_close(&(pxl_source *){pointer});
}

static void destroy_frame(void *pointer)
{
    pxl_frame_release(&(pxl_frame *){pointer});
}

static void destroy_sink(void *pointer)
{
    pxl_sink_close(&(pxl_sink *){pointer});
}

static const handle_kind source_kind = {"source", destroy_source, .waits = true};
static const handle_kind frame_kind = {"frame", destroy_frame, .waits = true};
static const handle_kind sink_kind = {"file", destroy_sink, .waits = true};

static PyObject *open_source(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    const char *name;
    PyObject *device;
    pxl_source_options options = {sizeof options, .cancel = is_cancelled, .log = keep_warning};
    unsigned long long numbers[5];
    int values[4];
    if (!PyArg_ParseTuple(arguments, "yO(KKKiiip)(dddKK)", &name, &device, &numbers[0], &numbers[1],
                          &numbers[2], &values[0], &values[1], &values[2], &values[3],
                          &options.start, &options.duration, &options.fps, &numbers[3],
                          &numbers[4]) ||
        !to_device(device, &options.device))
        return NULL;
    handle *self;
    PyObject *capsule = new_handle(&source_kind, device, &self);
    if (!capsule)
        return NULL;
    options.width = numbers[0];
    options.height = numbers[1];
    options.stride = numbers[2];
    options.every = numbers[3];
    options.max_frames = numbers[4];
    options.format = (pxl_format)values[0];
    options.range = (pxl_range)values[1];
    options.matrix = (pxl_matrix)values[2];
    options.mjpeg = values[3];
    options.user = &self->call;
    pxl_source *source = NULL;
    begin_call(&self->call);
    const pxl_status status = pxl_source_open(name, &options, &source);
    self->pointer = source;
    if (!end_call(&self->call, status))
        Py_CLEAR(capsule);
    return capsule;
}

static PyObject *describe_source(PyObject *Py_UNUSED(module), PyObject *object)
{
    const handle *self = handle_of(object, &source_kind);
    pxl_source_info info = {.struct_size = sizeof info};
    if (!self || !succeeded(pxl_source_describe(self->pointer, &info)))
        return NULL;
    return Py_BuildValue("sdKK", info.format, info.frame_rate, (unsigned long long)info.frame_count,
                         (unsigned long long)info.dropped_frames);
}

static pxl_status view_whole(const pxl_image *image, pxl_image **view, pxl_memory *memory)
{
    pxl_image_desc desc = {.struct_size = sizeof desc};
    const pxl_status status = pxl_image_describe(image, &desc);
    *memory = desc.memory;
    const pxl_region whole = {.size = {desc.width, desc.height, desc.depth}};
    return status == PXL_OK ? pxl_image_view(image, &whole, view) : status;
}

static PyObject *channel_of(PyObject *frame, const pxl_image *image)
{
    handle *self;
    PyObject *capsule = new_handle(&image_kind, frame, &self);
    pxl_image *view = NULL;
    pxl_memory memory;
    if (!capsule || !succeeded(view_whole(image, &view, &memory))) {
        Py_XDECREF(capsule);
        return NULL;
    }
    self->pointer = view;
    self->generation = memory == PXL_MEMORY_HOST ? 0 : generation;
    return capsule;
}

static PyObject *describe_frame(PyObject *capsule, const pxl_frame *frame)
{
    pxl_frame_info info = {.struct_size = sizeof info};
    PyObject *channels = succeeded(pxl_frame_describe(frame, &info)) ? PyList_New(0) : NULL;
    for (uint32_t i = 0; channels && i < info.channel_count; i++)
        append_item(&channels, channel_of(capsule, pxl_frame_image(frame, i)));
    if (!channels)
        return NULL;
    return Py_BuildValue("NKddN", channels, (unsigned long long)info.number, info.time, info.rate,
                         PyBytes_FromStringAndSize((const char *)info.icc_profile.data,
                                                   (Py_ssize_t)info.icc_profile.size));
}

static PyObject *read_frame(PyObject *Py_UNUSED(module), PyObject *object)
{
    handle *source = handle_of(object, &source_kind);
    handle *self;
    PyObject *capsule = source ? new_handle(&frame_kind, NULL, &self) : NULL;
    if (!capsule)
        return NULL;
    pxl_frame *frame = NULL;
    begin_call(&source->call);
    const pxl_status status = pxl_source_read(source->pointer, &frame);
    self->pointer = frame;
    PyObject *result = NULL;
    if (end_call(&source->call, status == PXL_END ? PXL_OK : status))
        result = frame ? describe_frame(capsule, frame) : Py_NewRef(Py_None);
    Py_DECREF(capsule);
    return result;
}

static PyObject *open_sink(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    const char *name;
    PyObject *device;
    pxl_jpeg_options jpeg = {.struct_size = sizeof jpeg};
    pxl_sink_options options = {sizeof options, .jpeg = &jpeg, .cancel = is_cancelled,
                                .log = keep_warning};
    int overwrites;
    if (!PyArg_ParseTuple(arguments, "yOO&p(dd)", &name, &device, to_jpeg_options, &jpeg,
                          &overwrites, &options.display_low, &options.display_high) ||
        !to_device(device, &options.device))
        return NULL;
    handle *self;
    PyObject *capsule = new_handle(&sink_kind, device, &self);
    if (!capsule)
        return NULL;
    options.no_clobber = !overwrites;
    options.user = &self->call;
    pxl_sink *sink = NULL;
    pxl_sink_info info = {.struct_size = sizeof info};
    pxl_status status = pxl_sink_open(name, &options, &sink);
    self->pointer = sink;
    if (status == PXL_OK)
        status = pxl_sink_describe(sink, &info);
    if (succeeded(status))
        return Py_BuildValue("NsN", capsule, info.format, PyBool_FromLong(info.needs_device));
    Py_DECREF(capsule);
    return NULL;
}

static bool view_channels(PyObject *channels, pxl_image **views)
{
    for (Py_ssize_t i = 0; i < PyList_Size(channels); i++) {
        pxl_image *image;
        pxl_memory memory;
        if (!to_image(PyList_GetItem(channels, i), &image) ||
            !succeeded(view_whole(image, &views[i], &memory)))
            return false;
    }
    return true;
}

/* The sink is flushed, or abandoned, since the pixels are the caller's only during this call. */
static bool write_views(handle *self, pxl_image **views, uint32_t count, const pxl_frame_info *info)
{
    pxl_frame *frame = NULL;
    begin_call(&self->call);
    pxl_status status = pxl_frame_create_channels(views, count, info, &frame);
    if (status == PXL_OK)
        status = pxl_sink_write(self->pointer, frame);
    if (status == PXL_OK)
        status = pxl_sink_flush(self->pointer);
    pxl_frame_release(&frame);
    const bool is_well = end_call(&self->call, status);
    if (!is_well) {
        destroy_sink(self->pointer);
        self->pointer = NULL;
    }
    return is_well;
}

static PyObject *write_frame(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    PyObject *sink;
    PyObject *channels;
    pxl_frame_info info = {.struct_size = sizeof info, .transparent = true};
    unsigned long long number;
    Py_ssize_t profile_size;
    if (!PyArg_ParseTuple(arguments, "OO!Kddy#", &sink, &PyList_Type, &channels, &number,
                          &info.time, &info.rate, &info.icc_profile.data, &profile_size))
        return NULL;
    info.number = number;
    info.icc_profile.size = profile_size;
    handle *self = handle_of(sink, &sink_kind);
    if (!self)
        return NULL;
    const Py_ssize_t count = PyList_Size(channels);
    pxl_image **views = calloc(count + 1, sizeof(pxl_image *));
    if (!views)
        return PyErr_NoMemory();
    const bool is_well = view_channels(channels, views) && write_views(self, views, count, &info);
    for (Py_ssize_t i = 0; i < count; i++)
        pxl_image_destroy(&views[i]);
    free(views);
    return is_well ? Py_NewRef(Py_None) : NULL;
}

static PyObject *finish_sink(PyObject *Py_UNUSED(module), PyObject *object)
{
    handle *self = handle_of(object, &sink_kind);
    if (!self)
        return NULL;
    begin_call(&self->call);
    return end_call(&self->call, pxl_sink_finish(self->pointer)) ? Py_NewRef(Py_None) : NULL;
}

PyMethodDef file_functions[] = {
    FUNCTION(open_source, METH_VARARGS),
    FUNCTION(read_frame, METH_O),
    FUNCTION(describe_source, METH_O),
    FUNCTION(open_sink, METH_VARARGS),
    FUNCTION(write_frame, METH_VARARGS),
    FUNCTION(finish_sink, METH_O),
    {0},
};
