#pragma once

// CMake and the Python package read the version from this line. The soname holds its first two
// numbers, so the second rises whenever a public struct or function changes: see abi_test.cc.
#define ARGPEAK_VERSION "0.3.0"
