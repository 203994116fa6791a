pixlane_add_kernels(pixlane-kernels values ops/values/kernels/module.h)
target_sources(pixlane-objects PRIVATE
  ops/values/arithmetic.c
  ops/values/channels.c
  ops/values/convert.c
  ops/values/family.c
  ops/values/map.c
  ops/values/recipes.c
  ops/values/recolor.c
  ops/values/rescale.c
  ops/values/statistics.c
  ops/values/tally.c)
