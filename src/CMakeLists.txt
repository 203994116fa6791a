# Helpers with no state, which libpixlane-io and the command compile in too.
add_library(pixlane-base STATIC base/platform.c base/sized_struct.c base/text.c)
target_include_directories(pixlane-base PUBLIC ${PROJECT_SOURCE_DIR}/include .)
target_link_libraries(pixlane-base PUBLIC Threads::Threads ${CMAKE_DL_LIBS} m)

add_library(pixlane-objects OBJECT
  base/error.c
  device/buffer.c
  device/choose.c
  device/cpu/backend.c
  device/cpu/pool.c
  device/cuda/backend.c
  device/cuda/driver.c
  device/cuda/errors.c
  device/device.c
  device/queue.c
  image/copy.c
  image/cuda_wrap.c
  image/format.c
  image/image.c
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
  jpeg/tables.c)
pixlane_add_kernels(pixlane-objects jpeg jpeg/kernels/module.h)
target_compile_definitions(pixlane-objects PRIVATE PXL_VERSION_TEXT="${PROJECT_VERSION}"
                           PXL_HAS_CUDA_KERNELS=${PIXLANE_HAS_CUDA_KERNELS})
target_link_libraries(pixlane-objects PUBLIC pixlane-base JPEG::JPEG)

add_library(pixlane SHARED)
target_link_libraries(pixlane PRIVATE pixlane-objects)
target_include_directories(pixlane PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                          $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
set_target_properties(pixlane PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)
