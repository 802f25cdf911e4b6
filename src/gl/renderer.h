// A context with the back end's objects in it, and the few steps that every pass is made of.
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
/// Shaders count bytes, elements and indices in signed 32-bit integers, and need a little room.
inline constexpr std::int64_t kLargestCount = (std::int64_t{1} << 31) - (1 << 20);

/// An RGBA32UI texture that is a power of two wide. A DeviceMemory's buffer points to one.
struct Texels {
  GLuint name;
  int width;
  int height;
  /// Those in use. The rest of the last row is never read.
  std::int64_t bytes;

  /// The rows that hold these bytes.
  core::Range rows_of(core::Range range) const {
    return {range.begin / (kTexelBytes * width), core::divide_up(range.end, kTexelBytes * width)};
  }
};

using SharedTexels = std::shared_ptr<Texels>;

inline const Texels& texels_of(const void* buffer) { return *static_cast<const Texels*>(buffer); }

/// An empty view has no texture.
inline GLuint texture_name_of(const core::Buffer& buffer) {
  return buffer.handle != nullptr ? texels_of(buffer.handle).name : 0;
}

struct Limits {
  /// Texels along a texture's side.
  int side;
  /// The most elements or partial winners that a fragment reads. Drivers cut long loops short.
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

  /// Calls `work` with the context current and no other thread in it, and throws for any GL error.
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
  /// Tests pose as smaller devices.
  void pretend(const std::optional<Limits>& limits) { pretended_ = limits; }
  std::size_t program_count() const { return programs_.size(); }

  // The rest is for work that run() calls.

  /// Nearly square. Throws DeviceMemoryError, naming the limit, if it cannot fit.
  SharedTexels allocate(std::int64_t bytes);
  SharedTexels allocate(int width, int height);

  /// Builds it if need be, and binds the textures that it reads.
  const Program& use(const Variant& variant, GLuint first, GLuint second);
  /// Makes textures the ones that are drawn to and read back. `second` may be 0.
  void attach(GLuint first, GLuint second = 0);
  /// Runs a fragment for each texel of these rows of the attached textures.
  void draw(const Program& program, int width, core::Range rows);

 private:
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

  /// Drops errors that are not from the work to come, except a loss of the context.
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
  /// Those that were dropped while the context was current on another thread.
  std::vector<GLuint> released_;
  device::Backlog backlog_;
};

}  // namespace argpeak::gl
