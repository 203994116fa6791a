#include "core.h"

#include <pthread.h>

PyMODINIT_FUNC PyInit__core(void);

unsigned generation = 1;

static void count_fork(void)
{
    generation++;
}

void append_item(PyObject **list, PyObject *item)
{
    if (*list && (!item || PyList_Append(*list, item) < 0))
        Py_CLEAR(*list);
    Py_XDECREF(item);
}

PyMODINIT_FUNC PyInit__core(void)
{
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "pixlane._core",
                                     .m_size = -1};
    PyMethodDef *const tables[] = {
        device_functions, dlpack_functions,    file_functions, handle_functions,   image_functions,
        jpeg_functions,   operation_functions, part_functions, pipeline_functions,
    };
    if (pthread_atfork(NULL, NULL, count_fork) != 0)
        return PyErr_NoMemory();
    PyObject *module = PyModule_Create(&definition);
    for (size_t i = 0; module && i < sizeof tables / sizeof(PyMethodDef *); i++)
        if (PyModule_AddFunctions(module, tables[i]) < 0)
            Py_CLEAR(module);
    if (module && PyModule_AddStringConstant(module, "VERSION", pxl_version()) < 0)
        Py_CLEAR(module);
    return module;
}
