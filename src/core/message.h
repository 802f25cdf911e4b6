// Builds error messages by joining text and values. A shape is printed as a Python tuple, such as
// (2, 3), because Python's exceptions carry the same messages.
#pragma once

#include <array>
#include <concepts>
#include <cstdio>
#include <string>
#include <string_view>

#include "argpeak/dims.h"
#include "argpeak/dtype.h"

namespace argpeak::core {

inline void append(std::string& text, std::string_view part) { text += part; }
inline void append(std::string& text, const char* part) { text += part; }
inline void append(std::string& text, const std::string& part) { text += part; }
inline void append(std::string& text, DType dtype) { text += name_of(dtype); }

template <std::integral T>
void append(std::string& text, T number) {
  text += std::to_string(number);
}

inline void append(std::string& text, double number) {
  std::array<char, 32> digits;
  std::snprintf(digits.data(), digits.size(), "%.16g", number);
  text += digits.data();
}

inline void append(std::string& text, const Dims& dims) {
  text += '(';
  for (std::size_t i = 0; i < dims.size(); ++i) {
    if (i != 0) text += ", ";
    text += std::to_string(dims[i]);
  }
  text += dims.size() == 1 ? ",)" : ")";
}

template <typename... Parts>
std::string message(const Parts&... parts) {
  std::string text;
  (append(text, parts), ...);
  return text;
}

/// Throws an Error whose message joins the parts. It is never inlined, so that a check which passes
/// costs its caller only one branch.
template <typename Error, typename... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void fail(const Parts&... parts) {
  throw Error(message(parts...));
}

}  // namespace argpeak::core
