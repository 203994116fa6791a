pixlane_test(ops-distance SOURCES distance.c LIBRARIES pixlane-testing LABELS kernels)
