// The functions on devices that the bindings need and that the public API does not have.
#pragma once

#include <functional>

#include "argpeak/tensor.h"

namespace argpeak::api {

/// Copies `from` to `to`, between any two layouts and devices. The views must have the same shape
/// and type. If `to` is on a device, it must have no gaps.
void copy(const View& from, const MutableView& to);

/// Makes a tensor safe to use on another queue of the same device. `handle` is that queue's native
/// handle, such as a CUDA stream.
void lend(const Tensor& tensor, void* handle);

/// Provides the scratch memory for a queue that is used for only one call. It gets that memory by
/// calling allocate(bytes).
void lend_scratch(const Queue& queue, const std::function<void*(std::int64_t)>& allocate);

/// Waits until every device's default queue is idle. Call it before the process exits, because a
/// driver that is still working can crash it.
void wait_for_default_queues();

}  // namespace argpeak::api
