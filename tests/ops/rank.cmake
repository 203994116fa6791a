pixlane_test(ops-rank SOURCES rank.c LIBRARIES pixlane-testing LABELS kernels)
