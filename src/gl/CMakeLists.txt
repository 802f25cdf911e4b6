# The OpenGL ES back end, which is WebGL2 under Emscripten. A native build needs the EGL and GLES
# headers, but links neither library: device/library.h loads the driver at run time. If the back end
# is not built, absent.cc supplies texture functions that only throw.

find_path(ARGPEAK_EGL_HEADERS EGL/egl.h)
find_path(ARGPEAK_GLES_HEADERS GLES3/gl3.h)
if(NOT ARGPEAK_GL OR NOT (EMSCRIPTEN OR (ARGPEAK_EGL_HEADERS AND ARGPEAK_GLES_HEADERS)))
  target_sources(argpeak_objects PRIVATE absent.cc)
  return()
endif()

file(GLOB shaders "${CMAKE_CURRENT_SOURCE_DIR}/shaders/*")
argpeak_embed(shader_sources.h ${shaders})
target_sources(argpeak_objects PRIVATE
  gl.cc host_textures.cc pack.cc passes.cc program.cc renderer.cc state.cc)
if(EMSCRIPTEN)
  target_sources(argpeak_objects PRIVATE webgl.cc)
else()
  target_sources(argpeak_objects PRIVATE egl.cc)
  target_include_directories(argpeak_objects SYSTEM PUBLIC
    "${ARGPEAK_EGL_HEADERS}" "${ARGPEAK_GLES_HEADERS}")
endif()
target_compile_definitions(argpeak_objects PUBLIC ARGPEAK_HAS_GL)
