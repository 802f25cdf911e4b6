// The API of a build without the back end, where no queue can be on "gl".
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
