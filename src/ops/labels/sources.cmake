pixlane_add_kernels(pixlane-kernels labels ops/labels/kernels/module.h)
pixlane_add_kernels(pixlane-kernels labels_rows ops/labels/rows/module.h CPU_ONLY)
target_sources(pixlane-objects PRIVATE
  ops/labels/bit_plane.c
  ops/labels/components.c
  ops/labels/growth.c
  ops/labels/maxima.c
  ops/labels/operations.c
  ops/labels/seams.c
  ops/labels/settle.c
  ops/labels/watershed.c)
