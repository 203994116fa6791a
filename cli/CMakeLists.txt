# The fuzzers link the parsers too.
add_library(pixlane-cli-parsers OBJECT arguments.c input_list.c options.c report.c values.c)
target_include_directories(pixlane-cli-parsers PUBLIC .)
target_link_libraries(pixlane-cli-parsers PUBLIC pixlane pixlane-base)

add_executable(pixlane-cli
  bench/bench.c
  bench/bus.c
  bench/cameras.c
  bench/filters.c
  bench/ingest.c
  bench/jpeg.c
  bench/noise.c
  bench/trial.c
  bench/verify.c
  camera_info.c
  claims.c
  devices.c
  doctor/backends.c
  doctor/doctor.c
  doctor/egl.c
  doctor/findings.c
  doctor/system.c
  doctor/vendors.c
  drivers.c
  figures.c
  help.c
  info.c
  interrupt.c
  look_ahead.c
  main.c
  ops.c
  run.c
  stats.c
  steps.c
  stream.c
  summary.c
  workers.c)
target_link_libraries(pixlane-cli PRIVATE pixlane-cli-parsers pixlane-io)
set_target_properties(pixlane-cli PROPERTIES OUTPUT_NAME pixlane)

add_subdirectory(serve)
add_subdirectory(shell)
