find_package(benchmark REQUIRED)
add_executable(kernels kernels.cc)
target_link_libraries(kernels PRIVATE argpeak::argpeak benchmark::benchmark_main)

if(ARGPEAK_PYTHON AND ARGPEAK_OPENMP)
  find_package(OpenMP REQUIRED COMPONENTS CXX)
  nanobind_add_module(memory_limit NB_STATIC NOMINSIZE NB_SUPPRESS_WARNINGS memory_limit.cc)
  target_link_libraries(memory_limit PRIVATE OpenMP::OpenMP_CXX ${ARGPEAK_HIGHWAY})
  # The limit is the machine's, so it may use all that the machine has.
  target_compile_options(memory_limit PRIVATE -march=native -DHWY_COMPILE_ONLY_STATIC)

  nanobind_add_module(pool_libraries NB_STATIC NOMINSIZE NB_SUPPRESS_WARNINGS pool_libraries.cc)
  target_link_libraries(pool_libraries PRIVATE dnnl XNNPACK pthreadpool)
  set_target_properties(memory_limit pool_libraries PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/python")
endif()
