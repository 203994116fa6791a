# The module that holds all use of FFmpeg. It has the same place beside libpixlane-io in the build
# and once installed.
option(PIXLANE_VIDEO "Read video if FFmpeg's libraries, 5.1 or later, are found" ON)
set(PIXLANE_OTHER_FFMPEGS "" CACHE STRING
    "Prefixes of other major releases of FFmpeg, each of which gets a module too")
if(PIXLANE_VIDEO AND PKG_CONFIG_FOUND)
  pkg_check_modules(FFMPEG QUIET IMPORTED_TARGET GLOBAL libavformat>=59.27 libavcodec>=59.37
                    libavutil>=57.28 libswscale>=6.7)
endif()
if(NOT PIXLANE_VIDEO OR NOT FFMPEG_FOUND)
  pixlane_left_out(video PIXLANE_VIDEO ffmpeg pkg-config)
  return()
endif()

set(folder pixlane-${PROJECT_VERSION})
function(add_video_module name)
  add_library(pixlane-${name} MODULE
    ffmpeg/access.c
    ffmpeg/codec.c
    ffmpeg/container.c
    ffmpeg/log.c
    ffmpeg/module.c
    ffmpeg/nvdec.c
    ffmpeg/pixels.c
    ffmpeg/tags.c
    ffmpeg/timeline.c)
  target_link_libraries(pixlane-${name} PRIVATE pixlane pixlane-base ${ARGN})
  # A bundle has its FFmpeg in the module's folder.
  set_target_properties(pixlane-${name} PROPERTIES PREFIX "" OUTPUT_NAME ${name}
                        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${folder}
                        INSTALL_RPATH "$ORIGIN;$ORIGIN/..")
  pixlane_use_one_rpath(pixlane-${name})
  install(TARGETS pixlane-${name} LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR}/${folder})
  add_dependencies(pixlane-io pixlane-${name})
endfunction()

# libavformat 59 is FFmpeg 5's.
function(get_release variable avformat_version)
  string(REGEX MATCH "[0-9]+" major "${avformat_version}")
  math(EXPR release "${major} - 54")
  set(${variable} ${release} PARENT_SCOPE)
endfunction()

add_video_module(video PkgConfig::FFMPEG)
set_target_properties(pixlane-video PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
get_release(releases ${FFMPEG_libavformat_VERSION})

# These are for other machines, so their prefixes are not remembered.
foreach(prefix ${PIXLANE_OTHER_FFMPEGS})
  file(STRINGS ${prefix}/include/libavformat/version_major.h line
       REGEX "^#define LIBAVFORMAT_VERSION_MAJOR")
  get_release(release "${line}")
  if(NOT release IN_LIST releases)
    list(APPEND releases ${release})
    set(libraries avformat avcodec avutil swscale)
    list(TRANSFORM libraries REPLACE ".+" "${prefix}/lib/lib\\0.so")
    add_video_module(video-ffmpeg${release} ${libraries})
    target_include_directories(pixlane-video-ffmpeg${release} SYSTEM PRIVATE ${prefix}/include)
    set_target_properties(pixlane-video-ffmpeg${release} PROPERTIES INSTALL_RPATH_USE_LINK_PATH OFF)
  endif()
endforeach()

list(JOIN releases "," releases)
set_property(SOURCE loader.c TARGET_DIRECTORY pixlane-io-objects APPEND PROPERTY
             COMPILE_DEFINITIONS PXL_VIDEO_FOLDER="${folder}" PXL_FFMPEG_RELEASES=${releases})
