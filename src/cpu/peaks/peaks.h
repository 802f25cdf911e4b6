// The CPU back end's peaks, by a detector's rule.
#pragma once

#include <cstdint>
#include <optional>

#include "argpeak/select.h"
#include "core/select_plan.h"

namespace argpeak::cpu {

/// How a tile's candidates are found. Either way, the rest of their windows is checked in the
/// input.
enum class PeakMethod : std::uint8_t {
  sparse,  ///< Each key is compared with those that touch it.
  dense,   ///< Each is compared with a small window, one axis at a time.
};

Peaks run(const core::PeakPlan& plan);

/// For a tile of `keys`, of which so many reach the threshold and beat those that touch them.
PeakMethod choose_peak_method(std::int64_t candidates, std::int64_t keys);
/// For tests.
void force_peak_method(std::optional<PeakMethod> method);

}  // namespace argpeak::cpu
