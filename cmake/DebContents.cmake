# Run by CPack on the staged files: moves them to where Debian has them, and finds the dependencies.
set(usr ${CPACK_TEMPORARY_DIRECTORY}/usr)

# Debian's zsh does not look in /usr/share/zsh/site-functions.
file(RENAME ${usr}/share/zsh/site-functions ${usr}/share/zsh/vendor-completions)
file(REMOVE ${usr}/share/doc/pixlane/LICENSE)
file(WRITE ${usr}/share/doc/pixlane/copyright "Copyright: the authors of pixlane
License: Apache-2.0, which is in /usr/share/common-licenses/Apache-2.0\n")
file(CHMOD ${usr}/share/doc/pixlane/copyright
     PERMISSIONS OWNER_READ OWNER_WRITE GROUP_READ WORLD_READ)
if(EXISTS ${usr}/share/man/man1/pixlane.1)
  execute_process(COMMAND gzip -9n ${usr}/share/man/man1/pixlane.1 COMMAND_ERROR_IS_FATAL ANY)
endif()

# CPack's own use of dpkg-shlibdeps would make a requirement of FFmpeg, which only video needs.
find_program(shlibdeps dpkg-shlibdeps)
if(NOT shlibdeps)
  message(FATAL_ERROR "A .deb needs dpkg-shlibdeps: apt install dpkg-dev")
endif()
file(GLOB_RECURSE libraries ${usr}/libpixlane*.so.${CPACK_PACKAGE_VERSION})
file(GLOB_RECURSE video ${usr}/video.so)
set(work ${CPACK_TOPLEVEL_DIRECTORY}/shlibdeps)
file(WRITE ${work}/debian/control "")
file(WRITE ${work}/debian/shlibs.local "libpixlane 0 pixlane\nlibpixlane-io 0 pixlane\n")
# It takes the folder that has a DEBIAN for the root of the package.
file(MAKE_DIRECTORY ${CPACK_TEMPORARY_DIRECTORY}/DEBIAN)
execute_process(COMMAND ${shlibdeps} -O -xpixlane --warnings=0
                        -dDepends ${usr}/bin/pixlane ${libraries} -dRecommends ${video}
                WORKING_DIRECTORY ${work} OUTPUT_VARIABLE fields COMMAND_ERROR_IS_FATAL ANY)
file(REMOVE_RECURSE ${work} ${CPACK_TEMPORARY_DIRECTORY}/DEBIAN)

string(REGEX MATCH "Depends=([^\n]*)" _ "${fields}")
set(CPACK_DEBIAN_PACKAGE_DEPENDS "${CMAKE_MATCH_1}")
if(fields MATCHES "Recommends=([^\n]*)")
  string(JOIN ", " CPACK_DEBIAN_PACKAGE_RECOMMENDS ${CMAKE_MATCH_1}
         ${CPACK_DEBIAN_PACKAGE_RECOMMENDS})
endif()
