# The OpenCL and CUDA back ends. Each is built only if its headers or its toolkit are found. Neither
# driver library is linked: device/library.h loads them at run time, so argpeak also starts on a
# machine that lacks them.

set(generated "${CMAKE_CURRENT_BINARY_DIR}")
set(program "${CMAKE_CURRENT_SOURCE_DIR}/kernels/program.cl")
file(GLOB kernel_files CONFIGURE_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/kernels/*")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${kernel_files})
target_sources(argpeak_objects PRIVATE arguments.cc pieces.cc pool.cc reduce.cc resize.cc topk.cc)
target_include_directories(argpeak_objects PRIVATE "${generated}")

find_path(ARGPEAK_OPENCL_HEADERS CL/cl.h)
if(ARGPEAK_OPENCL AND ARGPEAK_OPENCL_HEADERS)
  # OpenCL compiles the kernels at run time, when these files are not at hand. So each #include in
  # program.cl is replaced by the file that it names, and the whole is embedded as one string.
  file(READ "${program}" whole)
  foreach(file IN LISTS kernel_files)
    cmake_path(GET file FILENAME name)
    file(READ "${file}" contents)
    string(REPLACE "#include \"${name}\"" "${contents}" whole "${whole}")
  endforeach()
  file(CONFIGURE OUTPUT kernel_source.h @ONLY CONTENT
    "constexpr const char* kKernelSource = R\"source(@whole@)source\";\n")
  target_sources(argpeak_objects PRIVATE opencl/opencl.cc opencl/programs.cc)
  target_include_directories(argpeak_objects SYSTEM PUBLIC "${ARGPEAK_OPENCL_HEADERS}")
  target_compile_definitions(argpeak_objects PUBLIC ARGPEAK_HAS_OPENCL)
endif()

# CUDA is built only on Linux, because the compiled kernels are embedded with assembler directives
# (.pushsection) that are specific to ELF object files.
if(ARGPEAK_CUDA AND CMAKE_SYSTEM_NAME STREQUAL "Linux")
  find_package(CUDAToolkit 11.8 QUIET)
endif()
if(ARGPEAK_CUDA AND CUDAToolkit_NVCC_EXECUTABLE AND CUDAToolkit_FOUND)
  # Machine code is built for these GPU generations. PTX, which is NVIDIA's portable assembly, is
  # embedded too, and the driver compiles it for any other GPU of compute capability 7.5 or more.
  set(generations ${ARGPEAK_CUDA_GENERATIONS})
  if(generations STREQUAL "all")
    execute_process(COMMAND "${CUDAToolkit_NVCC_EXECUTABLE}" --list-gpu-code OUTPUT_VARIABLE known)
    # Keep only the first member of each generation, since code for sm_80, say, also runs on sm_86.
    string(REGEX MATCHALL "75|[89]0|1[0-9]0" generations "${known}")
  endif()
  list(TRANSFORM generations PREPEND sm_)
  list(JOIN generations "," codes)
  set(flags -x cu -fatbin -gencode "arch=compute_75,code=[compute_75,${codes}]")
  if(ARGPEAK_TESTS)
    list(APPEND flags -Xptxas -warn-spills,-Werror -Werror all-warnings)
  endif()
  set(assembly "")
  set(lookup "")
  file(STRINGS kernels/families.h families REGEX "^#define")
  list(TRANSFORM families REPLACE ".* " "")
  foreach(family IN LISTS families)
    foreach(width 1 2 4 8)
      foreach(bits 32 64)
        set(name "argpeak_program_${family}_${width}_${bits}")
        set(binary "${generated}/${name}.fatbin")
        set(settings FAMILY=${family} WIDTH=${width} INT_BITS=${bits})
        list(JOIN settings "," joined)
        set_property(GLOBAL APPEND PROPERTY ARGPEAK_CUDA_PROGRAMS "${joined}")
        list(TRANSFORM settings PREPEND -D)
        add_custom_command(OUTPUT "${binary}" DEPENDS ${kernel_files} VERBATIM
          COMMAND "${CUDAToolkit_NVCC_EXECUTABLE}" ${flags} ${settings} -o "${binary}" "${program}")
        list(APPEND binaries "${binary}")
        string(APPEND assembly
          "asm(R\"(.pushsection .rodata\n.balign 64\n${name}:\n.incbin \"${binary}\"\n.popsection)\");\n"
          "extern \"C\" __attribute__((visibility(\"hidden\"))) const char ${name};\n")
        string(APPEND lookup "  if (number == ${family} * 1000 + ${width}${bits}) return &${name};\n")
      endforeach()
    endforeach()
  endforeach()
  # A compiler cache does not see the files that .incbin reads, and could reuse an object with stale
  # kernels. Writing the sources' hashes into an assembler comment prevents that.
  foreach(file IN LISTS kernel_files)
    file(SHA1 "${file}" hash)
    string(APPEND assembly "asm(\"/* ${hash} ${codes} */\");\n")
  endforeach()
  file(CONFIGURE OUTPUT kernel_binaries.h @ONLY CONTENT
    "@assembly@inline const void* program_binary(int number) {\n@lookup@  return nullptr;\n}\n")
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
