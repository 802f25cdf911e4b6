nanobind_add_module(_native STABLE_ABI NB_STATIC NOMINSIZE NOSTRIP NB_SUPPRESS_WARNINGS
  native/arguments.cc
  native/devices.cc
  native/dlpack.cc
  native/errors.cc
  native/function.cc
  native/interpreter.cc
  native/module.cc
  native/numpy.cc
  native/outputs.cc
  native/pool.cc
  native/probabilities.cc
  native/reduce.cc
  native/resize.cc
  native/select.cc
  native/series.cc
  native/tensors.cc)
target_link_libraries(_native PRIVATE argpeak_internal Python::NumPy)
if(TARGET nanobind-static)  # Its own sources are not written for our warnings.
  target_compile_options(nanobind-static PRIVATE -Wno-shadow)
endif()
install(TARGETS _native LIBRARY DESTINATION argpeak COMPONENT python EXCLUDE_FROM_ALL)
argpeak_export_only(_native "PyInit__native")

# The wheel carries Highway: inside the module if it is static, or else beside it.
get_target_property(highway_type ${ARGPEAK_HIGHWAY} TYPE)
if(highway_type STREQUAL "SHARED_LIBRARY" AND NOT WIN32)
  install(FILES $<TARGET_FILE:${ARGPEAK_HIGHWAY}> RENAME $<TARGET_SONAME_FILE_NAME:${ARGPEAK_HIGHWAY}>
    DESTINATION argpeak COMPONENT python EXCLUDE_FROM_ALL)
  set_target_properties(_native PROPERTIES
    INSTALL_RPATH "$<IF:$<PLATFORM_ID:Darwin>,@loader_path,$ORIGIN>")
endif()

# The build tree holds an importable package, so that tests and scripts need no install.
set(package "${CMAKE_CURRENT_BINARY_DIR}/argpeak")
set_target_properties(_native PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${package}")
if(NOT SKBUILD)
  file(MAKE_DIRECTORY "${package}")
  file(GLOB sources CONFIGURE_DEPENDS argpeak/*)
  foreach(source IN LISTS sources)
    cmake_path(GET source FILENAME name)
    file(CREATE_LINK "${source}" "${package}/${name}" SYMBOLIC)
  endforeach()
endif()
