// Implements Renderer, which allocates the textures that hold tensors and draws the shader passes.
// Work happens within a Turn, during which one thread holds the lock and the OpenGL context is
// current. In an application's own context, a Turn also saves and restores the GL state.
#include "gl/renderer.h"

#include <algorithm>
#include <array>
#include <utility>

#include "argpeak/errors.h"
#include "core/message.h"

namespace argpeak::gl {
namespace {

bool is_loss(GLenum error) {
  constexpr GLenum kContextLost = 0x0507;
  constexpr GLenum kContextLostWebGl = 0x9242;
  return error == kContextLost || error == kContextLostWebGl;
}

/// Clears all pending GL errors, of which there can be one of each kind, and returns the first. If
/// an error says that the context is lost, that error is returned at once, because a driver may
/// repeat it for ever and the loop would not end.
GLenum take_errors() {
  GLenum first = GL_NO_ERROR;
  for (GLenum error = api().glGetError(); error != GL_NO_ERROR; error = api().glGetError()) {
    if (is_loss(error)) return error;
    if (first == GL_NO_ERROR) first = error;
  }
  return first;
}

std::string text(GLenum name) {
  const GLubyte* found = api().glGetString(name);
  return found != nullptr ? reinterpret_cast<const char*>(found) : "";
}

}  // namespace

Renderer::Renderer(std::unique_ptr<Context> context, bool is_callers)
    : context_(std::move(context)), is_callers_(is_callers) {
  const Api& gl = api();
  context_->enter();
  const std::string version = text(GL_VERSION);
  context_->leave();
  if (!version.starts_with("OpenGL ES 3"))
    core::fail<DeviceError>("the context is '", version, "', but must be OpenGL ES 3.0 or later");

  run([&] {
#ifdef __EMSCRIPTEN__
    constexpr GLenum kUnmaskedRenderer = 0x9246;
    description_ = text(kUnmaskedRenderer);
    take_errors();
#endif
    if (description_.empty()) description_ = text(GL_RENDERER);
    std::array<GLint, 2> viewport{};
    gl.glGetIntegerv(GL_MAX_VIEWPORT_DIMS, viewport.data());
    own_limits_ = {std::min({integer(GL_MAX_TEXTURE_SIZE), viewport[0], viewport[1]})};
    gl.glGenFramebuffers(1, &framebuffer_);
    gl.glGenVertexArrays(1, &vertex_array_);
    // Both filters must be GL_NEAREST. OpenGL treats a texture as incomplete, and reads no data
    // from it, if the filter interpolates an integer texture or needs mipmaps that the texture
    // lacks.
    gl.glGenSamplers(1, &sampler_);
    gl.glSamplerParameteri(sampler_, GL_TEXTURE_MIN_FILTER, GL_NEAREST);
    gl.glSamplerParameteri(sampler_, GL_TEXTURE_MAG_FILTER, GL_NEAREST);
  });
}

Renderer::~Renderer() {
  try {
    run([&] {
      for (const auto& [number, program] : programs_) api().glDeleteProgram(program.name());
      api().glDeleteFramebuffers(1, &framebuffer_);
      api().glDeleteVertexArrays(1, &vertex_array_);
      api().glDeleteSamplers(1, &sampler_);
    });
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the context will free them.
  }
}

std::unique_lock<std::recursive_mutex> Renderer::lock() {
  context_->check_process();
  return std::unique_lock(mutex_);
}

Renderer::Turn::Turn(Renderer& renderer) : renderer_(renderer), lock_(renderer.lock()) {
  renderer.context_->enter();
  renderer.is_in_turn_ = true;
  if (renderer.is_callers_) {
    callers_ = State::current();
    State().apply();
  }
}

Renderer::Turn::~Turn() {
  // Detach the textures that were drawn to from the framebuffer, because a texture that is still
  // attached keeps its memory after it is deleted.
  if (renderer_.framebuffer_ != 0) renderer_.attach(0);
  if (callers_) callers_->apply();
  renderer_.delete_released();
  renderer_.is_in_turn_ = false;
  renderer_.context_->leave();
}

void Renderer::start_afresh() {
  if (is_loss(take_errors()) || context_->was_reset()) throw DeviceError(kLost);
}

void Renderer::check() {
  const GLenum error = take_errors();
  if (is_loss(error) || context_->was_reset()) throw DeviceError(kLost);
  if (error == GL_OUT_OF_MEMORY) throw DeviceMemoryError("OpenGL ran out of memory");
  if (error != GL_NO_ERROR) core::fail<DeviceError>("OpenGL failed with status ", error);
}

bool Renderer::owns(const void* buffer) {
  const auto held = lock();
  return textures_.count(buffer) != 0;
}

SharedTexels Renderer::allocate(std::int64_t bytes) {
  const std::int64_t texels = std::max<std::int64_t>(core::divide_up(bytes, kTexelBytes), 1);
  const std::int64_t side = limits().side;
  std::int64_t width = 1;
  while (width * width < texels && 2 * width <= side) width *= 2;
  const std::int64_t height = core::divide_up(texels, width);
  if (height > side || bytes > kLargestCount) {
    core::fail<DeviceMemoryError>(
        "OpenGL cannot hold ", bytes, " bytes in a texture: its limit of ", side,
        " texels a side allows ", std::min(width * side * kTexelBytes, kLargestCount));
  }
  SharedTexels result = allocate(static_cast<int>(width), static_cast<int>(height));
  result->bytes = bytes;
  return result;
}

SharedTexels Renderer::allocate(int width, int height) {
  if (backlog_.is_due()) api().glFinish();
  SharedTexels texels(new Texels{0, width, height, kTexelBytes * width * height},
                      [self = shared_from_this()](Texels* unused) { self->release(unused); });
  textures_.insert(texels.get());
  api().glGenTextures(1, &texels->name);
  api().glBindTexture(GL_TEXTURE_2D, texels->name);
  api().glTexStorage2D(GL_TEXTURE_2D, 1, GL_RGBA32UI, width, height);
  return texels;
}

void Renderer::release(Texels* texels) noexcept {
  const std::unique_ptr<Texels> owned(texels);
  backlog_.note_dropped(texels->bytes);
  try {
    const auto held = lock();
    textures_.erase(texels);
    released_.push_back(texels->name);
    if (is_in_turn_) return delete_released();
    context_->enter();
    delete_released();
    context_->leave();
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the next turn deletes it.
  }
}

void Renderer::delete_released() {
  api().glDeleteTextures(static_cast<GLsizei>(released_.size()), released_.data());
  released_.clear();
}

const Program& Renderer::use(const Variant& variant, GLuint first, GLuint second) {
  const Api& gl = api();
  const Program& program = programs_.try_emplace(variant.number(), variant).first->second;
  gl.glUseProgram(program.name());
  for (int unit = 0; unit < kUnits; ++unit) {
    gl.glActiveTexture(GL_TEXTURE0 + unit);
    gl.glBindTexture(GL_TEXTURE_2D, unit == 0 ? first : second);
    gl.glBindSampler(unit, sampler_);
    program.set(unit == 0 ? "first" : "second", {unit});
  }
  return program;
}

void Renderer::attach(GLuint first, GLuint second) {
  const Api& gl = api();
  constexpr std::array<GLenum, 2> kPlaces{GL_COLOR_ATTACHMENT0, GL_COLOR_ATTACHMENT1};
  gl.glBindFramebuffer(GL_FRAMEBUFFER, framebuffer_);
  gl.glFramebufferTexture2D(GL_FRAMEBUFFER, kPlaces[0], GL_TEXTURE_2D, first, 0);
  gl.glFramebufferTexture2D(GL_FRAMEBUFFER, kPlaces[1], GL_TEXTURE_2D, second, 0);
  gl.glDrawBuffers(second != 0 ? 2 : 1, kPlaces.data());
}

void Renderer::draw(const Program& program, int width, core::Range rows) {
  program.set("target_width", {width});
  api().glBindVertexArray(vertex_array_);
  api().glViewport(0, static_cast<GLint>(rows.begin), width, static_cast<GLsizei>(rows.size()));
  api().glDrawArrays(GL_TRIANGLES, 0, 3);
}

}  // namespace argpeak::gl
