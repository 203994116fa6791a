# The fuzzers link the parsers too.
add_library(pixlane-cli-parsers OBJECT arguments.c input_list.c options.c report.c values.c)
target_include_directories(pixlane-cli-parsers PUBLIC .)
target_link_libraries(pixlane-cli-parsers PUBLIC pixlane pixlane-base)

add_executable(pixlane-cli
  bench/bench.c
  bench/bus.c
  bench/cameras.c
  bench/ingest.c
  bench/jpeg.c
  camera_info.c
  claims.c
  devices.c
  doctor/backends.c
  doctor/doctor.c
  doctor/findings.c
  doctor/system.c
  doctor/vendors.c
  drivers.c
  help.c
  info.c
  interrupt.c
  main.c
  run.c
  stats.c
  stream.c
  summary.c
  workers.c)
target_link_libraries(pixlane-cli PRIVATE pixlane-cli-parsers pixlane-io)
set_target_properties(pixlane-cli PROPERTIES OUTPUT_NAME pixlane)

add_subdirectory(serve)
