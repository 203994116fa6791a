# The module that holds all use of FFmpeg. It has the same place beside libpixlane-io in the build
# and once installed.
option(PIXLANE_VIDEO "Read video if FFmpeg's libraries, 5.1 or later, are found" ON)
if(PIXLANE_VIDEO)
  find_package(PkgConfig)
endif()
if(PIXLANE_VIDEO AND PKG_CONFIG_FOUND)
  pkg_check_modules(FFMPEG IMPORTED_TARGET GLOBAL libavformat>=59.27 libavcodec>=59.37
                    libavutil>=57.28 libswscale>=6.7)
endif()
if(NOT PIXLANE_VIDEO OR NOT FFMPEG_FOUND)
  message(STATUS "Building without video (it needs pkg-config and FFmpeg's libraries)")
  return()
endif()

add_library(pixlane-video MODULE
  ffmpeg/access.c
  ffmpeg/codec.c
  ffmpeg/container.c
  ffmpeg/log.c
  ffmpeg/module.c
  ffmpeg/nvdec.c
  ffmpeg/pixels.c
  ffmpeg/tags.c
  ffmpeg/timeline.c)
target_link_libraries(pixlane-video PRIVATE pixlane pixlane-base PkgConfig::FFMPEG)
set(folder pixlane-${PROJECT_VERSION})
# A bundle has its FFmpeg in the module's folder.
set_target_properties(pixlane-video PROPERTIES PREFIX "" OUTPUT_NAME video BUILD_RPATH "$ORIGIN"
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${folder}
                      INSTALL_RPATH "$ORIGIN/.." INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS pixlane-video LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR}/${folder})
add_dependencies(pixlane-io pixlane-video)

string(REGEX MATCH "^[0-9]+" avutil_major ${FFMPEG_libavutil_VERSION})
target_compile_definitions(pixlane-io-objects PRIVATE PXL_VIDEO_MODULE="${folder}/video.so"
                           PXL_AVUTIL_LIBRARY="libavutil.so.${avutil_major}")
