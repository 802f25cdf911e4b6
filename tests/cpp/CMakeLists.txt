find_package(GTest REQUIRED)
find_package(Threads REQUIRED)

add_executable(argpeak_tests
  support/conformance.cc
  support/pool_reference.cc
  support/reference.cc
  support/samples.cc
  support/select_reference.cc
  device_test.cc
  dlpack_test.cc
  large_test.cc
  pool_api_test.cc
  pool_property_test.cc
  reduce_api_test.cc
  reduce_property_test.cc
  select_api_test.cc
  select_property_test.cc
  threads_test.cc
  view_test.cc)
target_include_directories(argpeak_tests PRIVATE .)
target_link_libraries(argpeak_tests PRIVATE
  argpeak_internal GTest::gmock GTest::gtest_main Threads::Threads)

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
add_test(NAME argpeak_tests COMMAND argpeak_tests)
