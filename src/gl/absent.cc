// Stands in for the texture functions in a build without the OpenGL ES back end. No queue can be on
// "gl" there, so they only throw.
#include "argpeak/errors.h"
#include "argpeak/gl.h"

namespace argpeak {

constexpr const char* kAbsent = "argpeak was built without OpenGL ES";

Tensor from_texture(const Queue& /*queue*/, const Texture& /*texture*/, DType /*dtype*/,
                    const Dims& /*shape*/) {
  throw DeviceError(kAbsent);
}

void to_texture(const View& /*x*/, const Texture& /*texture*/) { throw DeviceError(kAbsent); }

}  // namespace argpeak
