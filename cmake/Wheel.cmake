# What a wheel holds beside the Python sources: the extension, both libraries and the command, all
# within the package's folder. tools/repair_wheel.sh adds the libraries that those need.

# A wheel cannot hold links, so each library's one file has its soname.
set_property(TARGET pixlane pixlane-io PROPERTY VERSION)
install(TARGETS pixlane pixlane-io LIBRARY NAMELINK_SKIP)
install(TARGETS pixlane-cli)
set_target_properties(pixlane-python PROPERTIES INSTALL_RPATH "$ORIGIN/lib")
install(TARGETS pixlane-python DESTINATION pixlane)
install(FILES python/_pixlane_command.py DESTINATION .)

include(cmake/InstallShell.cmake)
install_for_shells(${SKBUILD_DATA_DIR}/share/man ${SKBUILD_DATA_DIR}/share)
