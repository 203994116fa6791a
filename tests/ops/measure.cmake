pixlane_test(ops-measure SOURCES measure.c LIBRARIES pixlane-testing LABELS kernels threads)
