// Copies between any two layouts and devices.
#pragma once

#include "argpeak/tensor.h"

namespace argpeak::api {

/// The views have the same shape and type. If `to` is on a device, it has no gaps.
void copy(const View& from, const MutableView& to);

}  // namespace argpeak::api
