#pragma once

// ARGPEAK_API marks the functions and classes that the shared library exports. The library is built
// with hidden visibility, so every other symbol stays private.
#ifndef _WIN32
#define ARGPEAK_API __attribute__((visibility("default")))
#elif defined(ARGPEAK_BUILDS_DLL)
#define ARGPEAK_API __declspec(dllexport)
#else
#define ARGPEAK_API
#endif
