# Each back end is built if its toolkit is found. Neither is linked: see device/library.h.

set(generated "${CMAKE_CURRENT_BINARY_DIR}")
file(GLOB kernel_files "${CMAKE_CURRENT_SOURCE_DIR}/kernels/*" "../device/formula_fields.h")
target_sources(argpeak_objects PRIVATE arguments.cc pool.cc reduce.cc)
target_include_directories(argpeak_objects PRIVATE "${generated}")

find_path(ARGPEAK_OPENCL_HEADERS CL/cl.h)
if(ARGPEAK_OPENCL AND ARGPEAK_OPENCL_HEADERS)
  argpeak_embed(kernel_sources.h ${kernel_files})
  target_sources(argpeak_objects PRIVATE opencl/opencl.cc opencl/programs.cc)
  target_include_directories(argpeak_objects SYSTEM PUBLIC "${ARGPEAK_OPENCL_HEADERS}")
  target_compile_definitions(argpeak_objects PUBLIC ARGPEAK_HAS_OPENCL)
endif()

if(ARGPEAK_CUDA)
  find_package(CUDAToolkit 11.8 QUIET)
endif()
if(ARGPEAK_CUDA AND CUDAToolkit_NVCC_EXECUTABLE AND CUDAToolkit_FOUND)
  # Newer GPUs compile the PTX when it is loaded.
  set(flags -fatbin -DMOST_ITEMS=256 --threads 2
      -gencode arch=compute_80,code=sm_80 -gencode "arch=compute_90,code=[sm_90,compute_90]")
  if(ARGPEAK_TESTS)
    list(APPEND flags -Xptxas -warn-spills,-Werror)
  endif()
  set(assembly "")
  set(lookup "")
  foreach(width 1 2 4 8)
    foreach(sides 0 1 2)
      set(name "argpeak_program_${width}_${sides}")
      set(binary "${generated}/${name}.fatbin")
      add_custom_command(OUTPUT "${binary}" DEPENDS cuda/program.cu ${kernel_files} VERBATIM
        COMMAND "${CUDAToolkit_NVCC_EXECUTABLE}" ${flags} -DWIDTH=${width} -DSIDES=${sides}
                -o "${binary}" "${CMAKE_CURRENT_SOURCE_DIR}/cuda/program.cu")
      list(APPEND binaries "${binary}")
      string(APPEND assembly
        "asm(R\"(.pushsection .rodata\n.balign 64\n${name}:\n.incbin \"${binary}\"\n.popsection)\");\n"
        "extern \"C\" __attribute__((visibility(\"hidden\"))) const char ${name};\n")
      string(APPEND lookup "  if (width == ${width} && sides == ${sides}) return &${name};\n")
    endforeach()
  endforeach()
  # The comment keeps a compiler cache from reusing an object with older kernels in it.
  foreach(file IN LISTS kernel_files)
    file(SHA1 "${file}" hash)
    string(APPEND assembly "asm(\"/* ${hash} */\");\n")
  endforeach()
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${kernel_files})
  file(CONFIGURE OUTPUT kernel_binaries.h @ONLY CONTENT
    "@assembly@inline const void* program_binary(int width, int sides) {\n@lookup@  return nullptr;\n}\n")
  add_custom_target(argpeak_cuda_programs DEPENDS ${binaries})
  add_dependencies(argpeak_objects argpeak_cuda_programs)
  target_sources(argpeak_objects PRIVATE cuda/context.cc cuda/cuda.cc)
  set_source_files_properties(cuda/context.cc TARGET_DIRECTORY argpeak_objects
    PROPERTIES OBJECT_DEPENDS "${binaries}")
  # Only for these files: the folder may hold other versions of the OpenCL headers.
  set_source_files_properties(cuda/context.cc cuda/cuda.cc TARGET_DIRECTORY argpeak_objects
    PROPERTIES INCLUDE_DIRECTORIES "${CUDAToolkit_INCLUDE_DIRS}")
  target_compile_definitions(argpeak_objects PUBLIC ARGPEAK_HAS_CUDA)
endif()
