// The OpenCL driver.
#pragma once

#include <memory>

#include "device/driver.h"

namespace argpeak::gpu::opencl {

/// Devices are numbered across all platforms, GPUs first.
int count();
void probe(int index);
std::shared_ptr<device::Driver> open(int index);
std::shared_ptr<device::Driver> wrap(_cl_command_queue* queue);

}  // namespace argpeak::gpu::opencl
