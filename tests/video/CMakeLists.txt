# Without the ffmpeg command there are no clips, and the tests that need them skip.
find_program(PIXLANE_FFMPEG ffmpeg)
add_library(video-test-support STATIC clips.c)
target_link_libraries(video-test-support PUBLIC cli-test-support m)
if(PIXLANE_FFMPEG)
  set(clips ${PROJECT_BINARY_DIR}/tests/clips)
  add_custom_command(OUTPUT ${clips}/made DEPENDS make_clips.sh VERBATIM
                     COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/make_clips.sh ${clips})
  add_custom_target(video-clips DEPENDS ${clips}/made)
  add_dependencies(video-test-support video-clips)
endif()
add_dependencies(video-test-support video_to_jpeg stand-ins)

pixlane_test(video-command SOURCES test_command.c LIBRARIES video-test-support)
pixlane_test(video-devices SOURCES test_devices.c LIBRARIES video-test-support LABELS kernels)
pixlane_test(video-failures SOURCES test_failures.c LIBRARIES video-test-support)
pixlane_test(video-network SOURCES test_network.c server.c LIBRARIES video-test-support
             LABELS threads)
pixlane_test(video-pictures SOURCES test_pictures.c LIBRARIES video-test-support)
pixlane_test(video-time SOURCES test_time.c LIBRARIES video-test-support)
