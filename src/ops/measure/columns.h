/* An object's measurements, from its sums. */
#ifndef PXL_OPS_MEASURE_COLUMNS_H
#define PXL_OPS_MEASURE_COLUMNS_H

#include "ops/measure/objects.h"

enum pxl_measurement {
    COLUMN_LABEL,
    COLUMN_AREA,
    COLUMN_CENTROID,
    COLUMN_LOW = COLUMN_CENTROID + 3,
    COLUMN_HIGH = COLUMN_LOW + 3,
    COLUMN_MEAN = COLUMN_HIGH + 3, /* from here on they need an intensity image */
    COLUMN_LEAST,
    COLUMN_MOST,
    COLUMN_SUM,
    COLUMN_DEVIATION,
    COLUMN_COUNT,
};

#define PXL_COLUMN_NAMES                                                               \
    "label|area|centroid_x|centroid_y|centroid_z|min_x|min_y|min_z|max_x|max_y|max_z|" \
    "intensity_mean|intensity_min|intensity_max|intensity_sum|intensity_std"

typedef union pxl_cell {
    int64_t integer;
    double real;
} pxl_cell;

typedef struct pxl_columns {
    pxl_sample_type label_type;
    pxl_sample_type intensity_type; /* none without that image */
    unsigned count;
    bool is_integer[COLUMN_COUNT];
} pxl_columns;

/* For a stage whose inputs are labels and perhaps intensities. */
pxl_columns pxl_columns_of(const pxl_stage *stage);

void pxl_column_name(unsigned column, char name[32]);

/* The largest exponent among floats, from the keys of the least and the greatest. */
uint32_t pxl_peak_between(uint32_t least, uint32_t most);

typedef struct pxl_rows {
    _Alignas(PXL_CACHE_LINE) pxl_cell cells[COLUMN_COUNT][PXL_OBJECTS_PER_VISIT];
} pxl_rows;

void pxl_measure_objects(const pxl_columns *columns, const pxl_object *objects, size_t count,
                         pxl_rows *rows);

#endif
