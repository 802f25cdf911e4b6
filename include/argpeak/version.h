#pragma once

// The library's version, as major.minor.patch. CMake and the Python package read it from the line
// below. The shared library's soname contains major.minor, so the minor number must rise whenever a
// public struct or function changes: see abi_test.cc.
#define ARGPEAK_VERSION "0.3.0"
