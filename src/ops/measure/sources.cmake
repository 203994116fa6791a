pixlane_add_kernels(pixlane-kernels measure ops/measure/kernels/module.h)
target_sources(pixlane-objects PRIVATE
  ops/measure/census.c
  ops/measure/columns.c
  ops/measure/draw.c
  ops/measure/family.c
  ops/measure/measure.c
  ops/measure/narrow.c
  ops/measure/objects.c
  ops/measure/parts.c
  ops/measure/select.c
  ops/measure/sums.c)
