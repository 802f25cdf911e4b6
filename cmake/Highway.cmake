# Sets ARGPEAK_HIGHWAY to the target of an installed Highway, or else of a downloaded one.

# With one target, the host's headers are enough. Their folder also holds the host's C library.
if(EMSCRIPTEN)
  find_path(ARGPEAK_HIGHWAY_HEADERS hwy/highway.h PATHS /usr/include NO_CMAKE_FIND_ROOT_PATH)
  if(ARGPEAK_HIGHWAY_HEADERS)
    file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/highway")
    file(CREATE_LINK "${ARGPEAK_HIGHWAY_HEADERS}/hwy" "${PROJECT_BINARY_DIR}/highway/hwy" SYMBOLIC)
    add_library(argpeak_highway INTERFACE IMPORTED)
    target_include_directories(argpeak_highway INTERFACE "${PROJECT_BINARY_DIR}/highway")
    set(ARGPEAK_HIGHWAY argpeak_highway)
    return()
  endif()
endif()

find_package(hwy 1.0.3 CONFIG QUIET)
if(TARGET hwy::hwy)
  set(ARGPEAK_HIGHWAY hwy::hwy)
  return()
endif()

set(ARGPEAK_HIGHWAY_URL "https://github.com/google/highway/archive/refs/tags/1.4.0.tar.gz"
    CACHE STRING "The Highway release to download when none is installed")
set(archive "${PROJECT_BINARY_DIR}/highway.tar.gz")
if(NOT EXISTS "${archive}")
  message(STATUS "Highway is not installed: downloading ${ARGPEAK_HIGHWAY_URL}")
  file(DOWNLOAD "${ARGPEAK_HIGHWAY_URL}" "${archive}.part" STATUS status TLS_VERIFY ON
       INACTIVITY_TIMEOUT 30)
  list(GET status 0 code)
  if(NOT code EQUAL 0)
    list(GET status 1 reason)
    message(FATAL_ERROR
      "argpeak needs Google Highway 1.0.3 or later. None is installed, and the download failed: "
      "${reason}.\nInstall libhwy-dev (Debian, Ubuntu), highway-devel (Fedora), highway "
      "(Homebrew) or libhwy (conda-forge).")
  endif()
  file(RENAME "${archive}.part" "${archive}")
endif()

include(FetchContent)
FetchContent_Declare(highway URL "${archive}" SYSTEM)
block()
  set(CMAKE_POLICY_DEFAULT_CMP0077 NEW)
  set(CMAKE_POSITION_INDEPENDENT_CODE ON)
  set(CMAKE_CXX_VISIBILITY_PRESET hidden)
  set(BUILD_SHARED_LIBS OFF)
  set(BUILD_TESTING OFF)
  foreach(part CONTRIB EXAMPLES INSTALL TESTS)
    set(HWY_ENABLE_${part} OFF)
  endforeach()
  FetchContent_MakeAvailable(highway)
endblock()
set(ARGPEAK_HIGHWAY hwy)
