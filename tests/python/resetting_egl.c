// The system's EGL, but its contexts report one reset once RESET is in the environment.
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

static void* real(const char* name) { return dlsym(dlopen(REAL_EGL, RTLD_NOW), name); }

static unsigned reset_status(void) {
  const unsigned innocent_context_reset = 0x8254;
  if (getenv("RESET") == NULL) return 0;
  unsetenv("RESET");
  return innocent_context_reset;
}

void* eglGetProcAddress(const char* name) {
  if (strstr(name, "glGetGraphicsResetStatus") == name) return reset_status;
  return ((void* (*)(const char*))real("eglGetProcAddress"))(name);
}

#define FORWARD(name)                                    \
  static void* find_##name(void) { return real(#name); } \
  void name(void) __attribute__((ifunc("find_" #name)));

FORWARD(eglBindAPI)
FORWARD(eglChooseConfig)
FORWARD(eglCreateContext)
FORWARD(eglDestroyContext)
FORWARD(eglGetCurrentContext)
FORWARD(eglGetCurrentDisplay)
FORWARD(eglGetCurrentSurface)
FORWARD(eglGetDisplay)
FORWARD(eglGetError)
FORWARD(eglInitialize)
FORWARD(eglMakeCurrent)
FORWARD(eglQueryAPI)
FORWARD(eglQueryString)
