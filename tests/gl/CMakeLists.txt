if(NOT TARGET PkgConfig::EPOXY)
  # In cmocka's words, so that ./dev counts it as skipped.
  add_test(NAME gl COMMAND printf "[ RUN      ] gl\\n[  SKIPPED ]\\n")
  set_tests_properties(gl PROPERTIES SKIP_REGULAR_EXPRESSION SKIPPED)
  return()
endif()

add_library(gl-test-support STATIC rig.c)
target_link_libraries(gl-test-support PUBLIC pixlane-testing PkgConfig::EPOXY)

# Each runs again by the direct path, with the stand-in for CUDA.
function(gl_test name)
  pixlane_test(gl-${name} SOURCES ${name}.c LIBRARIES gl-test-support ${ARGN})
  add_dependencies(test-gl-${name} stand-ins)
  add_test(NAME direct-gl-${name} COMMAND test-gl-${name})
  set_tests_properties(direct-gl-${name} PROPERTIES ENVIRONMENT
    "PIXLANE_DEVICE=cuda;STAND_IN_CUDA=draws=1;LD_LIBRARY_PATH=${PROJECT_BINARY_DIR}/tests/drivers/cuda-gl")
endfunction()

gl_test(adopted)
gl_test(cycles)
gl_test(errors)
gl_test(formats)
gl_test(frames LABELS kernels)

find_package(X11)
if(X11_FOUND)
  pixlane_test(gl-glx SOURCES glx.c LIBRARIES gl-test-support X11::X11)
endif()

pixlane_test(gl-sinks SOURCES sinks.c LIBRARIES io-test-support PkgConfig::EPOXY)

pixlane_test(gl-programs SOURCES programs.c LIBRARIES cli-test-support JPEG::JPEG)
add_dependencies(test-gl-programs egl_to_jpeg)
