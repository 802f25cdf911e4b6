// from_texture and to_texture, which convert on the GPU between an application's own texture and a
// tensor. Each checks the texture's format, and then draws one pass that moves the bytes between
// the texture's channels and the tensor's texture.
#include <algorithm>
#include <array>

#include "argpeak/errors.h"
#include "argpeak/gl.h"
#include "core/message.h"
#include "gl/gl.h"
#include "gl/renderer.h"

namespace argpeak {
namespace {

using gl::Kind;

/// How a tensor's bytes are spread over a texture's channels.
struct Encoding {
  Kind kind;
  int channels;
  /// `unit` is how many of the tensor's bytes one channel of one pixel holds. `units` is how many
  /// such channels the whole tensor fills, counted over all pixels.
  std::int64_t unit;
  std::int64_t units;

  void pass_to(const gl::Program& program) const {
    program.set("channels", {channels});
    program.set("unit", {unit});
    program.set("units", {units});
  }
};

GLint attachment(GLenum property) {
  GLint value = 0;
  gl::api().glGetFramebufferAttachmentParameteriv(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, property,
                                                  &value);
  return value;
}

/// Checks the texture, and works out how `size` elements of `dtype` fit into it. This attaches the
/// texture to the framebuffer, because OpenGL ES 3.0 has no other way to query its format.
Encoding encoding_of(gl::Renderer& renderer, const Texture& texture, DType dtype,
                     std::int64_t size) {
  // A texture's name is a number that has meaning only in the context that made the texture. In a
  // context that the library created, the application's number could only match a tensor's texture
  // by accident, so such a queue is refused.
  if (!renderer.is_callers())
    throw ValueError("the queue must be Queue::gl(), in the context that has the texture");
  if (gl::api().glIsTexture(texture.name) == GL_FALSE)
    core::fail<ValueError>("texture ", texture.name, " does not exist in the queue's context");
  renderer.attach(texture.name);
  if (gl::api().glGetError() != GL_NO_ERROR)
    core::fail<ValueError>("texture ", texture.name, " must be a GL_TEXTURE_2D");
  const std::array bits{attachment(GL_FRAMEBUFFER_ATTACHMENT_RED_SIZE),
                        attachment(GL_FRAMEBUFFER_ATTACHMENT_GREEN_SIZE),
                        attachment(GL_FRAMEBUFFER_ATTACHMENT_BLUE_SIZE),
                        attachment(GL_FRAMEBUFFER_ATTACHMENT_ALPHA_SIZE)};
  const auto present = static_cast<int>(std::find(bits.begin(), bits.end(), 0) - bits.begin());
  if (present == 0)
    throw ValueError("the texture has no red channel; it must be R, RG, RGB or RGBA");
  if (texture.channels < 0 || texture.channels > present) {
    core::fail<ValueError>("channels is ", texture.channels, ", but the texture has ", present,
                           " colour channels");
  }
  const int channels = texture.channels != 0 ? texture.channels : present;
  const GLint least_bits = *std::min_element(bits.begin(), bits.begin() + channels);

  Encoding encoding{Kind::normalised, channels, 1, 0};
  const GLint type = attachment(GL_FRAMEBUFFER_ATTACHMENT_COMPONENT_TYPE);
  if (type == GL_INT || type == GL_UNSIGNED_INT) {
    encoding.kind = type == GL_INT ? Kind::signed_integer : Kind::unsigned_integer;
    encoding.unit = std::min<std::int64_t>(size_of(dtype), 4);
    if (least_bits < 8 * encoding.unit) {
      core::fail<TypeError>("dtype is ", dtype, ", which needs channels of ", 8 * encoding.unit,
                            " bits, but the texture's have ", least_bits);
    }
  } else if (type == GL_FLOAT) {
    encoding.kind = Kind::floating;
    encoding.unit = 4;
    if (dtype != DType::float32)
      core::fail<TypeError>("dtype is ", dtype, ", but a float texture holds float32");
  } else if (type != GL_UNSIGNED_NORMALIZED || least_bits != 8 || bits[0] != 8 ||
             attachment(GL_FRAMEBUFFER_ATTACHMENT_COLOR_ENCODING) != GL_LINEAR) {
    throw TypeError("a normalised texture must be unsigned and not sRGB, with 8 bits a channel");
  }

  encoding.units = size * (size_of(dtype) / encoding.unit);
  const std::int64_t side = renderer.own_limits().side;
  if (std::min(texture.width, texture.height) < 1 ||
      std::max(texture.width, texture.height) > side) {
    core::fail<ValueError>("the texture's size is ", Dims(texture.width, texture.height),
                           ", but each side must be from 1 to ", side);
  }
  const std::int64_t room = std::int64_t{texture.width} * texture.height * channels;
  if (encoding.units > room) {
    core::fail<ValueError>(size, " elements of ", dtype, " need ", encoding.units,
                           " channels, but the texture has ", room);
  }
  return encoding;
}

/// Throws if the texture's base mipmap level is not 0, or if it has a swizzle, which rearranges its
/// channels. With either, the shader would read something other than level 0's channels as stored.
void check_reads_plainly(const Texture& texture, [[maybe_unused]] int channels) {
  gl::api().glBindTexture(GL_TEXTURE_2D, texture.name);
  const auto parameter = [](GLenum name) {
    GLint value = 0;
    gl::api().glGetTexParameteriv(GL_TEXTURE_2D, name, &value);
    return value;
  };
  if (parameter(GL_TEXTURE_BASE_LEVEL) != 0) throw ValueError("the texture's base level must be 0");
#ifndef __EMSCRIPTEN__  // WebGL has no swizzles.
  for (int channel = 0; channel < channels; ++channel) {
    if (parameter(GL_TEXTURE_SWIZZLE_R + channel) != GL_RED + channel)
      throw ValueError("the texture must have no swizzle");
  }
#endif
}

bool is_in_c_order(const View& x) {
  std::int64_t stride = size_of(x.dtype());
  for (std::size_t axis = x.rank(); axis-- > 0; stride *= x.shape()[axis]) {
    if (x.shape()[axis] > 1 && x.strides()[axis] != stride) return false;
  }
  return true;
}

}  // namespace

Tensor from_texture(const Queue& queue, const Texture& texture, DType dtype, const Dims& shape) {
  gl::Renderer& renderer = gl::renderer_of(queue);
  Tensor result(queue, dtype, shape);
  renderer.run([&] {
    const Encoding encoding = encoding_of(renderer, texture, dtype, result.size());
    check_reads_plainly(texture, encoding.channels);
    const gl::Program& program =
        renderer.use({.pass = gl::Pass::encode, .kind = encoding.kind}, 0, texture.name);
    encoding.pass_to(program);
    program.set("host_width", {texture.width});
    const gl::Texels& target = gl::texels_of(result.memory().buffer);
    renderer.attach(target.name);
    renderer.draw(program, target.width, {0, target.height});
  });
  return result;
}

void to_texture(const View& x, const Texture& texture) {
  gl::Renderer& renderer = gl::renderer_of(x.memory().queue);
  if (x.size() != 0 && !is_in_c_order(x))
    core::fail<ValueError>("x has strides ", x.strides(), ", but must be in C order");
  renderer.run([&] {
    const Encoding encoding = encoding_of(renderer, texture, x.dtype(), x.size());
    if (gl::api().glCheckFramebufferStatus(GL_FRAMEBUFFER) != GL_FRAMEBUFFER_COMPLETE) {
      throw DeviceError(
          "OpenGL cannot draw to the texture's format; floats need EXT_color_buffer_float");
    }
    const gl::Program& program =
        renderer.use({.pass = gl::Pass::decode, .kind = encoding.kind}, gl::texture_name_of(x), 0);
    encoding.pass_to(program);
    program.set("origin", {x.memory().offset});
    renderer.draw(program, texture.width, {0, texture.height});
  });
}

}  // namespace argpeak
