# Running tests on the OpenCL drivers that need no GPU. A sanitized build leaves them out: the
# sanitizers would only be watching the drivers' compilers.

set(caches PIXLANE_CACHE=${PROJECT_BINARY_DIR}/kernel-cache
           POCL_CACHE_DIR=${PROJECT_BINARY_DIR}/kernel-cache/pocl)
find_file(POCL_VENDOR_FILE pocl.icd PATHS /etc/OpenCL/vendors)
find_library(OCLGRIND_DRIVER oclgrind-rt-icd PATH_SUFFIXES oclgrind)

# test_on_driver(NAME PROGRAM DRIVER [TEST PROPERTY]…), with `settings` in its environment.
function(test_on_driver name program driver)
  if(PIXLANE_SANITIZE)
    return()
  elseif(NOT driver)
    # In cmocka's words, so that ./dev counts it as skipped.
    add_test(NAME ${name} COMMAND printf "[ RUN      ] ${name}\\n[  SKIPPED ]\\n")
    set_tests_properties(${name} PROPERTIES SKIP_REGULAR_EXPRESSION SKIPPED)
    return()
  endif()
  # A folder with this driver alone. NVIDIA's loader needs the slash at its end.
  get_filename_component(stem ${driver} NAME_WE)
  set(vendors ${PROJECT_BINARY_DIR}/tests/vendors/${stem}/)
  if(driver MATCHES "[.]icd$")
    file(COPY ${driver} DESTINATION ${vendors})
  else()
    file(WRITE ${vendors}${stem}.icd "${driver}\n")
  endif()
  add_test(NAME ${name} COMMAND ${program} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES ${ARGN} ENVIRONMENT
                       "PIXLANE_DEVICE=opencl;OCL_ICD_FILENAMES=;OCL_ICD_VENDORS=${vendors};${caches};${settings}")
endfunction()

# PoCL would otherwise compile each kernel again for every size of launch. The first test compiles
# them for all, and the others wait for it.
function(test_on_pocl name program)
  set(settings POCL_WORK_GROUP_SPECIALIZATION=0)
  if(name STREQUAL jpeg-kernels)
    test_on_driver(pocl-${name} ${program} ${POCL_VENDOR_FILE} COST 1000)
  else()
    test_on_driver(pocl-${name} ${program} ${POCL_VENDOR_FILE} DEPENDS pocl-jpeg-kernels)
  endif()
endfunction()

# test_under_oclgrind(NAME PROGRAM TEST PROPERTY…). Oclgrind only prints what it finds, so the
# properties must judge its output. It cannot interpret all that its optimiser and inliner produce.
function(test_under_oclgrind name program)
  set(settings OCLGRIND_DATA_RACES=1
               "OCLGRIND_BUILD_OPTIONS=-cl-opt-disable -Dalways_inline=noinline")
  test_on_driver(oclgrind-${name} ${program} ${OCLGRIND_DRIVER} ${ARGN})
endfunction()
