// Top-k and peaks as loops over memory, which is all that a back end needs to know of them.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>

#include "core/buffers.h"
#include "core/key.h"
#include "core/loops.h"

namespace argpeak::core {

/// An element's ordinal is its index. On the CPU, for k above 1, the values may be absent.
struct TopKPlan : Buffers {
  const KeyRule* key;
  Ties ties;
  std::int64_t k;
  /// Forwards through the input, as `rows` are.
  Loop along{};
  /// From one place of a row's results to the next.
  Offsets place_step{};
  Loops rows{};
  Offsets origin{};
};

struct PeakAxis {
  Loop loop{1, {}};
  /// Less than the length.
  std::int64_t radius = 0;
};

/// What both kinds of search know. Keys omit NaNs.
struct SearchPlan {
  Buffer input;
  const KeyRule* key;
  DType index_dtype;
  /// The input's axes as they are, for the coordinates.
  Loops axes{};
  /// At most the input's size, and 0 if nothing can be found.
  std::int64_t k = 0;
  /// The lowest key that reaches the threshold.
  std::int64_t least_key = 0;
};

/// An element's ordinal is its place in the input's C order, negated if the last of equals wins.
struct PeakPlan : SearchPlan {
  /// Outermost in memory first, all running forwards.
  std::array<PeakAxis, 3> plane{};
  /// The planes of one group, then the groups in C order.
  Loop channels{1, {}};
  Loops groups{};
  Offsets origin{};
};

/// An element's ordinal is its place in the input's C order. Loops may run either way.
struct LocalPlan : SearchPlan {
  Order order = Order::max;
  /// The searched axes in their own order, after any of length 1.
  std::array<Loop, 3> field{{{1, {}}, {1, {}}, {1, {}}}};
  /// The other axes, last first.
  Loops fields{};
  std::int64_t border = 0;
  /// At most the longest axis.
  std::int64_t distance = 1;
  /// 0 drops nothing.
  double prominence = 0;
};

/// SciPy's measures of some peaks of a signal. The results have an entry for each, and pairs are
/// for the left and the right.
struct PeakMeasures {
  std::span<const double> signal;
  std::span<const std::int64_t> peaks;
  /// How far from a peak its bases may lie.
  std::int64_t reach;
  double* prominences;
  std::array<std::int64_t*, 2> bases;
  /// Unless `levels` is null, widths are measured this share of the prominence below each peak.
  double relative_height = 0;
  double* levels = nullptr;
  std::array<double*, 2> crossings{};
};

}  // namespace argpeak::core
