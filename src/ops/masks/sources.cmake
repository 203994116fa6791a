target_sources(pixlane-objects PRIVATE
  ops/masks/family.c
  ops/masks/methods.c
  ops/masks/threshold.c)
