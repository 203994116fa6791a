/* What pixlane.dask needs to work on parts of an image. Triples are x, y, z. */
#include "core.h"

#include <stdlib.h>
#include <string.h>

static int to_triple(PyObject *object, void *triple)
{
    unsigned long long own[3];
    if (!PyArg_ParseTuple(object, "KKK", &own[0], &own[1], &own[2]))
        return 0;
    for (unsigned axis = 0; axis < 3; axis++)
        ((uint64_t *)triple)[axis] = own[axis];
    return 1;
}

static PyObject *triple_of(const uint64_t triple[3])
{
    return Py_BuildValue("KKK", (unsigned long long)triple[0], (unsigned long long)triple[1],
                         (unsigned long long)triple[2]);
}

/* The pixels that an external image has. */
typedef struct held_part {
    pxl_image_desc desc;
    pxl_region region;
} held_part;

static uint8_t *row_of(const pxl_image_desc *desc, uint64_t y, uint64_t z)
{
    return (uint8_t *)desc->planes[0] + z * desc->slice_pitch + (int64_t)y * desc->pitches[0];
}

static uint64_t within(uint64_t value, uint64_t least, uint64_t most)
{
    return value < least ? least : value > most ? most : value;
}

/* Tiles reach a little past what is needed, and get zeros there. */
static pxl_status read_part(void *user, const pxl_region *wanted, const pxl_image_desc *to)
{
    const held_part *self = user;
    const pxl_region *held = &self->region;
    const uint64_t bytes = pxl_format_row_bytes(to->format, 0, 1);
    const uint64_t start = wanted->origin[0];
    const uint64_t end = start + wanted->size[0];
    const uint64_t left = within(held->origin[0], start, end);
    const uint64_t right = within(held->origin[0] + held->size[0], start, end);
    for (uint64_t z = 0; z < wanted->size[2]; z++) {
        for (uint64_t y = 0; y < wanted->size[1]; y++) {
            const uint64_t own_y = wanted->origin[1] + y - held->origin[1];
            const uint64_t own_z = wanted->origin[2] + z - held->origin[2];
            uint8_t *row = row_of(to, y, z);
            if (left == right || own_y >= held->size[1] || own_z >= held->size[2]) {
                memset(row, 0, wanted->size[0] * bytes);
                continue;
            }
            memset(row, 0, (left - start) * bytes);
            memcpy(row + (left - start) * bytes,
                   row_of(&self->desc, own_y, own_z) + (left - held->origin[0]) * bytes,
                   (right - left) * bytes);
            memset(row + (right - start) * bytes, 0, (end - right) * bytes);
        }
    }
    return PXL_OK;
}

static pxl_status stand_in(const pxl_image_desc *whole, const pxl_image *part, held_part held,
                           pxl_image **image)
{
    if (part && (pxl_image_describe(part, &held.desc) != PXL_OK ||
                 held.desc.memory != PXL_MEMORY_HOST || held.desc.format != whole->format))
        return pxl_set_error(PXL_ERROR_ARGUMENT, "a part is on the host, in its image's format");
    held.region.size[0] = held.desc.width;
    held.region.size[1] = held.desc.height;
    held.region.size[2] = held.desc.depth;
    held_part *kept = malloc(sizeof *kept);
    if (!kept)
        return pxl_set_error(PXL_ERROR_MEMORY, "out of host memory for an image");
    *kept = held;
    const pxl_external external = {sizeof external, read_part, .release = free, .user = kept};
    const pxl_status status = pxl_image_wrap_external(whole, &external, image);
    if (status != PXL_OK)
        free(kept);
    return status;
}

static PyObject *wrap_part(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    pxl_image_desc whole;
    PyObject *owner;
    pxl_image *part;
    held_part held = {.desc.struct_size = sizeof held.desc};
    if (!PyArg_ParseTuple(arguments, "O&OO&", to_layout, &whole, &owner, to_triple,
                          held.region.origin) ||
        !to_image(owner, &part))
        return NULL;
    handle *self;
    PyObject *capsule = new_handle(&image_kind, owner, &self);
    pxl_image *image = NULL;
    if (!capsule || !succeeded(stand_in(&whole, part, held, &image))) {
        Py_XDECREF(capsule);
        return NULL;
    }
    self->pointer = image;
    return capsule;
}

static PyObject *set_region(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    PyObject *pipeline;
    pxl_region region;
    if (!PyArg_ParseTuple(arguments, "OO&O&", &pipeline, to_triple, region.origin, to_triple,
                          region.size))
        return NULL;
    const handle *self = handle_of(pipeline, &pipeline_kind);
    if (!self || !succeeded(pxl_pipeline_set_region(self->pointer, &region)))
        return NULL;
    Py_RETURN_NONE;
}

