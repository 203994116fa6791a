# Writes STEM.c, which compiles a module's kernels as C and defines its pxl_module, and
# STEM_images.c, which holds the code for the other targets. Run by Kernels.cmake.
cmake_minimum_required(VERSION 3.20)

set(declarations "")
set(images "")

# Sets `variable` to the C name of the file's bytes, with a zero after them, or to NULL.
macro(embed variable path)
  set(${variable} NULL)
  if(NOT "${path}" STREQUAL "")
    set(${variable} pxl_${NAME}_${variable})
    file(READ ${path} bytes HEX)
    string(REGEX REPLACE "(................................)" "\\1\n" bytes "${bytes}")
    string(REGEX REPLACE "([0-9a-f][0-9a-f])" "0x\\1," bytes "${bytes}")
    string(APPEND declarations "extern const unsigned char ${${variable}}[];\n")
    string(APPEND images "_Alignas(16) const unsigned char ${${variable}}[] = {\n${bytes}0};\n")
  endif()
endmacro()

embed(fatbin "${FATBIN}")
embed(ptx "${PTX}")
embed(opencl "${OPENCL}")

get_filename_component(folder ${SOURCE} DIRECTORY)
file(GLOB headers ${folder}/*.h)
set(kernels "")
foreach(header ${headers})
  file(STRINGS ${header} definitions REGEX "^KERNEL\\(")
  foreach(definition ${definitions})
    string(REGEX REPLACE "^KERNEL\\(([a-z_0-9]+),.*" "\\1" k "${definition}")
    string(APPEND kernels
           "    {\"${k}\", ${k}_params_size, ${k}_most_lanes, ${k}_plain, ${k}_avx2},\n")
  endforeach()
endforeach()

file(WRITE ${STEM}_images.c "${images}")
# With no absolute path in it, a compiler cache serves every checkout.
file(RELATIVE_PATH included ${CMAKE_CURRENT_LIST_DIR}/../src ${SOURCE})
file(WRITE ${STEM}.c "#include \"${included}\"

${declarations}
static const pxl_kernel_info kernels[] = {
${kernels}};

const pxl_module pxl_${NAME}_module = {
    \"${NAME}\", kernels, sizeof kernels / sizeof kernels[0], ${fatbin}, ${ptx},
    (const char *)${opencl},
};
")
