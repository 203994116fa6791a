option(PIXLANE_PNG "Read and write PNG if libpng is found" ON)
if(PIXLANE_PNG)
  find_package(PNG 1.6.32)
endif()

# The fuzzers link these objects, to reach parsers that the library does not export.
add_library(pixlane-io-objects OBJECT
  convert.c
  decoder.c
  file_list.c
  frame.c
  metadata.c
  name_template.c
  orientation.c
  output_file.c
  path.c
  pixel_run.c
  read_ahead.c
  reader.c
  recognize.c
  sink.c
  sink_files.c
  source.c
  ../jpeg/tables.c
  camera/choice.c
  camera/frames.c
  camera/mjpeg.c
  camera/modes.c
  camera/node.c
  camera/queue.c
  camera/setting.c
  formats/camera.c
  formats/jpeg_input.c
  formats/jpeg_output.c
  formats/png.c
  formats/pnm.c
  formats/raw.c
  formats/sequence.c
  formats/test_picture.c
  formats/video.c
  formats/y4m.c
  video/feed.c
  video/loader.c)
target_link_libraries(pixlane-io-objects PUBLIC pixlane pixlane-base JPEG::JPEG)
target_compile_definitions(pixlane-io-objects PRIVATE PXL_WITH_PNG=$<BOOL:${PNG_FOUND}>)
if(PNG_FOUND)
  target_link_libraries(pixlane-io-objects PUBLIC PNG::PNG)
endif()

add_library(pixlane-io SHARED)
target_link_libraries(pixlane-io PUBLIC pixlane PRIVATE pixlane-io-objects)
set_target_properties(pixlane-io PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)

add_subdirectory(video)
