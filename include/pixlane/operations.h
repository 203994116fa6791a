/* The operations that a step can name, and their options. Everything here is thread safe, and all
 * text is constant. Later releases add operations and options, so indexes do not last. */
#ifndef PIXLANE_OPERATIONS_H
#define PIXLANE_OPERATIONS_H

#include <pixlane/status.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Later releases may add values. */
typedef enum pxl_option_type {
    PXL_OPTION_NUMBER = 0,
    PXL_OPTION_AXES = 1, /* a number for every axis, or XxY, or XxYxZ */
    PXL_OPTION_LIST = 2, /* numbers with an x between them */
    PXL_OPTION_CHOICE = 3,
    PXL_OPTION_IMAGE = 4,
    PXL_OPTION_NUMBER_OR_IMAGE = 5,
    PXL_OPTION_TEXT = 6,
} pxl_option_type;

typedef struct pxl_option_info {
    size_t struct_size;
    const char *name;
    const char *help;
    const char *default_value; /* as in a step; null if there is none, or if `help` explains it */
    const char *choices;       /* "box|sphere"; null unless it is a choice */
    double min;                /* of each number; infinite where there is no bound */
    double max;
    pxl_option_type type;
    bool is_integer;
    bool is_required;
} pxl_option_info;

typedef struct pxl_operation_info {
    size_t struct_size;
    const char *name;
    const char *family;  /* a heading for lists: "Geometry" */
    const char *summary; /* one line */
    const char *details; /* may be empty */
    const char *example; /* a whole step */
    size_t option_count; /* without `type`, `as` and `from`, which every step takes */
    bool gives_table;
} pxl_operation_info;

/* Describes the operation at `index`, counting from 0. Returns PXL_END past the last. */
PXL_API pxl_status pxl_operation_describe(size_t index, pxl_operation_info *info);

/* For a misspelt name, the message gives the nearest. */
PXL_API pxl_status pxl_operation_find(const char *name, size_t *index);

/* Returns PXL_END past the operation's last option. */
PXL_API pxl_status pxl_option_describe(size_t operation, size_t index, pxl_option_info *info);

#ifdef __cplusplus
}
#endif

#endif
