target_sources(pixlane-objects PRIVATE ops/rank/bit_planes.c ops/rank/box.c ops/rank/columns.c
               ops/rank/histogram.c ops/rank/median.c ops/rank/operations.c ops/rank/order.c
               ops/rank/sliding.c ops/rank/small_median.c ops/rank/sphere.c ops/rank/window.c)
pixlane_add_kernels(pixlane-kernels rank_extremes ops/rank/kernels/module.h)
pixlane_add_kernels(pixlane-kernels rank_masks ops/rank/mask_kernels/module.h)
pixlane_add_kernels(pixlane-kernels rank_medians ops/rank/median_kernels/module.h)
pixlane_add_kernels(pixlane-kernels rank_networks ops/rank/network_kernels/module.h)
pixlane_add_kernels(pixlane-kernels rank_order ops/rank/order_kernels/module.h CPU_ONLY)
pixlane_add_kernels(pixlane-kernels rank_rows ops/rank/row_kernels/module.h CPU_ONLY)
# As C, these run in tests and for what is rare, so they had better compile quickly.
set_property(SOURCE ${CMAKE_CURRENT_BINARY_DIR}/rank_extremes_module.c
                    ${CMAKE_CURRENT_BINARY_DIR}/rank_networks_module.c
             APPEND PROPERTY COMPILE_OPTIONS -O1)
