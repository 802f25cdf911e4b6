// A linked fragment shader and its uniforms.
#pragma once

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <map>
#include <span>
#include <string>
#include <string_view>

#include "gl/api.h"

namespace argpeak::gl {

enum class Pass : std::uint8_t { reduce, pool, merge, pack, encode, decode };

/// The kind of number in the channels of an application's texture.
enum class Kind : std::uint8_t { unsigned_integer, signed_integer, floating, normalised };

/// Everything that a program is compiled for. All else, including shapes, is passed in uniforms, so
/// a new shape compiles nothing.
struct Variant {
  Pass pass;
  std::int8_t width = 0;
  std::int8_t sides = 0;
  Kind kind = {};

  int number() const {
    return ((static_cast<int>(pass) * 16 + width) * 4 + sides) * 4 + static_cast<int>(kind);
  }
};

/// The program's context must be current for every call. For set(), the program must also be the
/// one in use.
class Program {
 public:
  explicit Program(const Variant& variant);

  GLuint name() const { return name_; }

  /// Sets a scalar, a vector or the start of an array to the values' low 32 bits. A uniform that
  /// the compiler has dropped is skipped.
  void set(std::string_view uniform, std::span<const std::int64_t> values) const;
  void set(std::string_view uniform, std::initializer_list<std::int64_t> values) const {
    set(uniform, std::span(values.begin(), values.size()));
  }

 private:
  struct Uniform {
    GLint location;
    GLenum type;
  };

  GLuint name_;
  std::map<std::string, Uniform, std::less<>> uniforms_;
};

}  // namespace argpeak::gl
