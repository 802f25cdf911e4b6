// The CPU back end's find_peaks, which finds the elements that win the window centred on them.
#pragma once

#include <cstdint>
#include <optional>

#include "argpeak/select.h"
#include "core/select_plan.h"

namespace argpeak::cpu {

/// How a tile is narrowed down to candidates for peaks. Either method may cover only the middle of
/// a candidate's window, and the rest is then checked in the input.
enum class PeakMethod : std::uint8_t {
  sparse,  ///< Each key is compared with its immediate neighbours.
  dense,   ///< Each key is compared with a small window around it, one axis at a time.
};

Peaks run(const core::PeakPlan& plan);

/// Chooses the method for a tile with that many keys. `candidates` is how many of them reach the
/// threshold and beat their immediate neighbours.
PeakMethod choose_peak_method(std::int64_t candidates, std::int64_t keys);
/// Lets a test use one method for every tile. std::nullopt restores the usual choice.
void force_peak_method(std::optional<PeakMethod> method);

}  // namespace argpeak::cpu
