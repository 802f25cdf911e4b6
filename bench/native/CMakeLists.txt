# Programs that build argpeak as an application would: as a subdirectory, for the CPU alone.
cmake_minimum_required(VERSION 3.25)
project(argpeak_applications CXX)

foreach(backend CUDA OPENCL GL)
  set(ARGPEAK_${backend} OFF CACHE BOOL "")
endforeach()
add_subdirectory(../.. argpeak)
link_libraries(argpeak::argpeak)

add_executable(counted_jobs counted_jobs.cc)
add_executable(many_cores many_cores.cc)
foreach(call argmax argmax_resized max_pool sample)
  add_executable(only_${call} one_call.cc)
  string(TOUPPER ${call} macro)
  target_compile_definitions(only_${call} PRIVATE CALLS_${macro})
  target_link_options(only_${call} PRIVATE -s)
endforeach()
