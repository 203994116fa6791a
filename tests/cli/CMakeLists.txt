add_library(cli-test-support STATIC drivers.c shell.c)
target_link_libraries(cli-test-support PUBLIC io-test-support)
add_dependencies(cli-test-support pixlane-cli stand-ins)

pixlane_test(cli-arguments SOURCES test_arguments.c LIBRARIES cli-test-support)
pixlane_test(cli-claims LIBRARIES io-test-support pixlane-cli-parsers
             SOURCES test_claims.c ../../cli/claims.c)
pixlane_test(cli-devices SOURCES test_devices.c LIBRARIES cli-test-support)
pixlane_test(cli-doctor LIBRARIES cli-test-support pixlane-cli-parsers
             SOURCES test_doctor.c ../../cli/doctor/findings.c ../../cli/doctor/system.c)
pixlane_test(cli-failures SOURCES test_failures.c LIBRARIES cli-test-support LABELS threads)
pixlane_test(cli-peers SOURCES test_peers.c LIBRARIES cli-test-support)
pixlane_test(cli-streams SOURCES test_streams.c LIBRARIES cli-test-support LABELS threads)
pixlane_test(cli-run SOURCES test_run.c LIBRARIES cli-test-support LABELS threads)
pixlane_test(cli-steps SOURCES test_steps.c LIBRARIES cli-test-support LABELS kernels threads)
