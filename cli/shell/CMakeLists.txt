target_sources(pixlane-cli PRIVATE complete.c manual.c)

# The command writes its own man page, so a build that cannot run it has none.
if(NOT CMAKE_CROSSCOMPILING OR CMAKE_CROSSCOMPILING_EMULATOR)
  set(manual ${PROJECT_BINARY_DIR}/pixlane.1)
  add_custom_command(OUTPUT ${manual} DEPENDS pixlane-cli VERBATIM
                     COMMAND pixlane-cli --manual > ${manual})
  add_custom_target(pixlane-manual ALL DEPENDS ${manual})
endif()
