// Hands a checked operation to its back end. The C++ API and the bindings both come through here.
#pragma once

#include "core/peak_search.h"
#include "core/pooling.h"
#include "core/reduction.h"
#include "core/topk.h"

namespace argpeak::api {

Tensor new_output(const core::Operation& operation, std::size_t i);

/// The outputs have the operation's shape and types.
void run(const core::Reduction& reduction, core::Outputs outputs);
void run(const core::Pooling& pooling, core::Outputs outputs);
void run(const core::Unpooling& unpooling, core::Outputs outputs);
void run(const core::TopK& topk, core::Outputs outputs);

Peaks run(const core::PeakSearch& search);

}  // namespace argpeak::api
