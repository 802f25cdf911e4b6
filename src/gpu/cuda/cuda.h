// The CUDA driver.
#pragma once

#include <memory>

#include "device/driver.h"

namespace argpeak::gpu::cuda {

int count();
/// A null stream is the legacy default stream.
std::shared_ptr<device::Driver> wrap(CUstream_st* stream, int index);

}  // namespace argpeak::gpu::cuda
