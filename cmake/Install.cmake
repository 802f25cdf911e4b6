# The headers and the library, with files for find_package and pkg-config. The prefix can be moved.

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

install(DIRECTORY include/argpeak TYPE INCLUDE)
install(TARGETS argpeak EXPORT argpeak INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")

# A program that links the static library also links what that needs.
set(find_dependencies "")
set(required_modules "")
set(link_flags "")
if(NOT BUILD_SHARED_LIBS)
  if(ARGPEAK_HIGHWAY STREQUAL "hwy::hwy")
    string(APPEND find_dependencies "find_dependency(hwy CONFIG HINTS \"${hwy_DIR}\")\n")
    set(required_modules libhwy)
  endif()
  if(ARGPEAK_OPENMP)
    string(APPEND find_dependencies "find_dependency(OpenMP COMPONENTS CXX)\n")
    set(link_flags "${OpenMP_CXX_FLAGS}")
  else()
    string(APPEND find_dependencies "find_dependency(Threads)\n")
    set(link_flags -pthread)
  endif()
  string(APPEND link_flags " ${ARGPEAK_DROP_UNUSED}")
  if(CMAKE_DL_LIBS)
    string(APPEND link_flags " -l${CMAKE_DL_LIBS}")
  endif()
  # A C compiler does not add these itself.
  foreach(library stdc++ c++ m)
    if(library IN_LIST CMAKE_CXX_IMPLICIT_LINK_LIBRARIES)
      string(APPEND link_flags " -l${library}")
    endif()
  endforeach()
endif()

set(package "${CMAKE_INSTALL_LIBDIR}/cmake/argpeak")
file(CONFIGURE OUTPUT package/argpeak-config.cmake @ONLY CONTENT [[
include(CMakeFindDependencyMacro)
@find_dependencies@include("${CMAKE_CURRENT_LIST_DIR}/argpeak-targets.cmake")
]])
write_basic_package_version_file(package/argpeak-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(DIRECTORY "${PROJECT_BINARY_DIR}/package/" DESTINATION "${package}")
install(EXPORT argpeak NAMESPACE argpeak:: FILE argpeak-targets.cmake DESTINATION "${package}")

file(RELATIVE_PATH headers "${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
file(CONFIGURE OUTPUT argpeak.pc @ONLY CONTENT [[
Name: argpeak
Description: The largest and smallest elements of a tensor, and where they are
Version: @PROJECT_VERSION@
Requires: @required_modules@
Cflags: -I${pcfiledir}/@headers@
Libs: -L${pcfiledir}/.. -largpeak @link_flags@
]])
install(FILES "${PROJECT_BINARY_DIR}/argpeak.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")
