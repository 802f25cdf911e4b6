// Reads and sets the parts of OpenGL's state that argpeak depends on or changes. When argpeak works
// in an application's context, it saves that state before each call and restores it afterwards.
#include "gl/state.h"

namespace argpeak::gl {

State::State() : pixel_stores_{1, 1}, color_mask_{GL_TRUE, GL_TRUE, GL_TRUE, GL_TRUE} {}

State State::current() {
  const Api& gl = api();
  State state;
  for (std::size_t i = 0; i < kSwitches.size(); ++i)
    state.switches_[i] = gl.glIsEnabled(kSwitches[i]);
  for (std::size_t i = 0; i < kPixelStores.size(); ++i)
    state.pixel_stores_[i] = integer(kPixelStores[i]);
  gl.glGetBooleanv(GL_COLOR_WRITEMASK, state.color_mask_.data());
  gl.glGetIntegerv(GL_VIEWPORT, state.viewport_.data());
  state.active_texture_ = integer(GL_ACTIVE_TEXTURE);
  for (int unit = 0; unit < kUnits; ++unit) {
    gl.glActiveTexture(GL_TEXTURE0 + unit);
    state.textures_[unit] = integer(GL_TEXTURE_BINDING_2D);
    state.samplers_[unit] = integer(GL_SAMPLER_BINDING);
  }
  gl.glActiveTexture(state.active_texture_);
  state.program_ = integer(GL_CURRENT_PROGRAM);
  state.vertex_array_ = integer(GL_VERTEX_ARRAY_BINDING);
  state.draw_framebuffer_ = integer(GL_DRAW_FRAMEBUFFER_BINDING);
  state.read_framebuffer_ = integer(GL_READ_FRAMEBUFFER_BINDING);
  state.pack_buffer_ = integer(GL_PIXEL_PACK_BUFFER_BINDING);
  state.unpack_buffer_ = integer(GL_PIXEL_UNPACK_BUFFER_BINDING);
  return state;
}

void State::apply() const {
  const Api& gl = api();
  for (std::size_t i = 0; i < kSwitches.size(); ++i)
    (switches_[i] != GL_FALSE ? gl.glEnable : gl.glDisable)(kSwitches[i]);
  for (std::size_t i = 0; i < kPixelStores.size(); ++i)
    gl.glPixelStorei(kPixelStores[i], pixel_stores_[i]);
  gl.glColorMask(color_mask_[0], color_mask_[1], color_mask_[2], color_mask_[3]);
  gl.glViewport(viewport_[0], viewport_[1], viewport_[2], viewport_[3]);
  for (int unit = 0; unit < kUnits; ++unit) {
    gl.glActiveTexture(GL_TEXTURE0 + unit);
    gl.glBindTexture(GL_TEXTURE_2D, textures_[unit]);
    gl.glBindSampler(unit, samplers_[unit]);
  }
  gl.glActiveTexture(active_texture_);
  gl.glUseProgram(program_);
  gl.glBindVertexArray(vertex_array_);
  gl.glBindFramebuffer(GL_DRAW_FRAMEBUFFER, draw_framebuffer_);
  gl.glBindFramebuffer(GL_READ_FRAMEBUFFER, read_framebuffer_);
  gl.glBindBuffer(GL_PIXEL_PACK_BUFFER, pack_buffer_);
  gl.glBindBuffer(GL_PIXEL_UNPACK_BUFFER, unpack_buffer_);
}

}  // namespace argpeak::gl
