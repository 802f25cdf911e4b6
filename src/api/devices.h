// What the bindings need of devices, beyond the public API.
#pragma once

#include <functional>

#include "argpeak/tensor.h"

namespace argpeak::api {

/// Between any two layouts and devices. The views have the same shape and type. If `to` is on a
/// device, it has no gaps.
void copy(const View& from, const MutableView& to);

/// Lets another queue of the tensor's device, given by its handle, use it.
void lend(const Tensor& tensor, void* handle);

/// Gives a queue that serves one call its scratch memory, from `allocate(bytes)`.
void lend_scratch(const Queue& queue, const std::function<void*(std::int64_t)>& allocate);

/// A driver that is still at work when the process exits can crash it.
void wait_for_default_queues();

}  // namespace argpeak::api
