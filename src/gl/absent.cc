// Defines from_texture() and to_texture() for a build without the OpenGL ES back end, so that
// programs that call them still link. Both need a queue on the device "gl", which such a build
// cannot make, so they only throw.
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
