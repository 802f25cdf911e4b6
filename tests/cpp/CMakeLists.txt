find_package(GTest REQUIRED)
find_package(Threads REQUIRED)

add_library(argpeak_reference STATIC
  support/cut_reference.cc
  support/forms.cc
  support/local_reference.cc
  support/pages.cc
  support/pool_reference.cc
  support/reference.cc
  support/resize_reference.cc
  support/samples.cc
  support/select_reference.cc
  support/softmax_reference.cc)
target_include_directories(argpeak_reference PUBLIC .)
target_link_libraries(argpeak_reference PUBLIC argpeak_internal)
# The references round each operation, as the contract does.
target_compile_options(argpeak_reference PUBLIC -ffp-contract=off)

add_executable(argpeak_tests
  support/conformance.cc
  abi_test.cc
  cut_property_test.cc
  device_test.cc
  dlpack_test.cc
  large_test.cc
  thread_policy_test.cc
  main.cc
  number_test.cc
  pool_api_test.cc
  pool_method_test.cc
  pool_property_test.cc
  race_test.cc
  reduce_api_test.cc
  reduce_method_test.cc
  reduce_property_test.cc
  resize_property_test.cc
  select_api_test.cc
  select_property_test.cc
  sets_api_test.cc
  softmax_property_test.cc
  threads_test.cc
  view_test.cc
  weight_test.cc)
target_link_libraries(argpeak_tests PRIVATE
  argpeak_reference GTest::gmock Threads::Threads)
# Their time goes to the library and the references, so optimising them only slows the build.
target_compile_options(argpeak_tests PRIVATE -Og)

# These act as a host with its own queue or context, so they link the drivers' loaders.
if(ARGPEAK_OPENCL)
  find_package(OpenCL REQUIRED)
  target_sources(argpeak_tests PRIVATE opencl_test.cc)
  target_link_libraries(argpeak_tests PRIVATE OpenCL::OpenCL)
endif()
if(ARGPEAK_GL)
  target_sources(argpeak_tests PRIVATE gl_test.cc)
  target_link_libraries(argpeak_tests PRIVATE EGL GLESv2)
endif()
get_property(programs GLOBAL PROPERTY ARGPEAK_CUDA_PROGRAMS)
if(programs)
  find_package(CUDAToolkit REQUIRED)
  target_sources(argpeak_tests PRIVATE cuda_test.cc)
  set_source_files_properties(cuda_test.cc PROPERTIES INCLUDE_DIRECTORIES "${CUDAToolkit_INCLUDE_DIRS}")
  add_subdirectory(../cuda ../cuda)
endif()
add_test(NAME argpeak_tests COMMAND argpeak_tests)

# Only Clang has libFuzzer. scripts/fuzz builds this with coverage and sanitizers.
add_executable(argpeak_fuzz EXCLUDE_FROM_ALL
  fuzz/c_api.cc fuzz/choices.cc fuzz/local.cc fuzz/logits.cc fuzz/main.cc fuzz/pool.cc
  fuzz/rank.cc fuzz/reduce.cc)
target_link_libraries(argpeak_fuzz PRIVATE argpeak_reference)
target_link_options(argpeak_fuzz PRIVATE -fsanitize=fuzzer)
