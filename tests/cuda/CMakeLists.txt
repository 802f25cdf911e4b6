# The stand-in for the CUDA driver. LD_LIBRARY_PATH makes a process use it.

find_library(ARGPEAK_BOOST_CONTEXT boost_context)
if(NOT ARGPEAK_BOOST_CONTEXT)
  return()
endif()

add_library(cuda_stand_in SHARED EXCLUDE_FROM_ALL driver.cc grid.cc streams.cc)
set_target_properties(cuda_stand_in PROPERTIES OUTPUT_NAME cuda SOVERSION 1)
target_include_directories(cuda_stand_in SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
target_link_libraries(cuda_stand_in PRIVATE ${ARGPEAK_BOOST_CONTEXT} ${CMAKE_DL_LIBS})

foreach(program IN LISTS programs)
  string(MAKE_C_IDENTIFIER "stand_in_${program}" name)
  string(REPLACE "," ";" settings "${program}")
  add_library(${name} OBJECT EXCLUDE_FROM_ALL program.cc)
  set_target_properties(${name} PROPERTIES POSITION_INDEPENDENT_CODE ON EXPORT_COMPILE_COMMANDS OFF)
  target_compile_definitions(${name} PRIVATE ${settings})
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/src)
  # A GPU stops at a misaligned access.
  target_compile_options(${name} PRIVATE -O1 -w -fno-strict-aliasing -fwrapv -ffp-contract=off
    -fsanitize=alignment,bounds -fsanitize-undefined-trap-on-error)
  target_link_libraries(cuda_stand_in PRIVATE ${name})
endforeach()
