# The Python package, assembled in package/pixlane of the build, from where it can be imported.
set(package ${PROJECT_BINARY_DIR}/package/pixlane)
file(GLOB sources CONFIGURE_DEPENDS extension/*.c)
Python_add_library(pixlane-python MODULE ${sources})
target_compile_definitions(pixlane-python PRIVATE Py_LIMITED_API=0x030b0000)
target_include_directories(pixlane-python SYSTEM PRIVATE ${DLPACK_INCLUDE_DIR})
target_link_libraries(pixlane-python PRIVATE pixlane pixlane-io)
set_target_properties(pixlane-python PROPERTIES OUTPUT_NAME _core SUFFIX .abi3.so
                      LIBRARY_OUTPUT_DIRECTORY ${package})

# Links, so that an edit needs no build.
file(GLOB entries CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/pixlane pixlane/*)
list(REMOVE_ITEM entries __pycache__)
file(MAKE_DIRECTORY ${package})
foreach(entry ${entries})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/pixlane/${entry} ${package}/${entry} SYMBOLIC)
endforeach()
