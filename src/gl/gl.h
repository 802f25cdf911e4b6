// The OpenGL ES 3.0 and WebGL2 driver.
#pragma once

#include <memory>

#include "device/driver.h"

namespace argpeak::gl {

class Renderer;

int count();
void probe(int index);
std::shared_ptr<device::Driver> open(int index);
/// Makes a driver that works in the caller's context, which must be current on this thread.
std::shared_ptr<device::Driver> wrap_current();

/// Gives the renderer behind a queue on "gl". Throws ValueError for a queue of another back end.
Renderer& renderer_of(const Queue& queue);

}  // namespace argpeak::gl
