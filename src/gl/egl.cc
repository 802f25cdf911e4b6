// Implements gl::Context for native builds. It uses EGL, the system's library for creating OpenGL
// ES contexts, which is loaded at run time so that argpeak also starts on a machine without it.
#define EGL_NO_X11
#include <EGL/egl.h>
#include <EGL/eglext.h>

#include <array>
#include <atomic>
#include <optional>
#include <string_view>
#include <vector>

#include "device/library.h"
#include "gl/api.h"
#include "gl/context.h"

namespace argpeak::gl {
namespace {

struct Egl {
  device::Library file{system::DriverLibrary::egl};
  ARGPEAK_IMPORT(eglBindAPI);
  ARGPEAK_IMPORT(eglChooseConfig);
  ARGPEAK_IMPORT(eglCreateContext);
  ARGPEAK_IMPORT(eglDestroyContext);
  ARGPEAK_IMPORT(eglGetCurrentContext);
  ARGPEAK_IMPORT(eglGetCurrentDisplay);
  ARGPEAK_IMPORT(eglGetCurrentSurface);
  ARGPEAK_IMPORT(eglGetDisplay);
  ARGPEAK_IMPORT(eglGetError);
  ARGPEAK_IMPORT(eglGetProcAddress);
  ARGPEAK_IMPORT(eglInitialize);
  ARGPEAK_IMPORT(eglMakeCurrent);
  ARGPEAK_IMPORT(eglQueryAPI);
  ARGPEAK_IMPORT(eglQueryString);
};

const Egl& egl() {
  static const Egl functions;
  functions.file.require_own_process();
  return functions;
}

void check(bool succeeded, const char* action) {
  if (!succeeded)
    core::fail<DeviceError>("EGL failed with status ", egl().eglGetError(), " while ", action);
}

bool has_extension(EGLDisplay display, std::string_view name) {
  const char* all = egl().eglQueryString(display, EGL_EXTENSIONS);
  return all != nullptr && std::string_view(all).find(name) != std::string_view::npos;
}

/// Returns an EGL display for each device, in EGL's order, which has software renderers last. These
/// displays need no window system. If EGL lacks EGL_EXT_platform_device, and so cannot open devices
/// one by one, the list has only the default display.
std::vector<EGLDisplay> find_displays() {
  if (!has_extension(EGL_NO_DISPLAY, "EGL_EXT_platform_device")) {
    EGLDisplay display = egl().eglGetDisplay(EGL_DEFAULT_DISPLAY);
    if (display == EGL_NO_DISPLAY) throw DeviceError("no EGL driver is installed");
    return {display};
  }
  const auto list =
      reinterpret_cast<PFNEGLQUERYDEVICESEXTPROC>(find_function("eglQueryDevicesEXT"));
  const auto open =
      reinterpret_cast<PFNEGLGETPLATFORMDISPLAYEXTPROC>(find_function("eglGetPlatformDisplayEXT"));
  EGLint count = 0;
  check(list(0, nullptr, &count), "counting devices");
  std::vector<void*> found(count);
  check(count == 0 || list(count, found.data(), &count), "listing devices");
  for (void*& device : found) device = open(EGL_PLATFORM_DEVICE_EXT, device, nullptr);
  return found;
}

const std::vector<EGLDisplay>& displays() {
  egl();
  static const std::vector<EGLDisplay> all = find_displays();
  return all;
}

EGLConfig config_of(EGLDisplay display) {
  // This has no matching eglTerminate(). EGL gives everyone in the process the same display, so
  // terminating it could destroy the application's own contexts.
  check(egl().eglInitialize(display, nullptr, nullptr), "opening a display");
  constexpr std::array<EGLint, 5> kWanted{EGL_RENDERABLE_TYPE, EGL_OPENGL_ES3_BIT, EGL_SURFACE_TYPE,
                                          0, EGL_NONE};
  EGLConfig config = nullptr;
  EGLint count = 0;
  check(egl().eglChooseConfig(display, kWanted.data(), &config, 1, &count), "choosing a format");
  if (count == 0) throw DeviceError("it lacks OpenGL ES 3.0");
  return config;
}

struct Binding {
  EGLDisplay display = egl().eglGetCurrentDisplay();
  EGLSurface draw = egl().eglGetCurrentSurface(EGL_DRAW);
  EGLSurface read = egl().eglGetCurrentSurface(EGL_READ);
  EGLContext context = egl().eglGetCurrentContext();
};

using ResetStatus = GLenum (*)();

/// Returns the driver's glGetGraphicsResetStatus function for the current context, or null if it
/// has none. glGetError is not enough to detect a reset of the GPU, because a driver that has only
/// the extension EXT_robustness does not report resets there.
ResetStatus find_reset_status() {
  const GLubyte* listed = api().glGetString(GL_EXTENSIONS);
  const std::string_view extensions =
      listed != nullptr ? reinterpret_cast<const char*>(listed) : "";
  for (const auto& [extension, name] :
       {std::pair{"GL_EXT_robustness", "glGetGraphicsResetStatusEXT"},
        std::pair{"GL_KHR_robustness", "glGetGraphicsResetStatusKHR"}}) {
    if (extensions.find(extension) != std::string_view::npos)
      return reinterpret_cast<ResetStatus>(find_function(name));
  }
  return nullptr;
}

class EglContext final : public Context {
 public:
  EglContext(EGLDisplay display, EGLContext context, bool is_owned)
      : display_(display), context_(context), is_owned_(is_owned) {}
  ~EglContext() override {
    if (is_owned_ && !loaded_.file.is_inherited()) loaded_.eglDestroyContext(display_, context_);
  }
  EglContext(const EglContext&) = delete;
  EglContext& operator=(const EglContext&) = delete;

