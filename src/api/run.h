// Hands a checked operation to its back end. The C++ API and the bindings both come through here.
#pragma once

#include "core/reduction.h"

namespace argpeak::api {

/// The outputs have the operation's shape and types.
void run(const core::Reduction& reduction, core::Outputs outputs);

}  // namespace argpeak::api
