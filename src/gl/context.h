// The interface to an OpenGL ES 3.0 context. egl.cc implements it for native builds, and webgl.cc
// for WebGL2 in a browser. Failures throw DeviceError.
#pragma once

#include <memory>

namespace argpeak::gl {

inline constexpr const char* kLost = "the OpenGL context was lost or destroyed, with its tensors";

class Context {
 public:
  static int count();
  /// Throws if device number `index` does not offer OpenGL ES 3.0. Unlike create(), it leaves no
  /// context behind.
  static void probe(int index);
  /// Creates a context that the library owns, with no window.
  static std::unique_ptr<Context> create(int index);
  /// Wraps the caller's context, which must be current on this thread.
  static std::unique_ptr<Context> current();

  virtual ~Context() = default;

  virtual void* handle() const = 0;
  /// Tells whether the context is known to be lost. A browser takes contexts away when a page has
  /// too many, and a reset of the GPU destroys them.
  virtual bool is_lost() const = 0;
  /// Like is_lost(), but it also asks the driver whether the GPU was reset. The context must be
  /// current.
  virtual bool was_reset() { return is_lost(); }
  /// Throws if this process cannot use the context, as in a child process after fork(). Call this
  /// before taking any lock: a lock that another thread held during the fork is never released in
  /// the child.
  virtual void check_process() const {}
  /// enter() makes the context current on this thread, and leave() restores the one that was
  /// current before. Only one thread may be between the two at a time.
  virtual void enter() = 0;
  virtual void leave() noexcept = 0;
};

}  // namespace argpeak::gl
