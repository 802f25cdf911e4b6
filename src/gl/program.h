// A compiled and linked OpenGL program, with its uniforms by name. Each program runs one kind of
// pass, which is a draw with one of the fragment shaders in gl/shaders/.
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

/// The settings that are compiled into a program: its pass, the bytes in an element (`width`), 2
/// `sides` to find the minimum and the maximum together or else 1, and a texture's `kind`. All
/// else, including shapes, is passed in uniforms, so a new shape needs no compilation.
struct Variant {
  Pass pass;
  std::int8_t width = 0;
  std::int8_t sides = 0;
  Kind kind = {};

  int number() const {
    return ((static_cast<int>(pass) * 16 + width) * 4 + sides) * 4 + static_cast<int>(kind);
  }
};

/// The OpenGL context that the program was built in must be current for every call. For set(), the
/// program must also have been selected with glUseProgram.
class Program {
 public:
  explicit Program(const Variant& variant);

  GLuint name() const { return name_; }

  /// Sets the named uniform, which may be a scalar, a vector or an array, from the low 32 bits of
  /// each value. An array may be given fewer values than it holds. An unknown name is ignored,
  /// because the shader compiler removes the uniforms that a program does not use.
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
