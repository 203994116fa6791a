/* The `build` functions of the family's operations, which family.c declares to users. */
#ifndef PXL_OPS_VALUES_STEPS_H
#define PXL_OPS_VALUES_STEPS_H

#include "ops/operation.h"

/* convert.c */
pxl_status pxl_build_convert(const pxl_step *step, const pxl_stage **result);

/* rescale.c */
pxl_status pxl_build_rescale(const pxl_step *step, const pxl_stage **result);

/* arithmetic.c. The variant of the first is a pxl_arithmetic. */
pxl_status pxl_build_arithmetic(const pxl_step *step, const pxl_stage **result);
pxl_status pxl_build_clamp(const pxl_step *step, const pxl_stage **result);
pxl_status pxl_build_power(const pxl_step *step, const pxl_stage **result);
pxl_status pxl_build_absolute(const pxl_step *step, const pxl_stage **result);
pxl_status pxl_build_invert(const pxl_step *step, const pxl_stage **result);
pxl_status pxl_build_log(const pxl_step *step, const pxl_stage **result);
pxl_status pxl_build_compare(const pxl_step *step, const pxl_stage **result);

/* The choices of `is`, in the order of arithmetic.c's table. */
#define PXL_COMPARISONS "greater|less|equal|greater-or-equal|less-or-equal|not-equal"

/* statistics.c */
pxl_status pxl_build_statistics(const pxl_step *step, const pxl_stage **result);
pxl_status pxl_build_histogram(const pxl_step *step, const pxl_stage **result);

/* The options `min` and `max`, which are NaN where they were not given. */
static inline pxl_status pxl_step_ends(const pxl_step *step, double ends[2])
{
    for (unsigned i = 0; i < 2; i++) {
        const pxl_value *value = pxl_step_value(step, i ? "max" : "min");
        ends[i] = value->is_given ? value->numbers[0] : NAN;
    }
    if (ends[0] > ends[1])
        return PXL_FAIL(PXL_ERROR_ARGUMENT, "'min' is above 'max'; swap them");
    return PXL_OK;
}

#endif
