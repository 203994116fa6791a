# What `cmake --install` puts in place: the command with its man page and completions, both
# libraries, their headers, and the files by which pkg-config and find_package(pixlane) find them.
include(CMakePackageConfigHelpers)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/pixlane)
set_target_properties(pixlane-io PROPERTIES EXPORT_NAME io)
pixlane_use_one_rpath(pixlane pixlane-io pixlane-cli)
install(TARGETS pixlane pixlane-io EXPORT pixlane)
install(TARGETS pixlane-cli)
include(cmake/InstallShell.cmake)
install_for_shells(${CMAKE_INSTALL_MANDIR} ${CMAKE_INSTALL_DATADIR})
install(FILES LICENSE TYPE DOC)
install(DIRECTORY include/pixlane TYPE INCLUDE)
install(EXPORT pixlane NAMESPACE pixlane:: FILE pixlane-config.cmake DESTINATION ${package_folder})
write_basic_package_version_file(pixlane-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/pixlane-config-version.cmake DESTINATION ${package_folder})

# Paths are relative to the file, so that the prefix can be chosen, or moved, after the build.
file(RELATIVE_PATH to_headers ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
function(install_pkg_config name description requires)
  file(CONFIGURE OUTPUT ${name}.pc @ONLY CONTENT [[
libdir=${pcfiledir}/..
includedir=${pcfiledir}/@to_headers@

Name: @name@
Description: @description@
Version: @PROJECT_VERSION@
Requires: @requires@
Cflags: -I${includedir}
Libs: -L${libdir} -l@name@
]])
  install(FILES ${PROJECT_BINARY_DIR}/${name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()
install_pkg_config(pixlane "Image processing and JPEG on a GPU or the CPU" "")
install_pkg_config(pixlane-io "Sources and sinks for pixlane" pixlane)
