pixlane_test(ops-geometry SOURCES geometry.c LIBRARIES pixlane-testing LABELS kernels)
