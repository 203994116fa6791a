#include "core.h"

static PyObject *options_of(size_t operation)
{
    PyObject *list = PyList_New(0);
    pxl_option_info info = {.struct_size = sizeof info};
    for (size_t i = 0; list && pxl_option_describe(operation, i, &info) == PXL_OK; i++)
        append_item(&list,
                    Py_BuildValue("sszziNN", info.name, info.help, info.default_value, info.choices,
                                  (int)info.type, PyBool_FromLong(info.is_integer),
                                  PyBool_FromLong(info.is_required)));
    return list;
}

static PyObject *list_operations(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(nothing))
{
    PyObject *list = PyList_New(0);
    pxl_operation_info info = {.struct_size = sizeof info};
    for (size_t i = 0; list && pxl_operation_describe(i, &info) == PXL_OK; i++)
        append_item(&list, Py_BuildValue("sssNN", info.name, info.summary, info.details,
                                         PyBool_FromLong(info.gives_table), options_of(i)));
    return list;
}

PyMethodDef operation_functions[] = {FUNCTION(list_operations, METH_NOARGS), {0}};
