/* The `build` functions of the family, whose operations are declared in family.c. */
#ifndef PXL_OPS_MEASURE_MEASURE_H
#define PXL_OPS_MEASURE_MEASURE_H

#include "ops/measure/objects.h"
#include "ops/operation.h"

/* Refuses an input that cannot be labels. */
pxl_status pxl_check_labels(const pxl_step *step);

/* measure's table, for a stage with its inputs. Destroy the table even after a failure. */
pxl_status pxl_tabulate_census(const pxl_stage *stage, const pxl_census *census, pxl_table **table);

pxl_status pxl_build_measure(const pxl_step *step, const pxl_stage **result);
pxl_status pxl_build_paint(const pxl_step *step, const pxl_stage **result);

/* Keeps the labels that the step's options allow, and numbers them anew. */
pxl_status pxl_build_selection(const pxl_step *step, const pxl_stage **result);

pxl_status pxl_build_label_edges(const pxl_step *step, const pxl_stage **result);
pxl_status pxl_build_erode_labels(const pxl_step *step, const pxl_stage **result);
pxl_status pxl_build_colorize(const pxl_step *step, const pxl_stage **result);
pxl_status pxl_build_overlay(const pxl_step *step, const pxl_stage **result);

#endif
