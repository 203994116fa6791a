# Peers are linked here and nowhere else.
find_package(PNG REQUIRED)
add_executable(jpeg-race jpeg_race.c timing.c with_libjpeg.c with_pixlane.c workload.c)
target_link_libraries(jpeg-race PRIVATE pixlane JPEG::JPEG PNG::PNG Threads::Threads m)

# A CUDA toolkit, or the folder into which ./dev unpacks NVIDIA's wheels.
find_path(NVJPEG_INCLUDE nvjpeg.h HINTS ${PIXLANE_PEERS}/nvidia/cu13/include /usr/local/cuda/include)
if(NVJPEG_INCLUDE)
  set(folders ${NVJPEG_INCLUDE}/../lib ${NVJPEG_INCLUDE}/../lib64)
  find_library(NVJPEG_LIBRARY NAMES nvjpeg libnvjpeg.so.13 HINTS ${folders})
  find_library(CUDART_LIBRARY NAMES cudart libcudart.so.13 HINTS ${folders})
  target_sources(jpeg-race PRIVATE with_nvjpeg.c)
  target_compile_definitions(jpeg-race PRIVATE HAVE_NVJPEG)
  target_include_directories(jpeg-race SYSTEM PRIVATE ${NVJPEG_INCLUDE})
  target_link_libraries(jpeg-race PRIVATE ${NVJPEG_LIBRARY} ${CUDART_LIBRARY})
endif()

if(TARGET pixlane-video)
  add_executable(video-race video_race.c with_nvdec.c)
  target_link_libraries(video-race PRIVATE pixlane-io PkgConfig::FFMPEG Threads::Threads)
  set_target_properties(video-race PROPERTIES BUILD_RPATH $ORIGIN/pixlane-${PROJECT_VERSION})
  add_dependencies(video-race pixlane-cli)
endif()

if(TARGET pixlane-http)
  add_executable(serve-crowd serve_crowd.c)
  target_link_libraries(serve-crowd PRIVATE pixlane-base)
  add_dependencies(serve-crowd pixlane-cli)
endif()
