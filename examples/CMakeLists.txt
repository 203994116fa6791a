add_executable(camera_upload camera_upload.c)
target_link_libraries(camera_upload PRIVATE pixlane Threads::Threads)
add_executable(yuv_to_jpeg yuv_to_jpeg.c)
target_link_libraries(yuv_to_jpeg PRIVATE pixlane Threads::Threads)

add_executable(big_blur big_blur.c)
target_link_libraries(big_blur PRIVATE pixlane-io)
add_executable(video_to_jpeg video_to_jpeg.c)
target_link_libraries(video_to_jpeg PRIVATE pixlane-io)

if(PKG_CONFIG_FOUND)
  pkg_check_modules(EPOXY IMPORTED_TARGET GLOBAL epoxy)
endif()
if(TARGET PkgConfig::EPOXY)
  add_executable(egl_to_jpeg egl_to_jpeg.c)
  target_link_libraries(egl_to_jpeg PRIVATE pixlane PkgConfig::EPOXY)
  set_target_properties(egl_to_jpeg PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
endif()
if(TARGET egl_to_jpeg AND PIXLANE_NVCC AND PIXLANE_USE_NVCC AND NOT PIXLANE_SANITIZE)
  set(source ${CMAKE_CURRENT_SOURCE_DIR}/egl_to_cuda.cu)
  add_custom_command(OUTPUT egl_to_cuda DEPENDS ${source} egl_scene.h pixlane VERBATIM
    COMMAND ${PIXLANE_NVCC} -O2 ${source} -o egl_to_cuda -I${PROJECT_SOURCE_DIR}/include
            ${EPOXY_CFLAGS} ${EPOXY_LDFLAGS} -L${PROJECT_BINARY_DIR} -lpixlane
            -Xlinker -rpath,$ORIGIN/..)
  add_custom_target(egl-to-cuda ALL DEPENDS egl_to_cuda)
endif()
