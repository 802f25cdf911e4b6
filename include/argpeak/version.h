#pragma once

// CMake and the Python package read the version from this line.
#define ARGPEAK_VERSION "0.1.0"
