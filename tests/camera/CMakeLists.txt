# Beside the stand-in drivers. Tests link it, and preload it into the command.
add_library(camera-double SHARED double.c)
target_include_directories(camera-double PRIVATE ..)
target_link_libraries(camera-double PRIVATE Threads::Threads)
set_target_properties(camera-double PROPERTIES
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/drivers/camera)

pixlane_test(camera-capture SOURCES test_capture.c LIBRARIES camera-double cli-test-support
             LABELS threads)
pixlane_test(camera-mjpeg SOURCES test_mjpeg.c LIBRARIES camera-double cli-test-support
             LABELS threads)

# An emulated machine is too slow for the sanitizers, which watch the double instead.
if(NOT PIXLANE_SANITIZE)
  add_executable(vivid-tests vivid.c vivid_pictures.c vivid_failures.c)
  target_link_libraries(vivid-tests PRIVATE cli-test-support m)
  set_target_properties(vivid-tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  add_test(NAME camera-vivid COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/vivid.sh ${PROJECT_BINARY_DIR})
  set_tests_properties(camera-vivid PROPERTIES SKIP_RETURN_CODE 77 COST 400)
endif()
