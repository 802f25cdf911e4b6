// The entry points of the OpenCL back end: counting and checking devices, and making a
// device::Driver that runs argpeak's operations on a new command queue or on the caller's.
#pragma once

#include <memory>
#include <string>

#include "device/driver.h"

namespace argpeak::gpu::opencl {

/// Returns the number of devices on all OpenCL platforms together. The `index` of the functions
/// below counts through those devices, GPUs first.
int count();
void probe(int index);
/// Throws DeviceError unless a device with this OpenCL C version, profile and extensions can build
/// the kernels.
void check_language(const std::string& version, const std::string& profile,
                    const std::string& extensions);
std::shared_ptr<device::Driver> open(int index);
std::shared_ptr<device::Driver> wrap(_cl_command_queue* queue);

}  // namespace argpeak::gpu::opencl
