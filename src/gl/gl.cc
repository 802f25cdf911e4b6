// The device::Driver for OpenGL ES. A tensor's bytes fill an integer texture row by row, 16 bytes
// to a texel. This file copies those bytes to and from the host, and hands operations to passes.h.

#include "gl/gl.h"

#include <algorithm>
#include <cstring>
#include <vector>

#include "argpeak/errors.h"
#include "core/message.h"
#include "gl/passes.h"

namespace argpeak::gl {
namespace {

class Gl final : public device::Driver {
 public:
  Gl(std::unique_ptr<Context> context, bool is_callers, int index)
      : renderer_(std::make_shared<Renderer>(std::move(context), is_callers)), index_(index) {}

  Renderer& renderer() const { return *renderer_; }
  Device device() const override { return {Backend::gl, index_}; }
  std::string description() const override { return renderer_->description(); }
  void* handle() const override { return renderer_->handle(); }
  bool is_lost() const override { return renderer_->is_lost(); }
  void wait() override {
    renderer_->run([] { api().glFinish(); });
  }
  void lend(void* /*buffer*/, void* /*handle*/) override { wait(); }

  std::shared_ptr<void> allocate(std::int64_t bytes) override {
    SharedTexels texels;
    renderer_->run([&] { texels = renderer_->allocate(bytes); });
    return texels;
  }

  void check_range(const DeviceMemory& memory, std::int64_t begin, std::int64_t end) override {
    if (!renderer_->owns(memory.buffer))
      throw ValueError("buffer must be that of a tensor on this queue: see from_texture()");
    device::check_within(memory, begin, end, texels_of(memory.buffer).bytes);
  }

  /// Ignores `to.offset`: the library uploads only whole tensors, which start at byte 0 of their
  /// texture.
  void upload(const void* from, const DeviceMemory& to, std::int64_t bytes) override {
    const Texels& texture = texels_of(to.buffer);
    const std::int64_t row_bytes = kTexelBytes * texture.width;
    const std::int64_t whole = bytes / row_bytes;
    std::vector<std::uint32_t> last(row_bytes / sizeof(std::uint32_t));
    std::memcpy(last.data(), static_cast<const std::byte*>(from) + whole * row_bytes,
                bytes % row_bytes);
    const auto write = [&](std::int64_t row, std::int64_t rows, const void* data) {
      api().glTexSubImage2D(GL_TEXTURE_2D, 0, 0, static_cast<GLint>(row), texture.width,
                            static_cast<GLsizei>(rows), GL_RGBA_INTEGER, GL_UNSIGNED_INT, data);
    };
    renderer_->run([&] {
      api().glBindTexture(GL_TEXTURE_2D, texture.name);
      if (whole != 0) write(0, whole, from);
      if (bytes % row_bytes != 0) write(whole, 1, last.data());
    });
  }

  void download(const DeviceMemory& from, void* to, std::int64_t bytes) override {
    const Texels& texture = texels_of(from.buffer);
    const core::Range rows = texture.rows_of({from.offset, from.offset + bytes});
    const std::int64_t row_bytes = kTexelBytes * texture.width;
    const Tensor staged(DType::uint8, rows.size() * row_bytes);
    renderer_->run([&] {
      renderer_->attach(texture.name);
      api().glReadPixels(0, static_cast<GLint>(rows.begin), texture.width,
                         static_cast<GLsizei>(rows.size()), GL_RGBA_INTEGER, GL_UNSIGNED_INT,
                         staged.data());
    });
    std::memcpy(to, staged.data<std::uint8_t>() + from.offset % row_bytes, bytes);
  }

  void run(const core::ReducePlan& plan) override {
    if (plan.mask.handle != nullptr) lacks("where");
    // With nan="omit", the shaders recognise only the NaNs of floats. The missing value of a date
    // or a duration (NumPy's NaT) is a special integer, which they would not recognise.
    if (plan.keys[0]->omits_nan && !core::is_float(plan.input.dtype)) lacks("nan='omit' on times");
    renderer_->run([&] { reduce(*renderer_, plan); });
  }
  void run(const core::PoolPlan& plan) override {
    renderer_->run([&] { pool(*renderer_, plan); });
  }

 private:
  std::shared_ptr<Renderer> renderer_;
  int index_;
};

}  // namespace

int count() { return Context::count(); }

void probe(int index) { Context::probe(index); }

std::shared_ptr<device::Driver> open(int index) {
  return std::make_shared<Gl>(Context::create(index), false, index);
}

std::shared_ptr<device::Driver> wrap_current() {
  return std::make_shared<Gl>(Context::current(), true, 0);
}

Renderer& renderer_of(const Queue& queue) {
  if (queue.device().backend() != Backend::gl)
    core::fail<ValueError>("textures need a queue on 'gl', not on '", queue.device().name(), "'");
  return static_cast<Gl&>(queue.driver()).renderer();
}

}  // namespace argpeak::gl
