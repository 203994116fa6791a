# `cpack` makes one .deb of all that `cmake --install` puts in place.
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The pixlane maintainers <maintainers@pixlane.invalid>" CACHE STRING
    "The Maintainer field of the .deb")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "image processing and JPEG on a GPU or the CPU")
set(CPACK_PACKAGE_DESCRIPTION
"Takes frames from cameras, video or files, filters and measures them, and
writes JPEG, TIFF or tables, with the same bytes on CUDA, OpenCL and the CPU.
This package has the command, the C libraries and their headers.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION graphics)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libegl1, ocl-icd-libopencl1 | libopencl1")
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE
    GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
if(TARGET pixlane-http)
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "libmicrohttpd12 (>= 0.9.75)")
endif()

file(CONFIGURE OUTPUT deb/triggers CONTENT "activate-noawait ldconfig\n")
file(CONFIGURE OUTPUT deb/shlibs CONTENT "libpixlane 0 pixlane (>= ${PROJECT_VERSION})
libpixlane-io 0 pixlane (>= ${PROJECT_VERSION})\n")
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${PROJECT_BINARY_DIR}/deb/triggers
    ${PROJECT_BINARY_DIR}/deb/shlibs)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/DebContents.cmake)
set(CPACK_VERBATIM_VARIABLES ON)
include(CPack)
