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

/// The plan of a top-k along one axis. An element's ordinal is its index. On the CPU, a plan with k
/// above 1 may lack the output for the values, and then gives only indices.
struct TopKPlan : Buffers {
  const KeyRule* key;
  Ties ties;
  std::int64_t k;
  /// The loop over one row's elements. It runs forwards through the input, as the loops in `rows`
  /// do.
  Loop along{};
  /// The step from one of a row's k results to the next.
  Offsets place_step{};
  Loops rows{};
  Offsets origin{};
};

struct PeakAxis {
  Loop loop{1, {}};
  /// How far the window reaches to each side of its centre. It is cut to less than the axis's
  /// length.
  std::int64_t radius = 0;
};

/// What the plans of find_peaks and local_maxima share. Their keys always omit NaNs.
struct SearchPlan {
  Buffer input;
  const KeyRule* key;
  DType index_dtype;
  /// A loop for each axis of the input, in the original order, from which coordinates are worked
  /// out.
  Loops axes{};
  /// The most peaks to give for each group. It is at most the input's size, and is 0 if the
  /// arguments already show that there is no peak.
  std::int64_t k = 0;
  /// The lowest key that reaches the threshold.
  std::int64_t least_key = 0;
};

/// The plan of find_peaks. An element's ordinal is its position in the input's C order. It is
/// negated for Ties::last, so that the lowest ordinal always wins a tie.
struct PeakPlan : SearchPlan {
  /// The spatial axes, from the largest stride to the smallest. All run forwards through the input.
  std::array<PeakAxis, 3> plane{};
  /// A group is the planes whose peaks are ranked together. `channels` loops over the planes of one
  /// group, and has length 1 for Per::plane. `groups` visits the groups in C order.
  Loop channels{1, {}};
  Loops groups{};
  Offsets origin{};
};

/// The plan of local_maxima and local_minima. A field is one line, plane or volume that is searched
/// on its own. An element's ordinal is its position in the input's C order. Loops may run backwards
/// through the input.
struct LocalPlan : SearchPlan {
  Order order = Order::max;
  /// The searched axes. If there are fewer than three, the first entries have length 1. They are in
  /// the input's order, except that plan() may swap the last two to make the rows longer.
  std::array<Loop, 3> field{{{1, {}}, {1, {}}, {1, {}}}};
  /// The loops over the fields, from the last of the other axes to the first.
  Loops fields{};
  std::int64_t border = 0;
  /// The least distance between two maxima that are kept. It is cut to the longest axis's length.
  std::int64_t distance = 1;
  /// The least prominence of a maximum that is kept. With 0, all are kept.
  double prominence = 0;
};

/// The arguments and results of measuring a signal's peaks, as SciPy's peak_prominences and
/// peak_widths do. Each result array has an entry for each peak. In a pair of arrays, the first is
/// for the peak's left side and the second for its right.
struct PeakMeasures {
  std::span<const double> signal;
  std::span<const std::int64_t> peaks;
  /// How far from a peak its bases may lie.
  std::int64_t reach;
  double* prominences;
  std::array<std::int64_t*, 2> bases;
  /// Widths are measured only if `levels` is not null. A peak's level lies below it by this share
  /// of its prominence, and its crossings are where the signal passes that level.
  double relative_height = 0;
  double* levels = nullptr;
  std::array<double*, 2> crossings{};
};

}  // namespace argpeak::core
