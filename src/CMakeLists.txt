# Helpers with no state, which libpixlane-io and the command compile in too.
add_library(pixlane-base STATIC base/platform_$<IF:$<BOOL:${WIN32}>,windows,posix>.c
            base/latency.c base/processor.c base/shelf.c base/sized_struct.c base/streaming.c
            base/text.c base/zeros.c)
target_include_directories(pixlane-base PUBLIC ${PROJECT_SOURCE_DIR}/include .)
target_link_libraries(pixlane-base PUBLIC Threads::Threads ${CMAKE_DL_LIBS} m)

# By themselves, so that the tests' stand-in drivers can run them too.
add_library(pixlane-kernels STATIC)
pixlane_add_kernels(pixlane-kernels self_test device/kernels/self_test.h)
pixlane_add_kernels(pixlane-kernels display display/kernels/module.h)
pixlane_add_kernels(pixlane-kernels flip image/kernels/flip.h)
pixlane_add_kernels(pixlane-kernels jpeg jpeg/kernels/module.h)
pixlane_add_kernels(pixlane-kernels tiler graph/kernels/shift.h)
target_link_libraries(pixlane-kernels PUBLIC pixlane-base)

add_library(pixlane-objects OBJECT
  base/error.c
  device/buffer.c
  device/cache.c
  device/choose.c
  device/cpu/backend.c
  device/cpu/pool.c
  device/cuda/backend.c
  device/cuda/driver.c
  device/cuda/errors.c
  device/cuda/memory.c
  device/cuda/queue.c
  device/cuda/sharing.c
  device/device.c
  device/event.c
  device/list.c
  device/opencl/backend.c
  device/opencl/describe.c
  device/opencl/driver.c
  device/opencl/errors.c
  device/opencl/program.c
  device/opencl/queue.c
  device/queue.c
  device/registration.c
  device/self_test.c
  device/sharing.c
  device/slicer.c
  device/staging.c
  display/displayer.c
  display/shape.c
  display/stretch.c
  display/tone.c
  graph/estimate.c
  graph/fit.c
  graph/graph.c
  graph/pass.c
  graph/plan.c
  graph/runner.c
  graph/schedule.c
  graph/store.c
  graph/survey.c
  graph/table.c
  graph/tile.c
  graph/trace.c
  graph/transfer.c
  graph/workspace.c
  gl/attachment.c
  gl/context.c
  gl/driver.c
  gl/egl.c
  gl/formats.c
  gl/headless.c
  gl/pixel_buffer.c
  gl/shader.c
  gl/state.c
  gl/storage.c
  gl/transfer.c
  image/copy.c
  image/cuda_wrap.c
  image/external.c
  image/flip.c
  image/format.c
  image/image.c
  image/image_pool.c
  image/lend.c
  image/notifier.c
  image/uploader.c
  image/view.c
  jpeg/color.c
  jpeg/encoder.c
  jpeg/frame.c
  jpeg/header.c
  jpeg/host_rows.c
  jpeg/kernel_engine.c
  jpeg/libjpeg_engine.c
  jpeg/pass.c
  jpeg/plan.c
  jpeg/settings.c
  jpeg/source.c
  jpeg/tables.c
  ops/operations.c
  pipeline/alpha.c
  pipeline/build.c
  pipeline/pipeline.c
  pipeline/recipe.c
  pipeline/step_text.c
  pipeline/sums.c)
target_compile_definitions(pixlane-objects PRIVATE PXL_VERSION_TEXT="${PROJECT_VERSION}"
                           PXL_CUDA_CODE="${PIXLANE_CUDA_CODE}"
                           PXL_CUDA_OLDEST_DRIVER=${PIXLANE_CUDA_OLDEST_DRIVER})
target_link_libraries(pixlane-objects PUBLIC pixlane-base pixlane-kernels JPEG::JPEG)

foreach(family values linear rank geometry distance masks labels measure)
  include(ops/${family}/sources.cmake)
endforeach()

add_library(pixlane SHARED)
target_link_libraries(pixlane PRIVATE pixlane-objects)
target_include_directories(pixlane PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                          $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
set_target_properties(pixlane PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)
