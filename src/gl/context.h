// An OpenGL ES 3.0 context: EGL's natively, WebGL2's in a browser. Failures throw DeviceError.
#pragma once

#include <memory>

namespace argpeak::gl {

inline constexpr const char* kLost = "the OpenGL context was lost or destroyed, with its tensors";

class Context {
 public:
  static int count();
  /// Checks that the device `index` can be opened. It throws if create() would, but leaves no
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
  /// Throws if this process cannot use the context, as after a fork. It is called before any lock
  /// is taken, since a fork may have left a lock held.
  virtual void check_process() const {}
  /// enter() makes the context current on this thread, and leave() restores the one that was
  /// current before. Only one thread may be between the two at a time.
  virtual void enter() = 0;
  virtual void leave() noexcept = 0;
};

}  // namespace argpeak::gl
