// Copies between tensors on Queue::gl() and your application's own textures, without leaving the
// GPU. docs/gl.md says which texture formats hold which element types.
#pragma once

#include "argpeak/export.h"
#include "argpeak/tensor.h"

namespace argpeak {

/// Level 0 of a GL_TEXTURE_2D in the queue's context. Elements run through each texel's channels,
/// then along the rows, from row 0.
struct Texture {
  unsigned name = 0;
  int width = 0;
  int height = 0;
  /// How many of each texel's channels, from red on, hold elements. 0 means all that it has.
  int channels = 0;
};

/// Copies the texture's first elements, as many as `shape` needs, into a new tensor in C order.
ARGPEAK_API Tensor from_texture(const Queue& queue, const Texture& texture, DType dtype,
                                const Dims& shape);

/// Copies x, which must be in C order, into the texture, and fills the rest of it with zeros.
ARGPEAK_API void to_texture(const View& x, const Texture& texture);

}  // namespace argpeak
