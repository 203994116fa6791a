/* The files of a folder, or of a pattern such as "in/%04d.png". */
#ifndef PXL_IO_FILE_LIST_H
#define PXL_IO_FILE_LIST_H

#include <pixlane/io.h>

#include "io/path.h"

typedef struct pxl_file_list {
    char **paths;
    size_t count;
    size_t capacity;
} pxl_file_list;

/* A file that exists is never taken for a pattern, so names may hold percent signs. */
bool pxl_is_sequence(const char *name);

/* Lists in natural order, where 2 comes before 10. Clear the list even after a failure. */
pxl_status pxl_file_list_make(pxl_file_list *list, const char *name,
                              const pxl_source_options *options);
void pxl_file_list_clear(pxl_file_list *list);

/* A pattern's name is what is left without its counter, or else its folder's. */
void pxl_origin_of_sequence(const char *name, pxl_origin *origin);

#endif
