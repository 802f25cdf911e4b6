// Copies between tensors on Queue::gl() and your application's own textures, without leaving the
// GPU. docs/gl.md says which texture formats hold which element types.
#pragma once

#include "argpeak/export.h"
#include "argpeak/tensor.h"

namespace argpeak {

/// Describes mipmap level 0 of a GL_TEXTURE_2D in the queue's OpenGL context. A tensor's elements
/// are stored in this order: first the channels of one texel, then the texels of one row, then the
/// rows, from row 0.
struct Texture {
  unsigned name = 0;
  int width = 0;
  int height = 0;
  /// How many of each texel's channels hold elements, counted from red: 3 uses red, green and blue,
  /// and skips alpha. 0 means all the channels that the texture has.
  int channels = 0;
};

/// Copies the texture's first elements, as many as `shape` needs, into a new tensor in C order.
ARGPEAK_API Tensor from_texture(const Queue& queue, const Texture& texture, DType dtype,
                                const Dims& shape);

/// Copies x, which must be in C order, into the texture, and fills the rest of it with zeros.
ARGPEAK_API void to_texture(const View& x, const Texture& texture);

}  // namespace argpeak
