// A C++ program with a WebGL2 context of its own, whose uploads it flips and premultiplies.
#include <GLES3/gl3.h>
#include <emscripten/emscripten.h>
#include <emscripten/html5_webgl.h>

#include <numeric>
#include <vector>

#include "argpeak/argpeak.h"

/// The index of the largest of 0 to 999, or -1 if the context's settings have changed.
extern "C" EMSCRIPTEN_KEEPALIVE int argmax_in_own_context() {
  constexpr GLenum kFlipY = 0x9240;
  constexpr GLenum kPremultiplyAlpha = 0x9241;
  EmscriptenWebGLContextAttributes attributes;
  emscripten_webgl_init_context_attributes(&attributes);
  attributes.majorVersion = 2;
  emscripten_webgl_make_context_current(emscripten_webgl_create_context("#own", &attributes));
  glPixelStorei(kFlipY, 1);
  glPixelStorei(kPremultiplyAlpha, 1);

  std::vector<std::int32_t> numbers(1000);
  std::iota(numbers.begin(), numbers.end(), 0);
  const argpeak::Tensor x = to_device(argpeak::View(numbers.data(), {1000}), argpeak::Queue::gl());
  const auto index = static_cast<int>(*to_host(argmax(x)).data<std::int64_t>());
  GLint flips = 0;
  GLint premultiplies = 0;
  glGetIntegerv(kFlipY, &flips);
  glGetIntegerv(kPremultiplyAlpha, &premultiplies);
  return flips != 0 && premultiplies != 0 ? index : -1;
}
