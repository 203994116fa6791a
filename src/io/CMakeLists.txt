option(PIXLANE_PNG "Read and write PNG if libpng is found" ON)
if(PIXLANE_PNG)
  find_package(PNG 1.6.32 QUIET)
endif()
if(NOT PNG_FOUND)
  pixlane_left_out(PNG PIXLANE_PNG png)
endif()
option(PIXLANE_TIFF "Read and write TIFF if libtiff is found" ON)
if(PIXLANE_TIFF)
  find_package(TIFF 4.1 QUIET)
endif()
if(NOT TIFF_FOUND)
  pixlane_left_out(TIFF PIXLANE_TIFF tiff)
endif()

# The fuzzers link these objects, to reach parsers that the library does not export.
add_library(pixlane-io-objects OBJECT
  convert.c
  decoder.c
  file_list.c
  frame.c
  frame_parts.c
  metadata.c
  name_template.c
  orientation.c
  output_file.c
  path.c
  pixel_run.c
  plain_rows.c
  random_access.c
  rate.c
  read_ahead.c
  reader.c
  recognize.c
  sink.c
  sink_channels.c
  sink_display.c
  sink_files.c
  sink_pictures.c
  source.c
  spill.c
  ../jpeg/tables.c
  camera/choice.c
  camera/frames.c
  camera/mjpeg.c
  camera/modes.c
  camera/node.c
  camera/queue.c
  camera/setting.c
  flow/aspect.c
  flow/flow.c
  flow/memory.c
  flow/operands.c
  flow/run.c
  formats/camera.c
  formats/jpeg_input.c
  formats/jpeg_output.c
  formats/png.c
  formats/pnm.c
  formats/raw.c
  formats/sequence.c
  formats/table.c
  formats/test_picture.c
  formats/tiff_input.c
  formats/tiff_output.c
  formats/video.c
  formats/y4m.c
  table/blocks.c
  table/number_text.c
  table/rows.c
  tiff/description.c
  tiff/imagej.c
  tiff/ome.c
  tiff/quantity.c
  tiff/shaped.c
  tiff/xml.c
  video/feed.c
  video/loader.c)
target_link_libraries(pixlane-io-objects PUBLIC pixlane pixlane-base JPEG::JPEG)
target_compile_definitions(pixlane-io-objects PRIVATE PXL_WITH_PNG=$<BOOL:${PNG_FOUND}>)
if(PNG_FOUND)
  target_link_libraries(pixlane-io-objects PUBLIC PNG::PNG)
endif()
target_compile_definitions(pixlane-io-objects PRIVATE PXL_WITH_TIFF=$<BOOL:${TIFF_FOUND}>)
if(TIFF_FOUND)
  target_sources(pixlane-io-objects PRIVATE tiff/arrange.c tiff/directories.c tiff/file.c
                 tiff/handle.c tiff/page.c tiff/pieces.c tiff/region.c tiff/resolution.c
                 tiff/samples.c tiff/slot.c)
  target_link_libraries(pixlane-io-objects PUBLIC TIFF::TIFF)
endif()

add_library(pixlane-io SHARED)
target_link_libraries(pixlane-io PUBLIC pixlane PRIVATE pixlane-io-objects)
set_target_properties(pixlane-io PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)

add_subdirectory(video)
