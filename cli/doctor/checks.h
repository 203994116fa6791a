/* What the doctor looks at. */
#ifndef CLI_DOCTOR_CHECKS_H
#define CLI_DOCTOR_CHECKS_H

#include "doctor/findings.h"

/* How many times the usual patience a step gets if a driver compiles in it. */
#define COMPILING_PATIENCE 6

#define OPENCL_PACKAGES                                                                        \
    "for NVIDIA, nvidia-opencl-icd (Debian) or xorg-x11-drv-nvidia-cuda (Fedora, from RPM "    \
    "Fusion); "                                                                                \
    "for Intel, intel-opencl-icd (Debian) or intel-opencl (Fedora); for AMD, mesa-opencl-icd " \
    "(Debian) or rocm-opencl (Fedora)"

/* Its driver, and then each of its devices. */
void check_backend(examination *self, const char *backend);

/* On each device that has been found sound. */
void check_egl(examination *self);

void check_vendor_files(examination *self);

/* `folder` is /dev. */
void check_device_nodes(examination *self, const char *folder);

void check_cache(examination *self);

#endif
