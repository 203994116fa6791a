/* Running steps, such as "gaussian:sigma=2", on images of any size. Every device gives the same
 * bytes, and so does every memory limit: what does not fit is done in tiles.
 *
 * One thread at a time may use a pipeline. Any number of pipelines may share a device. After any
 * failure but PXL_ERROR_DEVICE_LOST the pipeline is still usable. */
#ifndef PIXLANE_PIPELINE_H
#define PIXLANE_PIPELINE_H

#include <pixlane/image.h>
#include <pixlane/table.h>

#ifdef __cplusplus
extern "C" {
#endif

#define PXL_PIPELINE_MAX_STEPS 256
#define PXL_PIPELINE_MAX_OUTPUTS 64
#define PXL_PIPELINE_MAX_SIDE 0x40000000

typedef struct pxl_pipeline pxl_pipeline;

/* Runs one step and waits. The result is a new image, in device memory if the input is, and else on
 * the host. For many images a pipeline is faster, since it keeps its memory and its plan. */
PXL_API pxl_status pxl_apply(pxl_device *device, const char *step, const pxl_image *input,
                             pxl_image **output);

typedef struct pxl_pipeline_options {
    size_t struct_size;
    /* This pipeline's part of the device's memory limit; by default all that is not in use. Inputs
     * and outputs do not count. */
    uint64_t memory_limit;
    pxl_progress_fn progress; /* of a run */
    void *progress_user;
    /* Alpha passes unchanged through steps that compute new values, such as `invert` or `sobel`,
     * and is scaled to the range of any new type. By default it is a channel like the others. */
    bool keep_alpha;
    /* As that, and alpha is opacity, as in PNG: steps that blend pixels, such as `resize` and
     * `gaussian`, weigh each colour by it. */
    bool transparent;
} pxl_pipeline_options;

/* `options` may be null. With a null device, steps can be checked but not run. */
PXL_API pxl_status pxl_pipeline_create(pxl_device *device, const pxl_pipeline_options *options,
                                       pxl_pipeline **pipeline);

/* Waits for queued work first. */
PXL_API void pxl_pipeline_destroy(pxl_pipeline **pipeline);

/* Appends "name:option=value,option=value", after checking all that does not depend on an image. */
PXL_API pxl_status pxl_pipeline_add_step(pxl_pipeline *pipeline, const char *step);

/* Makes the result of the steps so far the next output, counting from 0. After a step that gives a
 * table, that is the table. A pipeline without such a call has one output, its last result. */
PXL_API pxl_status pxl_pipeline_add_output(pxl_pipeline *pipeline);

/* The images that steps name and that no step makes, as they were written: "@c1", "flat.tif". Null
 * past the last. The text lasts as long as the pipeline. */
PXL_API const char *pxl_pipeline_wanted_image(const pxl_pipeline *pipeline, size_t index);

/* Supplies one of those, which must not be destroyed until it is replaced or set to null, or the
 * pipeline has run for the last time. Unless they are supplied, "@c0",
 * "@c1" … are the components of the input. */
PXL_API pxl_status pxl_pipeline_set_image(pxl_pipeline *pipeline, const char *name,
                                          const pxl_image *image);

/* From now on "@input" is this component of the input, as a grey image; -1 is all of them again. */
PXL_API pxl_status pxl_pipeline_set_component(pxl_pipeline *pipeline, int component);

/* Fills in what an output will be for this input, leaving the memory, planes and pitches zero, so
 * that pxl_image_create() takes it. A table's format is PXL_FORMAT_NONE. Returns PXL_END past the
 * last output. No pixel is read. */
PXL_API pxl_status pxl_pipeline_describe_output(pxl_pipeline *pipeline, const pxl_image *input,
                                                size_t index, pxl_image_desc *desc);

/* Guesses how long one CPU core would take over this input, to tell whether starting a GPU pays. It
 * may be out by several times, and more often high. For a pipeline with no device, or with the CPU.
 * No pixel is read. */
PXL_API pxl_status pxl_pipeline_estimate(pxl_pipeline *pipeline, const pxl_image *input,
                                         double *core_seconds);

/* Runs the steps and waits. `outputs` has an entry for each output, which a table leaves alone.
 * An image there has the described size, format, range and matrix, and overlaps no other; it takes
 * on the result's kind and pixel size. A null entry is replaced by a new image for the caller to
 * destroy, in device memory if the input is, and else on the host.
 *
 * Images may be in host, pinned, external or this device's memory. Device images whose address,
 * pitches and width are multiples of 16 are used where they are; others cost a copy. One plane that
 * pixlane allocated may have any width, if its pitch has room for the next multiple, and on a
 * device gets new outputs that are padded too. The padding of any output that pixlane allocated may
 * be overwritten. While sizes stay the same, no more device memory is allocated, unless several
 * passes share a tight limit. */
PXL_API pxl_status pxl_pipeline_run(pxl_pipeline *pipeline, const pxl_image *input,
                                    pxl_image **outputs, size_t count);

/* The same, but returns once the work is queued, where the steps and the memory allow that. Any
 * number of runs may be queued. Their images must stay as they are, and their outputs are not to be
 * read, until pxl_pipeline_finish(); but the stream of an image from pxl_cuda_wrap() is made to
 * wait, so that work on it may follow at once. */
PXL_API pxl_status pxl_pipeline_submit(pxl_pipeline *pipeline, const pxl_image *input,
                                       pxl_image **outputs, size_t count);
PXL_API pxl_status pxl_pipeline_finish(pxl_pipeline *pipeline);

/* Gives the latest run's table at output `index`, for the caller to destroy. */
PXL_API pxl_status pxl_pipeline_take_table(pxl_pipeline *pipeline, size_t index, pxl_table **table);

#ifdef __cplusplus
}
#endif

#endif
