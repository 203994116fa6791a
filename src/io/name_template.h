/* Output names with fields in them, such as "out/{name}_%04d.jpg". */
#ifndef PXL_IO_NAME_TEMPLATE_H
#define PXL_IO_NAME_TEMPLATE_H

#include "io/path.h"

enum {
    PXL_FIELD_COUNTER = 1 << 0,
    PXL_FIELD_FRAME = 1 << 1,
    PXL_FIELD_TIME = 1 << 2,
    PXL_FIELD_NAME = 1 << 3,
    PXL_FIELD_DIR = 1 << 4,
    PXL_FIELD_STREAM = 1 << 5,
    PXL_FIELD_CHANNEL = 1 << 6,
    PXL_FIELDS_OF_A_FRAME = PXL_FIELD_COUNTER | PXL_FIELD_FRAME | PXL_FIELD_TIME,
};

typedef struct pxl_name_values {
    const pxl_origin *origin;
    uint64_t counter;
    uint64_t frame;
    double time;
    uint64_t stream;
    uint64_t channel;
} pxl_name_values;

/* Says which fields a template uses, or what is wrong with it. */
pxl_status pxl_template_check(const char *template, unsigned *fields);

pxl_status pxl_template_expand(const char *template, const pxl_name_values *values,
                               char path[PXL_PATH_SIZE]);

#endif
