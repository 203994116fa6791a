/* Finding the FFmpeg module. */
#ifndef PXL_IO_VIDEO_LOADER_H
#define PXL_IO_VIDEO_LOADER_H

#include "io/video/module.h"

/* Loads it, once for the process. Every call repeats the first one's result. */
pxl_status pxl_video_load(const pxl_video_module **module);

#endif
