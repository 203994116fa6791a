# What the build depends on, and the packages that provide it. Every requirement is looked for
# here, so that one message names all that is missing.

# What it is, then its package for apt, dnf and conda.
set(package_jpeg "libjpeg-turbo" libjpeg-dev libjpeg-turbo-devel libjpeg-turbo)
set(package_png "libpng 1.6.32 or later" libpng-dev libpng-devel "libpng zlib")
set(package_tiff "libtiff 4.1 or later" libtiff-dev libtiff-devel libtiff)
set(package_ffmpeg "FFmpeg 5.1 or later" "libavformat-dev libavcodec-dev libswscale-dev"
    ffmpeg-free-devel ffmpeg)
set(package_microhttpd "libmicrohttpd 0.9.75 or later" libmicrohttpd-dev libmicrohttpd-devel
    libmicrohttpd)
set(package_pkg-config "pkg-config" pkg-config pkgconf-pkg-config pkg-config)
set(package_clang "clang or nvcc" clang clang clang)
set(package_python "the headers of Python 3.11 or later" python3-dev python3-devel python)
set(package_dlpack "DLPack's header" libdlpack-dev dlpack-devel dlpack)
set(package_cmocka "cmocka" libcmocka-dev libcmocka-devel cmocka)
set(package_opencl "OpenCL's headers" opencl-c-headers opencl-headers opencl-headers)

# pixlane_advice(VARIABLE PACKAGE...): what the packages are, and the commands that install them.
function(pixlane_advice variable)
  foreach(column RANGE 3)
    set(words "")
    foreach(name ${ARGN})
      list(GET package_${name} ${column} word)
      list(APPEND words ${word})
    endforeach()
    if(column EQUAL 0)
      list(JOIN words ", " words)
    endif()
    list(JOIN words " " words${column})
  endforeach()
  set(${variable} "${words0}:
  Debian, Ubuntu:  apt install ${words1}
  Fedora:          dnf install ${words2}
  conda:           conda install -c conda-forge ${words3}" PARENT_SCOPE)
endfunction()

# pixlane_left_out(FEATURE OPTION PACKAGE...) says why the build goes on without a feature.
function(pixlane_left_out feature option)
  if(${option})
    pixlane_advice(advice ${ARGN})
    message(STATUS "Building without ${feature}, for want of ${advice}")
  else()
    message(STATUS "Building without ${feature}, since ${option} is off")
  endif()
endfunction()

include(CheckSymbolExists)
find_package(Threads REQUIRED)
find_package(PkgConfig QUIET)
set(missing "")

# The IJG's libjpeg has the same header, but neither the pixel formats nor the same bytes.
find_package(JPEG QUIET)
if(JPEG_FOUND)
  set(CMAKE_REQUIRED_INCLUDES ${JPEG_INCLUDE_DIRS})
  set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
  check_symbol_exists(JCS_ALPHA_EXTENSIONS "stdio.h;jpeglib.h" PIXLANE_JPEG_IS_TURBO)
  unset(CMAKE_TRY_COMPILE_TARGET_TYPE)
  unset(CMAKE_REQUIRED_INCLUDES)
endif()
if(NOT JPEG_FOUND OR NOT PIXLANE_JPEG_IS_TURBO)
  unset(PIXLANE_JPEG_IS_TURBO CACHE)
  list(APPEND missing jpeg)
endif()

if(PIXLANE_PYTHON_PACKAGE)
  find_package(Python 3.11 QUIET COMPONENTS Interpreter Development.Module)
  if(NOT Python_FOUND)
    list(APPEND missing python)
  endif()
  # Under pip, a build requirement brings it.
  find_path(DLPACK_INCLUDE_DIR dlpack/dlpack.h PATH_SUFFIXES tvm_ffi/include)
  if(NOT DLPACK_INCLUDE_DIR)
    list(APPEND missing dlpack)
  endif()
endif()

if(PIXLANE_TESTS)
  if(PKG_CONFIG_FOUND)
    pkg_check_modules(CMOCKA QUIET IMPORTED_TARGET cmocka)
  else()
    list(APPEND missing pkg-config)
  endif()
  if(NOT CMOCKA_FOUND)
    list(APPEND missing cmocka)
  endif()
  find_package(PNG 1.6.32 QUIET)
  if(NOT PNG_FOUND)
    list(APPEND missing png)
  endif()
  # The tests read PNG even where the library is to do without.
  unset(PNG_FOUND)
  find_path(PIXLANE_OPENCL_HEADERS CL/cl_icd.h)
  if(NOT PIXLANE_OPENCL_HEADERS)
    list(APPEND missing opencl)
  endif()
endif()

if(missing)
  pixlane_advice(advice ${missing})
  message(FATAL_ERROR "This build of pixlane needs ${advice}")
endif()
