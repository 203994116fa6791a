/* Sharing one image out among processes or machines, with the result that one machine would get.
 * A part is a box of the whole image. Moving parts between processes is left to the caller. */
#ifndef PIXLANE_PARTS_H
#define PIXLANE_PARTS_H

#include <pixlane/pipeline.h>

#ifdef __cplusplus
extern "C" {
#endif

/* From now on each output that is an image is just this region of the result, while coordinates and
 * borders stay those of the whole; null is all of it again. Such outputs are full-range
 * grey or RGB, perhaps with alpha. */
PXL_API pxl_status pxl_pipeline_set_region(pxl_pipeline *pipeline, const pxl_region *region);

/* Finds the box of an image on which that region depends. `name` is a wanted image that has been
 * supplied, or null for the input. The box's size is 0 if nothing of the image is needed. A run may
 * read a little more, whatever that holds, so an external image of the whole size can stand for a
 * part. No pixel is read here, and the pipeline needs no device.
 *
 * Fails with PXL_ERROR_UNSUPPORTED if a step, such as `label`, must see the whole image. */
PXL_API pxl_status pxl_pipeline_needed_region(pxl_pipeline *pipeline, const pxl_image *input,
                                              const char *name, pxl_region *needed);

/* The `value` with which the step `threshold` does what it would by `method`. `min` and
 * `max` are the whole image's finite ends, as `statistics` gives them, and `counts` is the sum
 * of the parts' `histogram` with those as min and max. Thread safe. */
PXL_API pxl_status pxl_threshold_value(const char *method, pxl_sample_type type, double min,
                                       double max, const uint64_t counts[256], double *value);

/* The exact sums from which the step `measure` makes its table, for any of an image's parts. Any
 * number of threads may read one, while none adds to it. */
typedef struct pxl_sums pxl_sums;

typedef struct pxl_sums_part {
    size_t struct_size;
    const pxl_image *labels;
    const pxl_image *intensity; /* of the same size, or null */
    uint64_t origin[3];         /* of the part within the whole image, along x, y and z */
    uint64_t whole_size[3];
    /* Floats are summed in a unit that depends on their object. So with f32 intensities, give for
     * each of this part's labels, in ascending order, its greatest magnitude in the whole image, or
     * NaN if it has one. That follows from intensity_min and _max in each part's `measure`. */
    const double *peaks;
    size_t peak_count;
} pxl_sums_part;

PXL_API pxl_status pxl_sums_take(pxl_device *device, const pxl_sums_part *part, pxl_sums **sums);

/* The sums in a form to send to a process that has the same version of pixlane. It is not for
 * keeping in files. The bytes last until the sums are added to or destroyed. */
PXL_API pxl_status pxl_sums_bytes(const pxl_sums *sums, pxl_bytes *bytes);

/* Checks such bytes and adds them, in any order; if `*sums` is null, to new sums. After a failure
 * the sums are as they were. It takes time for all labels so far, so add many parts as a tree. */
PXL_API pxl_status pxl_sums_add(pxl_sums **sums, pxl_bytes bytes);

/* Gives measure's table of the whole image, once the parts cover it, for the caller to destroy. */
PXL_API pxl_status pxl_sums_tabulate(const pxl_sums *sums, pxl_table **table);

PXL_API void pxl_sums_destroy(pxl_sums **sums);

#ifdef __cplusplus
}
#endif

#endif
