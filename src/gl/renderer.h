// Renderer holds an OpenGL context and argpeak's objects in it. An operation is a series of passes,
// each of which is one draw with a fragment shader. Renderer offers the steps of a pass: allocate a
// texture, use a program, attach the textures to draw to (the targets), and draw.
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

/// A texture that holds a tensor's bytes, 16 in each RGBA32UI texel, row after row. Its width is a
/// power of two. On this back end, DeviceMemory::buffer points to a Texels.
struct Texels {
  GLuint name;
  int width;
  int height;
  /// How many bytes hold data. The rest of the last row is padding, whose contents do not matter.
  std::int64_t bytes;

  /// Gives the rows of the texture that hold this range of bytes.
  core::Range rows_of(core::Range range) const {
    return {range.begin / (kTexelBytes * width), core::divide_up(range.end, kTexelBytes * width)};
  }
};

using SharedTexels = std::shared_ptr<Texels>;

inline const Texels& texels_of(const void* buffer) { return *static_cast<const Texels*>(buffer); }

/// Returns the OpenGL name (the number) of the buffer's texture, or 0 for an empty tensor, which
/// has no texture.
inline GLuint texture_name_of(const core::Buffer& buffer) {
  return buffer.handle != nullptr ? texels_of(buffer.handle).name : 0;
}

struct Limits {
  /// The largest width or height, in texels, of a texture that the device can draw to.
  int side;
  /// The most elements, or results of an earlier pass, that one fragment reads. Longer work is
  /// split among fragments, because some drivers silently end a shader's long loops early.
  int steps = 256;
  /// The most fragments in a pass that reads the input. A larger job is run in batches, which
  /// bounds the time of one draw and the size of its targets.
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

  /// Selects the program for `variant` with glUseProgram, and compiles it the first time. The
  /// textures `first` and `second` are bound to the shader's samplers of the same names.
  const Program& use(const Variant& variant, GLuint first, GLuint second);
  /// Attaches one or two textures to the framebuffer, so that draw() writes to them and
  /// glReadPixels reads from `first`. `second` is 0 if there is only one.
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
  /// The names of textures that are unused but not yet deleted, because the context could not be
  /// made current when they were released, as when another thread has it. The next Turn deletes
  /// them.
  std::vector<GLuint> released_;
  device::Backlog backlog_;
};

}  // namespace argpeak::gl
