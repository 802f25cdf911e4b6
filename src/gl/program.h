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

/// How a host's texture holds its channels.
enum class Kind : std::uint8_t { unsigned_integer, signed_integer, floating, normalised };

/// All that a program is compiled for. The rest, shapes included, is in its uniforms.
struct Variant {
  Pass pass;
  std::int8_t width = 0;
  std::int8_t sides = 0;
  Kind kind = {};

  int number() const {
    return ((static_cast<int>(pass) * 16 + width) * 4 + sides) * 4 + static_cast<int>(kind);
  }
};

/// Its context must be current, and it must be in use for set().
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
