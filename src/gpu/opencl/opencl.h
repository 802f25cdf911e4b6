// The OpenCL driver.
#pragma once

#include <memory>
#include <string>

#include "device/driver.h"

namespace argpeak::gpu::opencl {

/// Devices are numbered across all platforms, GPUs first.
int count();
void probe(int index);
/// Throws DeviceError unless a device with this OpenCL C version, profile and extensions can build
/// the kernels.
void check_language(const std::string& version, const std::string& profile,
                    const std::string& extensions);
std::shared_ptr<device::Driver> open(int index);
std::shared_ptr<device::Driver> wrap(_cl_command_queue* queue);

}  // namespace argpeak::gpu::opencl
