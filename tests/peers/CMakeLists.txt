# Python cannot load a sanitized library.
if(PIXLANE_SANITIZE)
  return()
endif()
file(GLOB files CONFIGURE_DEPENDS test_*.py)
if(PIXLANE_PYTHON_PACKAGE)
  file(GLOB of_package CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/tests/python/test_*.py)
endif()
foreach(file ${files} ${of_package})
  string(REGEX REPLACE ".*/(.*)/test_(.*)[.]py$" "\\1-\\2" name ${file})
  add_test(NAME ${name} COMMAND tests/peers/run.sh ${file} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES SKIP_REGULAR_EXPRESSION "No Python has"
                       ENVIRONMENT "PIXLANE_BUILD=${PROJECT_BINARY_DIR};${caches}")
endforeach()
