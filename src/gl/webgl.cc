// Implements gl::Context for the WebAssembly build, with the browser's WebGL2 through Emscripten.
#include <emscripten/em_js.h>
#include <emscripten/html5_webgl.h>

#include "argpeak/errors.h"
#include "gl/context.h"

// Creates a WebGL2 context on a canvas that is not shown. An OffscreenCanvas is preferred, because
// it also works in a worker. Returns the context's handle, or 0 on failure. With `keeps` 0, the
// call only tests for WebGL2: it discards the new context at once, and returns 1 for success.
// clang-format off
EM_JS(int, argpeak_create_webgl, (int keeps), {
  const canvas = globalThis.OffscreenCanvas ? new OffscreenCanvas(1, 1)
                                            : globalThis.document && document.createElement("canvas");
  const context = canvas && canvas.getContext("webgl2", {antialias: false, depth: false});
  if (!context) return 0;
  if (!keeps) {
    const loser = context.getExtension("WEBGL_lose_context");
    if (loser) loser.loseContext();
    return 1;
  }
  context.getExtension("WEBGL_debug_renderer_info");
  return GL.registerContext(context, {majorVersion: 2, enableExtensionsByDefault: true});
});
// clang-format on

namespace argpeak::gl {
namespace {

constexpr const char* kMissing = "WebGL2 is missing or turned off";

class WebGlContext final : public Context {
 public:
  explicit WebGlContext(EMSCRIPTEN_WEBGL_CONTEXT_HANDLE context) : context_(context) {}

  void* handle() const override {
    return reinterpret_cast<void*>(context_);  // NOLINT(performance-no-int-to-ptr)
  }
  bool is_lost() const override { return emscripten_is_webgl_context_lost(context_) != 0; }
  void enter() override {
    if (is_lost()) throw DeviceError(kLost);
    earlier_ = emscripten_webgl_get_current_context();
    emscripten_webgl_make_context_current(context_);
  }
  void leave() noexcept override { emscripten_webgl_make_context_current(earlier_); }

 private:
  EMSCRIPTEN_WEBGL_CONTEXT_HANDLE context_;
  EMSCRIPTEN_WEBGL_CONTEXT_HANDLE earlier_ = 0;
};

}  // namespace

int Context::count() { return 1; }

void Context::probe(int /*index*/) {
  // The only way to test for WebGL2 is to create a context. A page may have only a few, so this one
  // is given up at once.
  if (argpeak_create_webgl(0) == 0) throw DeviceError(kMissing);
}

std::unique_ptr<Context> Context::create(int /*index*/) {
  const int context = argpeak_create_webgl(1);
  if (context == 0) throw DeviceError(kMissing);
  return std::make_unique<WebGlContext>(context);
}

std::unique_ptr<Context> Context::current() {
  const EMSCRIPTEN_WEBGL_CONTEXT_HANDLE context = emscripten_webgl_get_current_context();
  if (context == 0) throw DeviceError("no WebGL context is current");
  return std::make_unique<WebGlContext>(context);
}

}  // namespace argpeak::gl
