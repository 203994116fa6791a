target_sources(pixlane-objects PRIVATE ops/distance/distance.c)
pixlane_add_kernels(pixlane-kernels distance ops/distance/kernels/module.h)
