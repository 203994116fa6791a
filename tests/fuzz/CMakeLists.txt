option(PIXLANE_FUZZ "Build the libFuzzer harnesses (needs clang)" OFF)
if(NOT PIXLANE_FUZZ OR NOT CMAKE_C_COMPILER_ID MATCHES "Clang")
  return()
endif()

# Each test is a short seeded run from an empty corpus. For a long run, give the program a folder.
foreach(name arguments exif input_list jpeg mjpeg output_names pnm steps tiff tiff_description y4m)
  string(REPLACE "_" "-" target fuzz-${name})
  add_executable(${target} fuzz_${name}.c fuzz.c)
  target_link_libraries(${target} PRIVATE pixlane-io-objects pixlane-cli-parsers)
  target_compile_options(${target} PRIVATE -fsanitize=fuzzer)
  target_link_options(${target} PRIVATE -fsanitize=fuzzer)
  set_target_properties(${target} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  add_test(NAME ${target} COMMAND sh -c [[rm -rf "$1" && mkdir "$1" && exec "$0" -seed=1 \
    -runs=50000 -max_total_time=5 -max_len=6000 -timeout=20 -malloc_limit_mb=256 "$1"]]
    $<TARGET_FILE:${target}> ${CMAKE_CURRENT_BINARY_DIR}/corpus-${name})
  set_tests_properties(${target} PROPERTIES LABELS fuzz)
endforeach()
