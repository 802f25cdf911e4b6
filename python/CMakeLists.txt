nanobind_add_module(_native NB_STATIC NOMINSIZE NOSTRIP NB_SUPPRESS_WARNINGS
  native/arguments.cc
  native/devices.cc
  native/dlpack.cc
  native/module.cc
  native/numpy.cc
  native/pool.cc
  native/reduce.cc
  native/results.cc
  native/select.cc)
target_link_libraries(_native PRIVATE argpeak_internal Python::NumPy)
install(TARGETS _native LIBRARY DESTINATION argpeak COMPONENT python)

# The build tree holds an importable package, so that tests and scripts need no install.
set(package "${CMAKE_CURRENT_BINARY_DIR}/argpeak")
set_target_properties(_native PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${package}")
if(NOT SKBUILD)
  file(MAKE_DIRECTORY "${package}")
  file(GLOB sources CONFIGURE_DEPENDS argpeak/*.py)
  foreach(source IN LISTS sources)
    cmake_path(GET source FILENAME name)
    file(CREATE_LINK "${source}" "${package}/${name}" SYMBOLIC)
  endforeach()
endif()
