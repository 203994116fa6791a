# pixlane_add_kernels(TARGET NAME SOURCE) builds one kernel source for every target, and adds it to
# TARGET as `const pxl_module pxl_NAME_module`. With a fourth argument, CPU_ONLY, it is built as C
# alone. A module's kernels are those of the headers in its source's folder.

option(PIXLANE_CUDA "Build the CUDA kernels, with nvcc, clang or both" ON)
option(PIXLANE_USE_NVCC "Use nvcc where it is installed" ON)
set(PIXLANE_CUDA_ARCHITECTURES "75;80;90;100;120" CACHE STRING
    "What nvcc makes machine code for; those it does not know are left out")
set(PIXLANE_KERNEL_FLAGS "" CACHE STRING "More flags for nvcc, such as -lineinfo")

set(nvcc_targets "")
set(PIXLANE_PTX_COMPILER "")
if(PIXLANE_CUDA)
  find_program(PIXLANE_NVCC nvcc PATHS /usr/local/cuda/bin)
  if(PIXLANE_NVCC AND PIXLANE_USE_NVCC)
    execute_process(COMMAND ${PIXLANE_NVCC} --list-gpu-code OUTPUT_VARIABLE known ERROR_QUIET)
    foreach(architecture ${PIXLANE_CUDA_ARCHITECTURES})
      if(known MATCHES "sm_${architecture}\n")
        list(APPEND nvcc_targets -gencode arch=compute_${architecture},code=sm_${architecture})
        list(APPEND nvcc_names sm_${architecture})
        set(newest ${architecture})
      endif()
    endforeach()
    if(nvcc_targets)
      list(APPEND nvcc_targets -gencode arch=compute_${newest},code=compute_${newest})
    endif()
  endif()
  find_program(PIXLANE_CLANG NAMES clang clang-18 clang-16 clang-14)
  if(PIXLANE_CLANG)
    execute_process(COMMAND ${PIXLANE_CLANG} --print-targets OUTPUT_VARIABLE known ERROR_QUIET)
    if(known MATCHES "nvptx64")
      set(PIXLANE_PTX_COMPILER ${PIXLANE_CLANG})
    endif()
  endif()
endif()

# What is embedded, in words, and the oldest driver that can load any of it, as CUDA numbers them.
set(cuda_code "")
set(PIXLANE_CUDA_OLDEST_DRIVER 0)
if(nvcc_targets)
  execute_process(COMMAND ${PIXLANE_NVCC} --version OUTPUT_VARIABLE release)
  string(REGEX MATCH "release ([0-9]+)" release "${release}")
  list(JOIN nvcc_names ", " nvcc_names)
  list(APPEND cuda_code "machine code for ${nvcc_names} (CUDA ${CMAKE_MATCH_1}.0 or later)")
  set(PIXLANE_CUDA_OLDEST_DRIVER ${CMAKE_MATCH_1}000)
endif()
if(PIXLANE_PTX_COMPILER)
  # 9.0 reads this PTX, but cuDeviceGetUuid came with 9.2.
  list(APPEND cuda_code "PTX 6.0 for sm_50 and up (CUDA 9.2 or later)")
  set(PIXLANE_CUDA_OLDEST_DRIVER 9020)
endif()
list(JOIN cuda_code " and " PIXLANE_CUDA_CODE)
if(NOT cuda_code)
  set(PIXLANE_CUDA_CODE "no kernels")
  pixlane_left_out("CUDA kernels" PIXLANE_CUDA clang)
endif()

function(pixlane_add_kernels target name source)
  get_filename_component(source ${source} ABSOLUTE)
  get_filename_component(folder ${source} DIRECTORY)
  set(root ${PROJECT_SOURCE_DIR}/src)
  set(stem ${CMAKE_CURRENT_BINARY_DIR}/${name}_module)
  file(GLOB inputs CONFIGURE_DEPENDS ${folder}/*.h ${folder}/../*_interface.h ${root}/kernel/*.h)
  set(opencl ${stem}.cl)
  if(CPU_ONLY IN_LIST ARGN)
    set(nvcc_targets "")
    set(PIXLANE_PTX_COMPILER "")
    set(opencl "")
  endif()

  set(fatbin "")
  if(nvcc_targets)
    set(fatbin ${stem}.fatbin)
    add_custom_command(OUTPUT ${fatbin} DEPENDS ${inputs} VERBATIM
      COMMAND ${PIXLANE_NVCC} -x cu -fatbin -O3 -fmad=false -ftz=true --threads 2
              -Xfatbin -compress-all ${nvcc_targets} ${PIXLANE_KERNEL_FLAGS}
              -I${root} ${source} -o ${fatbin})
  endif()

  # Pointing clang at no toolkit keeps the PTX at 6.0, whatever is installed.
  set(ptx "")
  if(PIXLANE_PTX_COMPILER)
    set(ptx ${stem}.ptx)
    add_custom_command(OUTPUT ${ptx} DEPENDS ${inputs} VERBATIM
      COMMAND ${CMAKE_C_COMPILER_LAUNCHER} ${PIXLANE_PTX_COMPILER}
              -x cuda --cuda-device-only --cuda-gpu-arch=sm_50 -nocudainc
              -nocudalib --cuda-path=no-toolkit -Wno-pass-failed
              -Xclang -target-feature -Xclang +ptx60 -O3 -ffp-contract=off
              -fgpu-flush-denormals-to-zero -fno-strict-aliasing
              -I${root} -S ${source} -o ${ptx})
  endif()

  # One text, with no includes or macros left for a driver's preprocessor to get wrong.
  add_custom_command(OUTPUT ${stem}.cl DEPENDS ${inputs} VERBATIM
    COMMAND ${CMAKE_C_COMPILER} -x c -E -P -undef -nostdinc -D__OPENCL_VERSION__=120
            -I${root} ${source} -o ${stem}.cl)

  set(script ${PROJECT_SOURCE_DIR}/cmake/EmbedKernels.cmake)
  add_custom_command(OUTPUT ${stem}.c ${stem}_images.c VERBATIM
    DEPENDS ${inputs} ${fatbin} ${ptx} ${opencl} ${script}
    COMMAND ${CMAKE_COMMAND} -DNAME=${name} -DSOURCE=${source} -DFATBIN=${fatbin} -DPTX=${ptx}
            -DOPENCL=${opencl} -DSTEM=${stem} -P ${script})
  target_sources(${target} PRIVATE ${stem}.c ${stem}_images.c)
  if(opencl)
    set_property(TARGET ${target} APPEND PROPERTY KERNEL_MODULES ${name})
  endif()
  # Kernels read bytes as words and vectors, as they would on a GPU, and have no use for traps.
  set_source_files_properties(${stem}.c PROPERTIES COMPILE_OPTIONS
                              "-fno-strict-aliasing;-fno-trapping-math;-fno-math-errno")
endfunction()
