// The parts of OpenGL's state that the back end depends on or changes. In a caller's context, they
// are saved before each call and restored after it.
#pragma once

#include <array>

#include "gl/api.h"

namespace argpeak::gl {

/// The shaders read at most two textures, through the texture units 0 and 1. Only those units'
/// bindings need to be saved.
inline constexpr int kUnits = 2;

class State {
 public:
  /// Describes the state that argpeak's own drawing needs, which apply() then sets: blending, depth
  /// tests and the like off, nothing bound, and rows of pixels transferred without padding.
  State();
  static State current();

  void apply() const;

 private:
  static constexpr std::array<GLenum, 9> kSwitches{
      GL_BLEND,           GL_CULL_FACE,          GL_DEPTH_TEST,
      GL_DITHER,          GL_RASTERIZER_DISCARD, GL_SAMPLE_ALPHA_TO_COVERAGE,
      GL_SAMPLE_COVERAGE, GL_SCISSOR_TEST,       GL_STENCIL_TEST};
  static constexpr std::array kPixelStores{
      GL_PACK_ALIGNMENT,
      GL_UNPACK_ALIGNMENT,
      GL_PACK_ROW_LENGTH,
      GL_PACK_SKIP_PIXELS,
      GL_PACK_SKIP_ROWS,
      GL_UNPACK_ROW_LENGTH,
      GL_UNPACK_SKIP_PIXELS,
      GL_UNPACK_SKIP_ROWS,
#ifdef __EMSCRIPTEN__
      0x9240,  // UNPACK_FLIP_Y_WEBGL
      0x9241,  // UNPACK_PREMULTIPLY_ALPHA_WEBGL
#endif
  };

  std::array<GLboolean, kSwitches.size()> switches_{};
  std::array<GLint, kPixelStores.size()> pixel_stores_;
  std::array<GLboolean, 4> color_mask_;
  std::array<GLint, 4> viewport_{};
  std::array<GLint, kUnits> textures_{};
  std::array<GLint, kUnits> samplers_{};
  GLint active_texture_ = GL_TEXTURE0;
  GLint program_ = 0;
  GLint vertex_array_ = 0;
  GLint draw_framebuffer_ = 0;
  GLint read_framebuffer_ = 0;
  GLint pack_buffer_ = 0;
  GLint unpack_buffer_ = 0;
};

}  // namespace argpeak::gl
