// find_peaks on the CPU. A peak is an element that beats every other element of the window centred
// on it. The input is searched one block, called a tile, at a time. Each element of a tile is first
// converted to a key, an integer that is larger for a better element (core/key.h).
#pragma once

#include <cstdint>
#include <optional>

#include "argpeak/select.h"
#include "core/select_plan.h"

namespace argpeak::cpu {

/// The two ways in which SIMD code narrows a tile down to candidates, which are the elements that
/// may be peaks. Either way may look only at the part of the window nearest its centre. Each
/// candidate is then compared with the rest of its window, which is read from the input.
enum class PeakMethod : std::uint8_t {
  sparse,  ///< Each key is compared with its immediate neighbours.
  dense,   ///< Each key is compared with a small window around it, one axis at a time.
};

Peaks run(const core::PeakPlan& plan);

/// Chooses the method for a tile that holds `keys` keys. `candidates` is how many of them reach the
/// threshold and beat their immediate neighbours. The sparse method suits a tile with few such
/// candidates, and the dense method one with many.
PeakMethod choose_peak_method(std::int64_t candidates, std::int64_t keys);
/// Lets a test use one method for every tile. std::nullopt restores the usual choice.
void force_peak_method(std::optional<PeakMethod> method);

}  // namespace argpeak::cpu
