add_library(trial-kernels STATIC)
pixlane_add_kernels(trial-kernels trial kernels/trial.h)
target_link_libraries(trial-kernels PUBLIC pixlane-base)

add_library(stand-in-support STATIC stand_ins.c)
target_link_libraries(stand-in-support PUBLIC pixlane-testing)
add_dependencies(stand-in-support stand-ins)

pixlane_test(device-allocations SOURCES allocations.c LIBRARIES pixlane-testing LABELS kernels)
target_link_options(test-device-allocations PRIVATE
  -Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=posix_memalign,--wrap=free)
pixlane_test(device-cache SOURCES cache.c LIBRARIES stand-in-support)
pixlane_test(device-cycles SOURCES cycles.c LIBRARIES pixlane-testing LABELS kernels threads)
pixlane_test(device-faults SOURCES faults.c LIBRARIES stand-in-support)
pixlane_test(device-ptx SOURCES ptx.c LIBRARIES pixlane-kernels)
target_include_directories(test-device-ptx PRIVATE ${PROJECT_BINARY_DIR}/tests/drivers)
target_compile_definitions(test-device-ptx PRIVATE
                           BUILT_WITH_CLANG=$<BOOL:${PIXLANE_PTX_COMPILER}>)
pixlane_test(device-slicer SOURCES slicer.c LIBRARIES pixlane-testing trial-kernels LABELS kernels)

add_executable(racy-kernel race.c)
target_link_libraries(racy-kernel PRIVATE pixlane-objects trial-kernels)
set_target_properties(racy-kernel PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
test_under_oclgrind(finds-a-race racy-kernel PASS_REGULAR_EXPRESSION "data race")
