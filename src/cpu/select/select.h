// The CPU back end's top-k and peaks.
#pragma once

#include "core/peak_search.h"
#include "core/topk.h"

namespace argpeak::cpu {

/// For outputs of the operation's shape and types, which are not empty.
void topk(const core::TopK& topk, core::Outputs outputs);

Peaks find_peaks(const core::PeakSearch& search);

}  // namespace argpeak::cpu