static PyObject *needed_region(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    PyObject *pipeline;
    PyObject *images;
    pxl_image *input;
    const char *name;
    if (!PyArg_ParseTuple(arguments, "OO&Oz", &pipeline, to_image, &input, &images, &name))
        return NULL;
    const handle *self = supplied_pipeline(pipeline, images);
    pxl_region needed;
    if (!self || !succeeded(pxl_pipeline_needed_region(self->pointer, input, name, &needed)))
        return NULL;
    return Py_BuildValue("NN", triple_of(needed.origin), triple_of(needed.size));
}

static PyObject *threshold_value(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    const char *method;
    int format;
    double ends[2];
    const char *bytes;
    Py_ssize_t size;
    uint64_t counts[256];
    if (!PyArg_ParseTuple(arguments, "siddy#", &method, &format, &ends[0], &ends[1], &bytes, &size))
        return NULL;
    const pxl_format_info *info = pxl_format_describe((pxl_format)format);
    if (!info || size != sizeof counts)
        return PyErr_Format(PyExc_ValueError, "a threshold takes a format and 256 counts");
    memcpy(counts, bytes, sizeof counts);
    double value;
    if (!succeeded(
            pxl_threshold_value(method, info->sample_type, ends[0], ends[1], counts, &value)))
        return NULL;
    return PyFloat_FromDouble(value);
}

/* Ends the call, and takes the sums. */
static PyObject *bytes_after(call *working, pxl_status status, pxl_sums *sums)
{
    pxl_bytes bytes;
    PyObject *result = NULL;
    if (end_call(working, status) && succeeded(pxl_sums_bytes(sums, &bytes)))
        result = PyBytes_FromStringAndSize((const char *)bytes.data, (Py_ssize_t)bytes.size);
    pxl_sums_destroy(&sums);
    return result;
}

static PyObject *take_sums(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    pxl_device *device;
    pxl_image *labels;
    pxl_image *intensity;
    Py_buffer peaks;
    pxl_sums_part part = {.struct_size = sizeof part};
    if (!PyArg_ParseTuple(arguments, "O&O&O&O&O&y*", to_device, &device, to_image, &labels,
                          to_image, &intensity, to_triple, part.origin, to_triple, part.whole_size,
                          &peaks))
        return NULL;
    part.labels = labels;
    part.intensity = intensity;
    part.peaks = peaks.buf;
    part.peak_count = (size_t)peaks.len / sizeof(double);
    pxl_sums *sums;
    call taking;
    begin_call(&taking);
    const pxl_status status = pxl_sums_take(device, &part, &sums);
    PyObject *result = bytes_after(&taking, status, sums);
    PyBuffer_Release(&peaks);
    return result;
}

static PyObject *add_sums(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    const uint8_t *bytes[2];
    Py_ssize_t sizes[2];
    if (!PyArg_ParseTuple(arguments, "y#y#", &bytes[0], &sizes[0], &bytes[1], &sizes[1]))
        return NULL;
    pxl_sums *sums = NULL;
    call adding;
    begin_call(&adding);
    pxl_status status = pxl_sums_add(&sums, (pxl_bytes){bytes[0], (size_t)sizes[0]});
    if (status == PXL_OK)
        status = pxl_sums_add(&sums, (pxl_bytes){bytes[1], (size_t)sizes[1]});
    return bytes_after(&adding, status, sums);
}

static PyObject *tabulate_sums(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    const uint8_t *bytes;
    Py_ssize_t size;
    if (!PyArg_ParseTuple(arguments, "y#", &bytes, &size))
        return NULL;
    pxl_sums *sums = NULL;
    pxl_table *table = NULL;
    call tabulating;
    begin_call(&tabulating);
    pxl_status status = pxl_sums_add(&sums, (pxl_bytes){bytes, (size_t)size});
    if (status == PXL_OK)
        status = pxl_sums_tabulate(sums, &table);
    pxl_sums_destroy(&sums);
    if (end_call(&tabulating, status))
        return table_of(table);
    pxl_table_destroy(&table);
    return NULL;
}

PyMethodDef part_functions[] = {
    FUNCTION(wrap_part, METH_VARARGS),     FUNCTION(set_region, METH_VARARGS),
    FUNCTION(needed_region, METH_VARARGS), FUNCTION(threshold_value, METH_VARARGS),
    FUNCTION(take_sums, METH_VARARGS),     FUNCTION(add_sums, METH_VARARGS),
    FUNCTION(tabulate_sums, METH_VARARGS), {0},
};
