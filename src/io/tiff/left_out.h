#ifndef PXL_IO_TIFF_LEFT_OUT_H
#define PXL_IO_TIFF_LEFT_OUT_H

#define PXL_TIFF_LEFT_OUT "this build has no TIFF support; install libtiff-dev and build again"

#endif
