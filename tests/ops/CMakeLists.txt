foreach(family values linear rank geometry distance measure)
  include(${family}.cmake)
endforeach()

add_library(pixlane-step-testing STATIC placed.c random_step.c)
target_link_libraries(pixlane-step-testing PUBLIC pixlane-testing)
pixlane_test(ops-every_operation SOURCES every_operation.c LIBRARIES pixlane-step-testing
             LABELS kernels)
pixlane_test(ops-labels SOURCES labels.c LIBRARIES pixlane-testing LABELS kernels)

# The least that OpenCL 1.2 promises of group memory, and lanes that are no power of two.
set(drivers ${PROJECT_BINARY_DIR}/tests/drivers/opencl)
add_dependencies(test-ops-every_operation stand-ins)
add_test(NAME small-gpu-every_operation COMMAND test-ops-every_operation)
set_tests_properties(small-gpu-every_operation PROPERTIES ENVIRONMENT
  "PIXLANE_DEVICE=opencl;OCL_ICD_FILENAMES=;OCL_ICD_VENDORS=${drivers}/;LD_LIBRARY_PATH=${drivers};STAND_IN_OPENCL=lanes=96,local=32768;${caches}")
