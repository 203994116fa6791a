cmake_minimum_required(VERSION 3.20)

file(STRINGS include/pixlane/status.h version_lines REGEX "^#define PXL_VERSION_")
string(REGEX MATCHALL "[0-9]+" version_parts "${version_lines}")
list(JOIN version_parts "." version)
project(pixlane VERSION ${version} LANGUAGES C)

option(PIXLANE_TESTS "Build the tests (needs cmocka)" OFF)
option(PIXLANE_WERROR "Treat warnings as errors" OFF)
set(PIXLANE_SANITIZE "" CACHE STRING "Sanitizers, as for -fsanitize=")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)

include(GNUInstallDirs)
file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set(CMAKE_INSTALL_RPATH "$ORIGIN" "$ORIGIN/${bin_to_lib}")

add_compile_definitions(_GNU_SOURCE _FILE_OFFSET_BITS=64)
# Contraction stays off so that floats come out the same on every device.
add_compile_options(-Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla
                    -ffp-contract=off)
if(PIXLANE_WERROR)
  add_compile_options(-Werror)
endif()
if(PIXLANE_SANITIZE)
  add_compile_options(-fsanitize=${PIXLANE_SANITIZE} -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${PIXLANE_SANITIZE})
endif()

find_package(Threads REQUIRED)
find_package(JPEG REQUIRED)
include(cmake/Kernels.cmake)

add_subdirectory(src)
foreach(folder src/io cli examples bench)
  if(EXISTS ${PROJECT_SOURCE_DIR}/${folder}/CMakeLists.txt)
    add_subdirectory(${folder})
  endif()
endforeach()
if(PIXLANE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
