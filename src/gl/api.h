// A table of the OpenGL ES 3.0 functions that argpeak calls. A native build looks each one up
// through EGL at run time, so that it needs no link to a driver. Under Emscripten they are linked
// directly.
#pragma once

#include <GLES3/gl3.h>

namespace argpeak::gl {

// NOLINTBEGIN(bugprone-macro-parentheses)
#ifdef __EMSCRIPTEN__
#define ARGPEAK_IMPORT_GL(name) decltype(&::name) name = ::name
#else
using Function = void (*)();
Function find_function(const char* name);
#define ARGPEAK_IMPORT_GL(name) \
  decltype(&::name) name = reinterpret_cast<decltype(&::name)>(find_function(#name))
#endif
// NOLINTEND(bugprone-macro-parentheses)

struct Api {
  ARGPEAK_IMPORT_GL(glActiveTexture);
  ARGPEAK_IMPORT_GL(glAttachShader);
  ARGPEAK_IMPORT_GL(glBindBuffer);
  ARGPEAK_IMPORT_GL(glBindFramebuffer);
  ARGPEAK_IMPORT_GL(glBindSampler);
  ARGPEAK_IMPORT_GL(glBindTexture);
  ARGPEAK_IMPORT_GL(glBindVertexArray);
  ARGPEAK_IMPORT_GL(glCheckFramebufferStatus);
  ARGPEAK_IMPORT_GL(glColorMask);
  ARGPEAK_IMPORT_GL(glCompileShader);
  ARGPEAK_IMPORT_GL(glCopyTexSubImage2D);
  ARGPEAK_IMPORT_GL(glCreateProgram);
  ARGPEAK_IMPORT_GL(glCreateShader);
  ARGPEAK_IMPORT_GL(glDeleteFramebuffers);
  ARGPEAK_IMPORT_GL(glDeleteProgram);
  ARGPEAK_IMPORT_GL(glDeleteSamplers);
  ARGPEAK_IMPORT_GL(glDeleteShader);
  ARGPEAK_IMPORT_GL(glDeleteTextures);
  ARGPEAK_IMPORT_GL(glDeleteVertexArrays);
  ARGPEAK_IMPORT_GL(glDisable);
  ARGPEAK_IMPORT_GL(glDrawArrays);
  ARGPEAK_IMPORT_GL(glDrawBuffers);
  ARGPEAK_IMPORT_GL(glEnable);
  ARGPEAK_IMPORT_GL(glFinish);
  ARGPEAK_IMPORT_GL(glFramebufferTexture2D);
  ARGPEAK_IMPORT_GL(glGenFramebuffers);
  ARGPEAK_IMPORT_GL(glGenSamplers);
  ARGPEAK_IMPORT_GL(glGenTextures);
  ARGPEAK_IMPORT_GL(glGenVertexArrays);
  ARGPEAK_IMPORT_GL(glGetActiveUniform);
  ARGPEAK_IMPORT_GL(glGetBooleanv);
  ARGPEAK_IMPORT_GL(glGetError);
  ARGPEAK_IMPORT_GL(glGetFramebufferAttachmentParameteriv);
  ARGPEAK_IMPORT_GL(glGetIntegerv);
  ARGPEAK_IMPORT_GL(glGetProgramInfoLog);
  ARGPEAK_IMPORT_GL(glGetProgramiv);
  ARGPEAK_IMPORT_GL(glGetShaderInfoLog);
  ARGPEAK_IMPORT_GL(glGetString);
  ARGPEAK_IMPORT_GL(glGetTexParameteriv);
  ARGPEAK_IMPORT_GL(glGetUniformLocation);
  ARGPEAK_IMPORT_GL(glIsEnabled);
  ARGPEAK_IMPORT_GL(glIsTexture);
  ARGPEAK_IMPORT_GL(glLinkProgram);
  ARGPEAK_IMPORT_GL(glPixelStorei);
  ARGPEAK_IMPORT_GL(glReadPixels);
  ARGPEAK_IMPORT_GL(glSamplerParameteri);
  ARGPEAK_IMPORT_GL(glShaderSource);
  ARGPEAK_IMPORT_GL(glTexStorage2D);
  ARGPEAK_IMPORT_GL(glTexSubImage2D);
  ARGPEAK_IMPORT_GL(glUniform1iv);
  ARGPEAK_IMPORT_GL(glUniform2iv);
  ARGPEAK_IMPORT_GL(glUniform2uiv);
  ARGPEAK_IMPORT_GL(glUniform3iv);
  ARGPEAK_IMPORT_GL(glUniform4iv);
  ARGPEAK_IMPORT_GL(glUseProgram);
  ARGPEAK_IMPORT_GL(glViewport);
};

inline const Api& api() {
  static const Api functions;
  return functions;
}

inline GLint integer(GLenum name) {
  GLint value = 0;
  api().glGetIntegerv(name, &value);
  return value;
}

}  // namespace argpeak::gl
