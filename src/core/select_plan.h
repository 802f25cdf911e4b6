// The plans of top-k and of the searches for peaks. A plan describes a call as loops over memory,
// which is all that a back end needs to know of the call.
//
// Besides byte offsets, a loop advances a counter called the ordinal (see loops.h), and each plan
// below says what its ordinal counts. A key is an integer that stands for an element in
// comparisons, and is larger for a better element (see key.h). A plan's `origin` holds the offsets
// at which its loops start.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>

#include "core/buffers.h"
#include "core/key.h"
#include "core/loops.h"

namespace argpeak::core {

/// The plan of a top-k along one axis. An element's ordinal is its index along that axis.
/// outputs[0] gets the values and outputs[1] the indices. If k is above 1, the CPU's back end also
/// accepts a plan whose outputs[0] has no memory, and then writes only the indices.
struct TopKPlan : Buffers {
  const KeyRule* key;
  Ties ties;
  std::int64_t k;
  /// The loop over one row's elements. This loop and those in `rows` all move towards higher
  /// addresses in the input, so for a reversed view the ordinal counts down.
  Loop along{};
  /// The step from one of a row's k results to the next.
  Offsets place_step{};
  Loops rows{};
  Offsets origin{};
};

struct PeakAxis {
  Loop loop{1, {}};
  /// How many elements the window covers on each side of its centre: 1 for a window of 3. It is
  /// limited to the axis's length minus 1, because a wider window would cover nothing more.
  std::int64_t radius = 0;
};

/// The fields that the plans of find_peaks and local_maxima share. `key` is always a rule with
/// Nan::omit, so a NaN is never a peak.
struct SearchPlan {
  Buffer input;
  const KeyRule* key;
  DType index_dtype;
  /// The length and stride of each axis of the input, in the input's own order. The back end uses
  /// them to turn a peak's flat position into its coordinates.
  Loops axes{};
  /// The most peaks to report from each group (PeakPlan) or field (LocalPlan). It is at most the
  /// input's size. It is 0 if the arguments alone rule out any peak, such as a threshold of 300 for
  /// uint8.
  std::int64_t k = 0;
  /// The caller's threshold as a key: an element passes the threshold if its key is at least this.
  std::int64_t least_key = 0;
};

/// The plan of find_peaks. An element's ordinal is its flat position in the input, in C order. For
/// Ties::last the ordinal is minus that position, so that under either tie rule the lowest ordinal
/// wins.
struct PeakPlan : SearchPlan {
  /// The spatial axes, which make up one plane. Axes of length 1 come first, and then the others
  /// from the largest stride to the smallest. All move towards higher addresses in the input.
  std::array<PeakAxis, 3> plane{};
  /// A group is a set of planes whose peaks are sorted together and share one limit k: a single
  /// plane for Per::plane, or all of a sample's channels for Per::sample. `channels` loops over the
  /// planes of one group, and `groups` visits the groups in C order.
  Loop channels{1, {}};
  Loops groups{};
  Offsets origin{};
};

/// The plan of local_maxima and local_minima. A field is one line, plane or volume that is searched
/// on its own. An element's ordinal is its position in the input's C order. Loops may run backwards
/// through the input.
struct LocalPlan : SearchPlan {
  /// Tells whether `distance` can drop any maximum. Two maxima are never neighbours, so they are
  /// always at least 2 apart.
  bool filters_by_distance() const { return distance > 2; }

  Order order = Order::max;
  /// The loops over one field. With fewer than three searched axes, the first entries have length
  /// 1. The axes keep the input's order, except that plan() may swap the last two, so that field[2]
  /// is long enough to fill a SIMD vector.
  std::array<Loop, 3> field{{{1, {}}, {1, {}}, {1, {}}}};
  /// The loops that step from one field to the next. They follow the axes that are not searched,
  /// from the last such axis to the first.
  Loops fields{};
  std::int64_t border = 0;
  /// Two maxima that are kept must be at least this many elements apart along some searched axis.
  /// The value is limited to the longest searched axis's length, as a larger one would act the
  /// same.
  std::int64_t distance = 1;
  /// A maximum is kept only if its prominence, as SciPy defines it, is at least this. With 0, all
  /// are kept.
  double prominence = 0;
};

/// The arguments and results of measuring a signal's peaks, as SciPy's peak_prominences and
/// peak_widths do. Each result array has an entry for each peak. In a pair of arrays, the first is
/// for the peak's left side and the second for its right.
struct PeakMeasures {
  std::span<const double> signal;
  std::span<const std::int64_t> peaks;
  /// A peak's bases are the lowest points on each side of it before the signal rises above the
  /// peak. The search for them goes at most this many samples from the peak.
  std::int64_t reach;
  double* prominences;
  std::array<std::int64_t*, 2> bases;
  /// The next three fields are for widths, which are measured only if `levels` is not null. A
  /// peak's level is the height at which its width is taken: the peak's height minus
  /// `relative_height` times its prominence. Its crossings are the positions, left and right, where
  /// the signal passes that level.
  double relative_height = 0;
  double* levels = nullptr;
  std::array<double*, 2> crossings{};
};

}  // namespace argpeak::core
