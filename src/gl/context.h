// An OpenGL ES 3.0 context: EGL's natively, WebGL2's in a browser. Failures throw DeviceError.
#pragma once

#include <memory>

namespace argpeak::gl {

inline constexpr const char* kLost = "the OpenGL context was lost or destroyed, with its tensors";

class Context {
 public:
  static int count();
  /// Throws if create() would, and leaves no context behind.
  static void probe(int index);
  /// A headless one of the library's own.
  static std::unique_ptr<Context> create(int index);
  /// The one that is current on this thread.
  static std::unique_ptr<Context> current();

  virtual ~Context() = default;

  virtual void* handle() const = 0;
  /// A browser takes contexts away when a page has too many, and a reset of the GPU destroys them.
  virtual bool is_lost() const = 0;
  /// The same, but it asks the driver, so the context must be current.
  virtual bool was_reset() { return is_lost(); }
  /// Throws in a process that cannot use it, before any lock is taken.
  virtual void check_process() const {}
  /// Makes it current on this thread, until leave() brings back what was. One thread at a time.
  virtual void enter() = 0;
  virtual void leave() noexcept = 0;
};

}  // namespace argpeak::gl
