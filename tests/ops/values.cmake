pixlane_test(ops-values SOURCES values.c LIBRARIES pixlane-testing LABELS kernels)
