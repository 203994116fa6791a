/* What sinks need to know of an input in order to name its outputs. */
#ifndef PXL_IO_SOURCE_H
#define PXL_IO_SOURCE_H

#include <pixlane/io.h>

#include "io/path.h"

void pxl_origin_of_input(const char *name, pxl_origin *origin);

/* Copies and checks the caller's options. */
pxl_status pxl_source_options_read(pxl_source_options *ours, const pxl_source_options *theirs);

#endif
