// The entry points of the back end "gl", which runs operations as fragment shaders on OpenGL ES 3.0
// or WebGL2. They count and check devices, and make a device::Driver in a new context or the
// caller's.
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

/// Returns the Renderer, which holds the OpenGL context and draws in it, of a queue on the device
/// "gl". Throws ValueError for a queue of another back end.
Renderer& renderer_of(const Queue& queue);

}  // namespace argpeak::gl
