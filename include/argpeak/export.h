#pragma once

// The library is built with hidden visibility; this marks what it exports.
#ifndef _WIN32
#define ARGPEAK_API __attribute__((visibility("default")))
#elif defined(ARGPEAK_BUILDS_DLL)
#define ARGPEAK_API __declspec(dllexport)
#else
#define ARGPEAK_API
#endif
