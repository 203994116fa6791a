target_sources(pixlane-objects PRIVATE
  ops/linear/ball.c
  ops/linear/blur.c
  ops/linear/gaussian.c
  ops/linear/operations.c
  ops/linear/slide.c
  ops/linear/stencil.c
  ops/linear/window.c)
pixlane_add_kernels(pixlane-kernels blur ops/linear/blur/module.h)
pixlane_add_kernels(pixlane-kernels blur_rows ops/linear/blur_rows/module.h CPU_ONLY)
pixlane_add_kernels(pixlane-kernels stencil ops/linear/stencil/module.h)
pixlane_add_kernels(pixlane-kernels window ops/linear/window/module.h)
