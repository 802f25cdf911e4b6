// A short vector reduced to one result, where planning would take longer than the work.
#pragma once

#include "core/reduction.h"

namespace argpeak::cpu {

/// Returns false, and does nothing, if the reduction is not of that kind.
bool reduce_small(const core::Reduction& reduction, core::Outputs outputs);

}  // namespace argpeak::cpu
