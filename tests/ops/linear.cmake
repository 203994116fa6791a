pixlane_test(ops-linear SOURCES linear.c LIBRARIES pixlane-testing LABELS kernels)
# Only the test that is small enough; the escaped semicolon gives the program its argument.
test_under_oclgrind(ops-linear "test-ops-linear\;turning" FAIL_REGULAR_EXPRESSION
                    "data race|Invalid (read|write)|divergence|[Uu]naligned")
