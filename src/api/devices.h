// Functions on device (GPU) memory that the language bindings need, but that are not part of the
// public C++ API. A Queue is a stream of work on one device, such as a CUDA stream.
#pragma once

#include <functional>

#include "argpeak/tensor.h"

namespace argpeak::api {

/// Copies `from` to `to`, between any two layouts and devices. The views must have the same shape
/// and type. If `to` is on a device, it must have no gaps.
void copy(const View& from, const MutableView& to);

/// Makes a tensor safe to use on another queue of the same device: that queue's later work waits
/// for the work already enqueued on the tensor's own queue. `handle` is the other queue's native
/// handle, such as a CUDA stream.
void lend(const Tensor& tensor, void* handle);

/// Gives a queue's driver its temporary device memory, so that the driver does not allocate any
/// itself. The memory comes from the caller's allocator, through one call of allocate(bytes). This
/// is for a queue that serves a single operation.
void lend_scratch(const Queue& queue, const std::function<void*(std::int64_t)>& allocate);

/// Waits until every device's default queue is idle. Call this before the process exits, because a
/// GPU driver that is still working at exit can crash the process.
void wait_for_default_queues();

}  // namespace argpeak::api
