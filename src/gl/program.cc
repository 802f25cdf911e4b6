// Compiles and links the OpenGL program for one pass, and sets its uniforms. All passes share one
// trivial vertex shader. The fragment shader is joined from the files in shaders/, after a few
// #define lines that specialise it.
#include "gl/program.h"

#include <array>
#include <vector>

#include "argpeak/errors.h"
#include "core/message.h"
#include "shader_sources.h"

namespace argpeak::gl {
namespace {

/// Makes one triangle that is large enough to cover the viewport, so that the fragment shader runs
/// once for each texel. The corners are computed from gl_VertexID, so no vertex buffer is needed.
constexpr const char* kVertexShader = R"(#version 300 es
void main() { gl_Position = vec4(gl_VertexID == 1 ? 3 : -1, gl_VertexID == 2 ? 3 : -1, 0, 1); }
)";

std::string source_of(const Variant& variant) {
  constexpr std::array kMains{source::reduce, source::pool,   source::merge,
                              source::pack,   source::encode, source::decode};
  return core::message("#version 300 es\n#define UNSIGNED 0\n#define SIGNED 1\n#define FLOATING 2",
                       "\n#define KIND ", static_cast<int>(variant.kind), "\n#define WIDTH ",
                       int{variant.width}, "\n#define SIDES ", int{variant.sides}, "\n",
                       source::dense, variant.pass <= Pass::merge ? source::winner : "",
                       variant.pass <= Pass::pool ? source::results : "",
                       kMains[static_cast<std::size_t>(variant.pass)]);
}

/// Compiles a shader and attaches it to `program`. Returns the compiler's log.
std::string attach(GLuint program, GLenum stage, const char* text) {
  const Api& gl = api();
  const GLuint shader = gl.glCreateShader(stage);
  gl.glShaderSource(shader, 1, &text, nullptr);
  gl.glCompileShader(shader);
  std::array<char, 2048> log{};
  gl.glGetShaderInfoLog(shader, log.size(), nullptr, log.data());
  gl.glAttachShader(program, shader);
  gl.glDeleteShader(shader);
  return log.data();
}

}  // namespace

Program::Program(const Variant& variant) : name_(api().glCreateProgram()) {
  const Api& gl = api();
  std::string log = attach(name_, GL_VERTEX_SHADER, kVertexShader);
  log += attach(name_, GL_FRAGMENT_SHADER, source_of(variant).c_str());
  gl.glLinkProgram(name_);
  GLint is_linked = GL_FALSE;
  gl.glGetProgramiv(name_, GL_LINK_STATUS, &is_linked);
  std::array<char, 2048> text{};
  if (is_linked == GL_FALSE) {
    gl.glGetProgramInfoLog(name_, text.size(), nullptr, text.data());
    gl.glDeleteProgram(name_);
    core::fail<DeviceError>("OpenGL could not build a shader:\n", log, text.data());
  }

  GLint count = 0;
  gl.glGetProgramiv(name_, GL_ACTIVE_UNIFORMS, &count);
  for (GLint i = 0; i < count; ++i) {
    GLint length = 0;
    GLenum type = 0;
    gl.glGetActiveUniform(name_, i, text.size(), nullptr, &length, &type, text.data());
    const std::string uniform = text.data();
    uniforms_[uniform.substr(0, uniform.find('['))] = {
        gl.glGetUniformLocation(name_, uniform.c_str()), type};
  }
}

void Program::set(std::string_view uniform, std::span<const std::int64_t> values) const {
  const auto found = uniforms_.find(uniform);
  if (found == uniforms_.end() || values.empty()) return;
  const std::vector<GLint> words(values.begin(), values.end());
  const auto count = static_cast<GLsizei>(words.size());
  const GLint location = found->second.location;
  switch (found->second.type) {
    case GL_INT_VEC2:
      return api().glUniform2iv(location, count / 2, words.data());
    case GL_INT_VEC3:
      return api().glUniform3iv(location, count / 3, words.data());
    case GL_INT_VEC4:
      return api().glUniform4iv(location, count / 4, words.data());
    case GL_UNSIGNED_INT_VEC2:
      return api().glUniform2uiv(location, count / 2,
                                 reinterpret_cast<const GLuint*>(words.data()));
    default:
      return api().glUniform1iv(location, count, words.data());
  }
}

}  // namespace argpeak::gl
