target_sources(pixlane-objects PRIVATE
  ops/geometry/family.c
  ops/geometry/fold.c
  ops/geometry/move.c
  ops/geometry/resample.c
  ops/geometry/resize.c
  ops/geometry/transform.c
  ops/geometry/warp.c)
pixlane_add_kernels(pixlane-kernels geometry ops/geometry/kernels/module.h)
pixlane_add_kernels(pixlane-kernels geometry_rows ops/geometry/rows/module.h CPU_ONLY)
