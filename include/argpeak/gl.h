// Between tensors on Queue::gl() and a host's own textures, without leaving the GPU.
// docs/gl.md says which formats hold which types.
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

/// The texture's first elements, as a new tensor in C order.
ARGPEAK_API Tensor from_texture(const Queue& queue, const Texture& texture, DType dtype,
                                const Dims& shape);

/// Fills the texture with x, which is in C order, and zeros after it.
ARGPEAK_API void to_texture(const View& x, const Texture& texture);

}  // namespace argpeak
