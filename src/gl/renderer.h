// Owns an OpenGL context and the back end's objects in it. It offers the few steps that every pass
// is made of: allocate a texture, use a program, attach the targets, and draw.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/arithmetic.h"
#include "core/buffers.h"
#include "device/backlog.h"
#include "gl/context.h"
#include "gl/program.h"
#include "gl/state.h"

namespace argpeak::gl {

inline constexpr std::int64_t kTexelBytes = 16;
/// The most bytes, elements or indices that a shader can count. Shaders use signed 32-bit integers,
/// and the margin keeps their sums from overflowing.
inline constexpr std::int64_t kLargestCount = (std::int64_t{1} << 31) - (1 << 20);

/// An RGBA32UI texture that is a power of two wide. A DeviceMemory's buffer points to one.
struct Texels {
  GLuint name;
  int width;
  int height;
  /// The number of bytes in use. The rest of the last row is never read.
  std::int64_t bytes;

  /// Gives the rows of the texture that hold this range of bytes.
  core::Range rows_of(core::Range range) const {
    return {range.begin / (kTexelBytes * width), core::divide_up(range.end, kTexelBytes * width)};
  }
};

using SharedTexels = std::shared_ptr<Texels>;

inline const Texels& texels_of(const void* buffer) { return *static_cast<const Texels*>(buffer); }

/// Gives the name of the buffer's texture, or 0 for an empty view, which has none.
inline GLuint texture_name_of(const core::Buffer& buffer) {
  return buffer.handle != nullptr ? texels_of(buffer.handle).name : 0;
}

struct Limits {
  /// Texels along a texture's side.
  int side;
  /// The most elements or partial winners that one fragment reads. There is a limit because some
  /// drivers silently cut long loops short.
  int steps = 256;
  /// The most fragments in a pass that reads the input. It bounds the pass's time and memory.
  std::int64_t fragments = 1 << 20;
};

class Renderer : public std::enable_shared_from_this<Renderer> {
 public:
  Renderer(std::unique_ptr<Context> context, bool is_callers);
  ~Renderer();
  Renderer(const Renderer&) = delete;
  Renderer& operator=(const Renderer&) = delete;

  /// Locks out other threads, makes the context current, and calls `work`. Throws if the work
  /// caused any GL error.
  template <typename Work>
  void run(const Work& work) {
    const Turn turn(*this);
    start_afresh();
    work();
    check();
  }

  void* handle() const { return context_->handle(); }
  bool is_lost() const { return context_->is_lost(); }
  bool is_callers() const { return is_callers_; }
  const std::string& description() const { return description_; }
  bool owns(const void* buffer);

  const Limits& own_limits() const { return own_limits_; }
  Limits limits() const { return pretended_.value_or(own_limits_); }
  /// For tests: replaces the limits with those of a smaller device. An empty value restores the
  /// real ones.
  void pretend(const std::optional<Limits>& limits) { pretended_ = limits; }
  std::size_t program_count() const { return programs_.size(); }

  // The functions below may only be called from the work that run() calls.

  /// Allocates a nearly square texture that holds `bytes`. If that is too large, it throws a
  /// DeviceMemoryError that names the limit.
  SharedTexels allocate(std::int64_t bytes);
  SharedTexels allocate(int width, int height);

  /// Makes the variant's program the one in use, compiling it the first time. Binds `first` and
  /// `second` as the textures that it reads.
  const Program& use(const Variant& variant, GLuint first, GLuint second);
  /// Attaches textures to the framebuffer, as the targets of draws and the source of reads.
  /// `second` is 0 if there is only one.
  void attach(GLuint first, GLuint second = 0);
  /// Runs a fragment for each texel of these rows of the attached textures.
  void draw(const Program& program, int width, core::Range rows);

 private:
  /// While a Turn exists, this thread holds the lock and the context is current. In a caller's
  /// context, it also saves the GL state and restores it afterwards.
  class Turn {
   public:
    explicit Turn(Renderer& renderer);
    ~Turn();
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;

   private:
    Renderer& renderer_;
    std::unique_lock<std::recursive_mutex> lock_;
    std::optional<State> callers_;
  };

  /// Clears GL errors that earlier code left behind, so that they are not blamed on the work to
  /// come. It throws if the context has been lost.
  void start_afresh();
  void check();
  std::unique_lock<std::recursive_mutex> lock();
  void release(Texels* texels) noexcept;
  void delete_released();

  std::unique_ptr<Context> context_;
  bool is_callers_;
  std::recursive_mutex mutex_;
  bool is_in_turn_ = false;
  std::string description_;
  Limits own_limits_{};
  std::optional<Limits> pretended_;
  GLuint framebuffer_ = 0;
  GLuint vertex_array_ = 0;
  GLuint sampler_ = 0;
  std::map<int, Program> programs_;
  std::set<const void*> textures_;
  /// Textures that were freed while the context was current on another thread. The next Turn
  /// deletes them.
  std::vector<GLuint> released_;
  device::Backlog backlog_;
};

}  // namespace argpeak::gl