  void* handle() const override { return context_; }
  void check_process() const override { egl(); }

  bool is_lost() const override { return is_lost_; }

  bool was_reset() override {
    if (!reset_status_) reset_status_ = find_reset_status();
    // A driver stops reporting a reset once the GPU has recovered, but the context stays unusable.
    // So `is_lost_` remembers the reset.
    if (*reset_status_ != nullptr && (*reset_status_)() != GL_NO_ERROR) is_lost_ = true;
    return is_lost_;
  }

  void enter() override {
    if (is_lost_) throw DeviceError(kLost);
    earlier_ = Binding();
    if (earlier_.context == context_ ||
        egl().eglMakeCurrent(display_, EGL_NO_SURFACE, EGL_NO_SURFACE, context_) == EGL_TRUE)
      return;
    const EGLint status = egl().eglGetError();
    if (status == EGL_BAD_ACCESS) {
      throw DeviceError(
          "the OpenGL context is current on another thread, or this thread has a GLX context: "
          "release that one first");
    }
    if (status == EGL_BAD_CONTEXT || status == EGL_CONTEXT_LOST || status == EGL_NOT_INITIALIZED) {
      is_lost_ = true;
      throw DeviceError(kLost);
    }
    core::fail<DeviceError>("EGL failed with status ", status, " while making a context current");
  }

  void leave() noexcept override {
    if (earlier_.context == context_) return;
    const auto make_current = loaded_.eglMakeCurrent;
    make_current(display_, EGL_NO_SURFACE, EGL_NO_SURFACE, EGL_NO_CONTEXT);
    if (earlier_.context != EGL_NO_CONTEXT)
      make_current(earlier_.display, earlier_.draw, earlier_.read, earlier_.context);
  }

 private:
  /// EGL's functions, for the destructor and leave(). Those two must not throw, and egl() throws in
  /// a child process after fork().
  const Egl& loaded_ = egl();
  EGLDisplay display_;
  EGLContext context_;
  bool is_owned_;
  Binding earlier_;
  std::optional<ResetStatus> reset_status_;
  std::atomic<bool> is_lost_{false};
};

}  // namespace

Function find_function(const char* name) {
  const Function function = egl().eglGetProcAddress(name);
  if (function == nullptr) core::fail<DeviceError>("its driver is too old: it lacks ", name);
  return function;
}

int Context::count() { return static_cast<int>(displays().size()); }

void Context::probe(int index) { config_of(displays()[index]); }

std::unique_ptr<Context> Context::create(int index) {
  EGLDisplay display = displays()[index];
  EGLConfig config = config_of(display);
  // Ask the driver to report resets. Otherwise a reset of the GPU would go unnoticed and give wrong
  // results.
  const bool reports_resets = has_extension(display, "EGL_EXT_create_context_robustness");
  const std::array<EGLint, 5> attributes{
      EGL_CONTEXT_CLIENT_VERSION, 3,
      reports_resets ? EGL_CONTEXT_OPENGL_RESET_NOTIFICATION_STRATEGY_EXT : EGL_NONE,
      EGL_LOSE_CONTEXT_ON_RESET_EXT, EGL_NONE};
  const EGLenum callers_api = egl().eglQueryAPI();
  check(egl().eglBindAPI(EGL_OPENGL_ES_API), "choosing OpenGL ES");
  EGLContext context = egl().eglCreateContext(display, config, EGL_NO_CONTEXT, attributes.data());
  const EGLint status = egl().eglGetError();
  egl().eglBindAPI(callers_api);
  if (context == EGL_NO_CONTEXT)
    core::fail<DeviceError>("EGL failed with status ", status, " while creating a context");
  return std::make_unique<EglContext>(display, context, true);
}

std::unique_ptr<Context> Context::current() {
  const Binding binding;
  if (binding.context == EGL_NO_CONTEXT)
    throw DeviceError("no EGL context is current on this thread");
  return std::make_unique<EglContext>(binding.display, binding.context, false);
}

}  // namespace argpeak::gl
