#include "core.h"

static void destroy_pipeline(void *pointer)
{
    pxl_pipeline_destroy(&(pxl_pipeline *){pointer});
}

static void destroy_table(void *pointer)
{
    pxl_table_destroy(&(pxl_table *){pointer});
}

const handle_kind pipeline_kind = {"pipeline", destroy_pipeline, .waits = true};
static const handle_kind table_kind = {"table", destroy_table, .waits = false};

PyObject *table_of(pxl_table *table)
{
    handle *self;
    PyObject *owner = new_handle(&table_kind, NULL, &self);
    if (!owner) {
        pxl_table_destroy(&table);
        return NULL;
    }
    self->pointer = table;
    PyObject *columns = PyList_New(0);
    pxl_column column = {.struct_size = sizeof column};
    for (size_t i = 0; columns && pxl_table_column(table, i, &column) == PXL_OK; i++)
        append_item(&columns,
                    Py_BuildValue("sNN", column.name, PyLong_FromVoidPtr((void *)column.values),
                                  PyBool_FromLong(column.type == PXL_COLUMN_INT64)));
    return Py_BuildValue("NKN", owner, (unsigned long long)pxl_table_rows(table), columns);
}

static bool add_steps(pxl_pipeline *pipeline, PyObject *steps)
{
    for (Py_ssize_t i = 0; i < PyTuple_Size(steps); i++) {
        const char *step;
        if (!PyArg_Parse(PyTuple_GetItem(steps, i), "s", &step) ||
            !succeeded(pxl_pipeline_add_step(pipeline, step)))
            return false;
    }
    return true;
}

static PyObject *create_pipeline(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    pxl_device *device;
    PyObject *steps;
    handle *self;
    if (!PyArg_ParseTuple(arguments, "O&O!", to_device, &device, &PyTuple_Type, &steps))
        return NULL;
    PyObject *capsule = new_handle(&pipeline_kind, NULL, &self);
    if (!capsule)
        return NULL;
    const pxl_pipeline_options options = {sizeof options, .progress = may_go_on,
                                          .progress_user = &self->call};
    pxl_pipeline *pipeline;
    const pxl_status status = pxl_pipeline_create(device, &options, &pipeline);
    self->pointer = pipeline;
    if (!succeeded(status) || !add_steps(pipeline, steps)) {
        Py_DECREF(capsule);
        return NULL;
    }
    PyObject *wanted = PyList_New(0);
    const char *name;
    for (size_t i = 0; wanted && (name = pxl_pipeline_wanted_image(pipeline, i)); i++)
        append_item(&wanted, PyUnicode_FromString(name));
    return Py_BuildValue("NN", capsule, wanted);
}

handle *supplied_pipeline(PyObject *object, PyObject *images)
{
    handle *self = handle_of(object, &pipeline_kind);
    const char *name;
    for (Py_ssize_t i = 0; self && (name = pxl_pipeline_wanted_image(self->pointer, i)); i++) {
        PyObject *item = PyList_GetItem(images, i);
        pxl_image *image;
        if (!item || !to_image(item, &image) ||
            !succeeded(pxl_pipeline_set_image(self->pointer, name, image)))
            return NULL;
    }
    return self;
}

static PyObject *describe_output(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    PyObject *pipeline;
    PyObject *images;
    pxl_image *input;
    if (!PyArg_ParseTuple(arguments, "OO&O", &pipeline, to_image, &input, &images))
        return NULL;
    handle *self = supplied_pipeline(pipeline, images);
    if (!self)
        return NULL;
    pxl_image_desc desc = {.struct_size = sizeof desc};
    begin_call(&self->call);
    if (!end_call(&self->call, pxl_pipeline_describe_output(self->pointer, input, 0, &desc)))
        return NULL;
    return desc.format ? layout_of(&desc) : Py_NewRef(Py_None);
}

static PyObject *run_pipeline(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    PyObject *pipeline;
    PyObject *images;
    pxl_image *input;
    pxl_image *output;
    if (!PyArg_ParseTuple(arguments, "OO&OO&", &pipeline, to_image, &input, &images, to_image,
                          &output))
        return NULL;
    handle *self = supplied_pipeline(pipeline, images);
    if (!self)
        return NULL;
    const bool gives_table = !output;
    begin_call(&self->call);
    if (!end_call(&self->call, pxl_pipeline_run(self->pointer, input, &output, 1)))
        return NULL;
    if (!gives_table)
        Py_RETURN_NONE;
    pxl_image_destroy(&output);
    pxl_table *table;
    return succeeded(pxl_pipeline_take_table(self->pointer, 0, &table)) ? table_of(table) : NULL;
}

PyMethodDef pipeline_functions[] = {
    FUNCTION(create_pipeline, METH_VARARGS),
    FUNCTION(describe_output, METH_VARARGS),
    FUNCTION(run_pipeline, METH_VARARGS),
    {0},
};
