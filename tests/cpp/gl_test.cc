// What is particular to OpenGL ES: texture limits, a caller's context and its textures.
#define EGL_NO_X11
#include "gl/gl.h"

#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <GLES3/gl3.h>

#include <array>
#include <cstring>
#include <thread>

#include "gl/renderer.h"
#include "support/fixtures.h"
#include "support/samples.h"

namespace argpeak::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using Bytes = std::vector<std::uint8_t>;

Bytes bytes_of(const View& x) {
  const Tensor host = to_host(x);
  const auto* first = static_cast<const std::uint8_t*>(host.data());
  return {first, first + host.size() * size_of(host.dtype())};
}

Bytes random_bytes(std::int64_t count) {
  Random random(count);
  Bytes bytes(count);
  for (std::uint8_t& byte : bytes) byte = static_cast<std::uint8_t>(random.bits());
  return bytes;
}

class Gl : public OnDevice<testing::Test> {
 protected:
  void SetUp() override { open(Backend::gl); }
  void TearDown() override {
    if (!queue.is_host()) gl::renderer_of(queue).pretend(std::nullopt);
  }
};

TEST_F(Gl, AnyShapeFitsUpToTheLimit) {
  for (const int side : {4, 64, 2048}) {
    gl::renderer_of(queue).pretend(gl::Limits{side});
    const std::int64_t most = std::int64_t{16} * side * side;
    const Bytes bytes = random_bytes(most + 1);
    const View full(bytes.data(), DType::float32, {most / 8, 2});
    const Tensor x = to_device(full, queue);
    EXPECT_EQ(bytes_of(argmax(x, {.nan = Nan::omit})), bytes_of(argmax(full, {.nan = Nan::omit})));
    EXPECT_EQ(bytes_of(min(x, {.axes = 1})), bytes_of(min(full, {.axes = 1})));
    EXPECT_THAT(refusal<DeviceMemoryError>([&] { to_device(View(bytes.data(), most + 1), queue); }),
                HasSubstr("limit of " + std::to_string(side) + " texels"));
  }
}

TEST_F(Gl, IndicesAreExactPastTwoToThe24) {
  constexpr std::int64_t kPlace = (1 << 24) + 1;
  Bytes bytes(kPlace + 3);
  bytes[kPlace] = 1;
  const Tensor x = to_device(View(bytes.data(), bytes.size()), queue);
  EXPECT_THAT(contents<std::int64_t>(to_host(argmax(x))), ElementsAre(kPlace));
  // One window, with far more taps than a shader may loop over.
  EXPECT_THAT(contents<std::int64_t>(
                  to_host(max_pool_with_indices(x, {.kernel = kPlace + 2, .stride = 1}).indices)),
              ElementsAre(kPlace, kPlace));
}

