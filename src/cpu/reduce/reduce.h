// The CPU back end's reductions.
#pragma once

#include "core/reduction.h"

namespace argpeak::cpu {

/// For outputs of the reduction's shape and types, which are not empty.
void reduce(const core::Reduction& reduction, core::Outputs outputs);

}  // namespace argpeak::cpu
