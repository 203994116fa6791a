cmake_minimum_required(VERSION 3.20)

file(STRINGS include/pixlane/status.h version_lines REGEX "^#define PXL_VERSION_")
string(REGEX MATCHALL "[0-9]+" version_parts "${version_lines}")
list(JOIN version_parts "." version)
project(pixlane VERSION ${version} LANGUAGES C)

option(PIXLANE_TESTS "Build the tests (needs cmocka)" OFF)
option(PIXLANE_PYTHON_PACKAGE "Build the Python package" OFF)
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

# SKBUILD means that pip is building a wheel.
if(SKBUILD)
  set(CMAKE_INSTALL_BINDIR pixlane/bin)
  set(CMAKE_INSTALL_LIBDIR pixlane/lib)
  set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
  # An RPATH, unlike a RUNPATH, wins over another pixlane in LD_LIBRARY_PATH.
  add_link_options(LINKER:--disable-new-dtags)
endif()
include(GNUInstallDirs)
file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set(CMAKE_INSTALL_RPATH "$ORIGIN" "$ORIGIN/${bin_to_lib}")

# CMake would pad the built file's path with empty entries, which the loader takes for the current
# folder. So what is installed has one path, which serves in the build too.
function(pixlane_use_one_rpath)
  if(NOT SKBUILD AND NOT CMAKE_SKIP_INSTALL_RPATH)
    set_target_properties(${ARGN} PROPERTIES BUILD_WITH_INSTALL_RPATH ON
                          INSTALL_RPATH_USE_LINK_PATH ON)
  endif()
endfunction()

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
  add_compile_definitions(PXL_SANITIZED)
endif()
if(PIXLANE_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link)
  add_link_options(-fsanitize=fuzzer-no-link)
endif()

include(cmake/Dependencies.cmake)
include(cmake/Kernels.cmake)

add_subdirectory(src)
add_subdirectory(src/io)
add_subdirectory(cli)
if(PIXLANE_PYTHON_PACKAGE)
  add_subdirectory(python)
endif()
if(SKBUILD)
  include(cmake/Wheel.cmake)
else()
  add_subdirectory(examples)
  include(cmake/Install.cmake)
  include(cmake/Deb.cmake)
endif()
if(PIXLANE_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(bench)
endif()
