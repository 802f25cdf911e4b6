// The entry points of the CUDA back end: counting the devices, and making a device::Driver that
// runs argpeak's operations on a CUDA stream.
#pragma once

#include <memory>

#include "device/driver.h"

namespace argpeak::gpu::cuda {

int count();
/// Returns a driver that enqueues its work on `stream`, which belongs to device number `index`. A
/// null `stream` means CUDA's legacy default stream.
std::shared_ptr<device::Driver> wrap(CUstream_st* stream, int index);

}  // namespace argpeak::gpu::cuda