TEST_F(Gl, ANewShapeCompilesNothing) {
  const Bytes bytes = random_bytes(40'000);
  max(View(bytes.data(), DType::int32, 10'000), {.device = "gl"});
  const std::size_t built = gl::renderer_of(queue).program_count();
  argabsmin(View(bytes.data(), DType::float32, {7, 11, 13}), {.axes = {0, 2}, .device = "gl"});
  EXPECT_EQ(gl::renderer_of(queue).program_count(), built);
}

TEST_F(Gl, RefusesWhatThirtyTwoBitsCannotCount) {
  const Tensor one(queue, DType::uint8, 1);
  const View repeated(one.memory(), DType::uint8, std::int64_t{1} << 32, 0);
  EXPECT_THAT(refusal<DeviceError>([&] { argmax(repeated); }), HasSubstr("must be at most"));
  EXPECT_THAT(refusal<DeviceError>([&] { max_pool(repeated, {.kernel = 1, .stride = 1 << 30}); }),
              HasSubstr("must be at most"));
  int other = 0;
  EXPECT_THROW(View({queue, &other}, DType::uint8, 1), ValueError);
  EXPECT_THROW(View(one.memory(), DType::uint8, 2), ValueError);
}

/// A host with a context of its own.
class OwnGl : public OnDevice<testing::Test> {
 protected:
  void SetUp() override {
    open(Backend::gl);
    if (IsSkipped()) return;
    EXPECT_THAT(refusal<DeviceError>(Queue::gl), HasSubstr("no EGL context is current"));
    void* device = nullptr;
    EGLint count = 0;
    reinterpret_cast<PFNEGLQUERYDEVICESEXTPROC>(eglGetProcAddress("eglQueryDevicesEXT"))(1, &device,
                                                                                         &count);
    display = eglGetPlatformDisplay(EGL_PLATFORM_DEVICE_EXT, device, nullptr);
    ASSERT_TRUE(eglInitialize(display, nullptr, nullptr));
    const std::array<EGLint, 3> attributes{EGL_CONTEXT_CLIENT_VERSION, 3, EGL_NONE};
    context = eglCreateContext(display, nullptr, EGL_NO_CONTEXT, attributes.data());
    ASSERT_TRUE(make_current(context));
    queue = Queue::gl();
  }
  void TearDown() override {
    queue = {};
    if (context == EGL_NO_CONTEXT) return;
    make_current(EGL_NO_CONTEXT);
    eglDestroyContext(display, context);
  }

  bool make_current(EGLContext wanted) const {
    return eglMakeCurrent(display, EGL_NO_SURFACE, EGL_NO_SURFACE, wanted) == EGL_TRUE;
  }

  /// It keeps the default filter, under which it is incomplete.
  static Texture texture(GLenum format, int width, int height, int levels = 1) {
    Texture made{0, width, height};
    glGenTextures(1, &made.name);
    glBindTexture(GL_TEXTURE_2D, made.name);
    glTexStorage2D(GL_TEXTURE_2D, levels, format, width, height);
    return made;
  }

  EGLDisplay display = EGL_NO_DISPLAY;
  EGLContext context = EGL_NO_CONTEXT;
  const std::vector<float> scores{1, 7, -3};
  const View row{scores.data(), 3};
};

TEST_F(OwnGl, ItsStateNeitherMattersNorChanges) {
  const Texture bound = texture(GL_RGBA8, 1, 1);
  GLuint buffer = 0;
  glGenBuffers(1, &buffer);
  glBindBuffer(GL_PIXEL_UNPACK_BUFFER, buffer);
  glBindBuffer(GL_PIXEL_PACK_BUFFER, buffer);
  glActiveTexture(GL_TEXTURE3);
  glEnable(GL_RASTERIZER_DISCARD);
  glEnable(GL_SCISSOR_TEST);
  glScissor(0, 0, 0, 0);
  glColorMask(GL_FALSE, GL_TRUE, GL_FALSE, GL_TRUE);
  glViewport(1, 2, 3, 4);
  glPixelStorei(GL_UNPACK_SKIP_ROWS, 5);
  const auto state = [] {
    std::vector<std::array<GLint, 4>> values;
    for (const GLenum name :
         {GL_ACTIVE_TEXTURE, GL_COLOR_WRITEMASK, GL_CURRENT_PROGRAM, GL_DITHER,
          GL_DRAW_FRAMEBUFFER_BINDING, GL_PACK_ALIGNMENT, GL_PIXEL_PACK_BUFFER_BINDING,
          GL_PIXEL_UNPACK_BUFFER_BINDING, GL_RASTERIZER_DISCARD, GL_READ_FRAMEBUFFER_BINDING,
          GL_SCISSOR_TEST, GL_UNPACK_SKIP_ROWS, GL_VERTEX_ARRAY_BINDING, GL_VIEWPORT})
      glGetIntegerv(name, values.emplace_back().data());
    return values;
  };
  const auto before = state();
  EXPECT_THAT(contents<float>(to_host(max(to_device(row, queue)))), ElementsAre(7));
  EXPECT_THAT(contents<float>(min(row, {.device = "gl"})), ElementsAre(-3));
  EXPECT_EQ(eglGetCurrentContext(), context);
  EXPECT_EQ(state(), before);
  glActiveTexture(GL_TEXTURE0);
  EXPECT_EQ(gl::integer(GL_TEXTURE_BINDING_2D), bound.name);
  EXPECT_EQ(gl::integer(GL_SAMPLER_BINDING), 0);
  EXPECT_EQ(glGetError(), GL_NO_ERROR);
}

TEST_F(OwnGl, AnotherThreadUsesItOnlyOnceItIsReleased) {
  const Tensor x = to_device(row, queue);
  std::thread([&] {
    EXPECT_THAT(refusal<DeviceError>([&] { max(x); }), HasSubstr("current on another thread"));
  }).join();
  make_current(EGL_NO_CONTEXT);
  std::thread([&] { EXPECT_THAT(contents<float>(to_host(max(x))), ElementsAre(7)); }).join();
}

TEST_F(OwnGl, ADestroyedContextIsReported) {
  const Tensor x = to_device(row, queue);
  make_current(EGL_NO_CONTEXT);
  eglDestroyContext(display, std::exchange(context, EGL_NO_CONTEXT));
  EXPECT_THAT(refusal<DeviceError>([&] { max(x); }), HasSubstr("lost or destroyed"));
}

TEST_F(OwnGl, ATextureThatWouldReadWronglyIsRefused) {
  const Texture host = texture(GL_R8, 4, 2, 2);
  const auto refusal_on = [&](const Queue& reader) {
    return refusal<ValueError>([&] { from_texture(reader, host, DType::uint8, 8); });
  };
  EXPECT_THAT(refusal_on(Queue("gl")), HasSubstr("Queue::gl()"));
  EXPECT_THAT(refusal<ValueError>([&] { to_texture(to_device(row, Queue("gl")), host); }),
              HasSubstr("Queue::gl()"));
  glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_SWIZZLE_R, GL_ONE);
  EXPECT_THAT(refusal_on(queue), HasSubstr("swizzle"));
  glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_BASE_LEVEL, 1);
  EXPECT_THAT(refusal_on(queue), HasSubstr("base level"));
}

TEST_F(OwnGl, RoundTripsAreExact) {
  for (const DType dtype : kDTypes) {
    for (const GLenum format : {GL_R32UI, GL_RG32I, GL_RGBA32UI, GL_RGBA8, GL_R8}) {
      for (const std::int64_t size : {1, 3, 101}) {
        const Bytes bytes = random_bytes(size * size_of(dtype));
        const Texture host = texture(format, 37, 23);
        to_texture(to_device(View(bytes.data(), dtype, size), queue), host);
        EXPECT_EQ(bytes_of(from_texture(queue, host, dtype, size)), bytes)
            << name_of(dtype) << " in " << format;
      }
    }
  }
}

TEST_F(OwnGl, ShadersSeeOneValueATexel) {
  const std::vector<std::int16_t> numbers{9, -2, 300, -32768};
  const Tensor all = to_device(View(numbers.data(), 4), queue);
  const Texture host = texture(GL_R32I, 2, 2);
  to_texture(View({queue, all.memory().buffer, 2}, DType::int16, 3), host);
  GLuint framebuffer = 0;
  glGenFramebuffers(1, &framebuffer);
  glBindFramebuffer(GL_FRAMEBUFFER, framebuffer);
  glFramebufferTexture2D(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_TEXTURE_2D, host.name, 0);
  std::array<std::int32_t, 16> read{};
  glReadPixels(0, 0, 2, 2, GL_RGBA_INTEGER, GL_INT, read.data());
  EXPECT_THAT((std::array{read[0], read[4], read[8], read[12]}), ElementsAre(-2, 300, -32768, 0));
}

TEST_F(OwnGl, ACameraFrameComesBackAsItsBytes) {
  Bytes frame(13 * 7 * 4);
  Bytes colours;
  for (std::size_t i = 0; i < frame.size(); ++i) {
    frame[i] = static_cast<std::uint8_t>(i + i / 256);
    if (i % 4 != 3) colours.push_back(frame[i]);
  }
  Texture host = texture(GL_RGBA8, 13, 7);
  glTexSubImage2D(GL_TEXTURE_2D, 0, 0, 0, 13, 7, GL_RGBA, GL_UNSIGNED_BYTE, frame.data());
  EXPECT_EQ(bytes_of(from_texture(queue, host, DType::uint8, {7, 13, 4})), frame);
  host.channels = 3;
  EXPECT_EQ(bytes_of(from_texture(queue, host, DType::uint8, {7, 13, 3})), colours);
}

TEST_F(OwnGl, FloatTextures) {
  for (const GLenum format : {GL_R32F, GL_R16F}) {
    const Texture host = texture(format, 1, 3);
    glTexSubImage2D(GL_TEXTURE_2D, 0, 0, 0, 1, 3, GL_RED, GL_FLOAT, scores.data());
    const Tensor x = from_texture(queue, host, DType::float32, 3);
    EXPECT_EQ(contents<float>(to_host(x)), scores);
    to_texture(min(x), host);
    EXPECT_THAT(contents<float>(to_host(from_texture(queue, host, DType::float32, 3))),
                ElementsAre(-3, 0, 0));
  }
}

TEST_F(OwnGl, RefusesTexturesThatWouldChangeTheElements) {
  const auto read = [&](const Texture& host, DType dtype) {
    return refusal<std::invalid_argument>([&] { from_texture(queue, host, dtype, 4); });
  };
  EXPECT_THAT(read(texture(GL_R16UI, 2, 2), DType::int32), HasSubstr("channels of 32 bits"));
  EXPECT_THAT(read(texture(GL_R32F, 2, 2), DType::int32), HasSubstr("holds float32"));
  EXPECT_THAT(read(texture(GL_SRGB8_ALPHA8, 2, 2), DType::uint8), HasSubstr("not sRGB"));
  EXPECT_THAT(read(texture(GL_RGB10_A2, 2, 2), DType::uint8), HasSubstr("8 bits a channel"));
  EXPECT_THAT(read(texture(GL_R32UI, 2, 2), DType::int64), HasSubstr("need 8 channels"));
  EXPECT_THAT(read({999, 2, 2}, DType::uint8), HasSubstr("does not exist"));
  EXPECT_THAT(refusal<ValueError>([&] { to_texture(row, {}); }), HasSubstr("not on 'cpu'"));
}

}  // namespace
}  // namespace argpeak::test
