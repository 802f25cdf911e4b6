// The CUDA driver.
#pragma once

#include <memory>

#include "device/driver.h"

namespace argpeak::gpu::cuda {

int count();
/// A null stream is the legacy default stream. `scratch` is kScratchBytes of the caller's memory,
/// for one call on that stream.
std::shared_ptr<device::Driver> wrap(CUstream_st* stream, int index, void* scratch = nullptr);

}  // namespace argpeak::gpu::cuda
