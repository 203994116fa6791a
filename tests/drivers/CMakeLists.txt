# Each driver has a folder under tests/drivers in the build, for LD_LIBRARY_PATH.
set(drivers ${PROJECT_BINARY_DIR}/tests/drivers)

get_target_property(modules pixlane-kernels KERNEL_MODULES)
list(TRANSFORM modules REPLACE ".+" "MODULE(\\0)\n")
list(JOIN modules "" modules)
file(GENERATE OUTPUT kernel_modules.h CONTENT "${modules}")

add_custom_target(stand-ins)
function(stand_in_driver folder file)
  set(target stand-in-${folder})
  add_library(${target} SHARED stand_in.c ${ARGN})
  target_include_directories(${target} PRIVATE .. ${CMAKE_CURRENT_BINARY_DIR})
  target_compile_options(${target} PRIVATE -Wno-unused-parameter)
  # Two drivers in one process each keep their own state.
  target_link_options(${target} PRIVATE -Wl,-Bsymbolic)
  target_link_libraries(${target} PRIVATE pixlane-kernels)
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${file} PREFIX "" SUFFIX ""
                        LIBRARY_OUTPUT_DIRECTORY ${drivers}/${folder})
  add_dependencies(stand-ins ${target})
endfunction()

stand_in_driver(cuda libcuda.so.1 cuda.c)
stand_in_driver(cuda-gl libcuda.so.1 cuda.c cuda_sharing.c)
stand_in_driver(cuda-lacking libcuda.so.1 cuda.c)
target_compile_definitions(stand-in-cuda-lacking PRIVATE LACKS_A_FUNCTION)
stand_in_driver(opencl libstand-in-opencl.so opencl.c opencl_queue.c)
file(WRITE ${drivers}/opencl/stand-in.icd "libstand-in-opencl.so\n")
