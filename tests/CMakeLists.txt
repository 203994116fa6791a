include(OpenCL.cmake)

# pixlane_test(NAME SOURCES … LIBRARIES … LABELS …) builds tests/test-NAME and registers it.
# Labels: `threads` also runs under ThreadSanitizer, `kernels` on PoCL, and `interpreted` under
# Oclgrind.
function(pixlane_test name)
  cmake_parse_arguments(ARG "" "" "SOURCES;LIBRARIES;LABELS" ${ARGN})
  add_executable(test-${name} ${ARG_SOURCES})
  target_include_directories(test-${name} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_link_libraries(test-${name} PRIVATE ${ARG_LIBRARIES} PkgConfig::CMOCKA)
  set_target_properties(test-${name} PROPERTIES
                        RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  add_test(NAME ${name} COMMAND test-${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES LABELS "${ARG_LABELS}" ENVIRONMENT "${caches}")
  if(kernels IN_LIST ARG_LABELS)
    test_on_pocl(${name} test-${name})
  endif()
  if(interpreted IN_LIST ARG_LABELS)
    test_under_oclgrind(${name} test-${name} COST 500 FAIL_REGULAR_EXPRESSION
                        "data race|Invalid (read|write)|divergence|[Uu]naligned")
  endif()
endfunction()

# The core's tests link its objects, so that they can reach below the public API.
add_library(pixlane-testing STATIC support/picture.c support/reference.c support/target.c
            support/volume.c)
target_include_directories(pixlane-testing PUBLIC .)
target_link_libraries(pixlane-testing PUBLIC pixlane-objects PkgConfig::CMOCKA)

function(core_test path)
  string(REPLACE "/" "-" name ${path})
  pixlane_test(${name} SOURCES ${path}.c LIBRARIES pixlane-testing ${ARGN})
endfunction()

core_test(display/display LABELS kernels)
core_test(base/latency)
core_test(base/text)
core_test(examples/yuv_to_jpeg LABELS threads)
add_dependencies(test-examples-yuv_to_jpeg yuv_to_jpeg)
core_test(examples/uploads)
add_dependencies(test-examples-uploads camera_upload nvbuf_upload)
core_test(image/cuda)
core_test(image/flip LABELS kernels)
core_test(image/upload LABELS kernels threads)
core_test(image/image LABELS kernels)
core_test(jpeg/bytes LABELS kernels)
core_test(jpeg/color LABELS kernels)
core_test(jpeg/encoder LABELS kernels threads)
core_test(jpeg/kernels LABELS kernels interpreted)
core_test(jpeg/random LABELS kernels)
core_test(jpeg/tables LABELS kernels)
core_test(jpeg/threads LABELS kernels threads)
core_test(jpeg/kodak PNG::PNG LABELS kernels)

add_subdirectory(drivers)
add_subdirectory(device)
add_subdirectory(ops)
core_test(pipeline/memory pixlane-step-testing LABELS kernels threads)
core_test(pipeline/parts pixlane-step-testing LABELS kernels)
core_test(pipeline/large)
core_test(pipeline/steps)
pixlane_test(soak SOURCES soak/soak.c soak/worker.c LIBRARIES pixlane-testing
             LABELS kernels threads)
add_subdirectory(peers)
add_subdirectory(nvbuf)
add_subdirectory(io)
add_subdirectory(cli)
add_subdirectory(gl)
add_subdirectory(serve)
add_subdirectory(camera)
add_subdirectory(fuzz)
if(TARGET pixlane-video)
  add_subdirectory(video)
endif()

# A sanitized library exports more, and needs a sanitized program.
if(NOT PIXLANE_SANITIZE)
  foreach(check abi_check deb dependencies prefix)
    add_test(NAME install-${check} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
             COMMAND tests/install/${check}.sh ${PROJECT_BINARY_DIR})
  endforeach()
  # Each writes its list of installed files into the build.
  set_tests_properties(install-deb install-prefix PROPERTIES RESOURCE_LOCK install)
endif()
