// The plan of a reduction with the option `over`. A plan describes a call as loops over memory (see
// loops.h), for a back end to run.
//
// `over` divides one axis into sets of elements, such as blocks or rolling windows, and the call
// gives a result for each set: see argpeak/sets.h. A line is one row of the input along that axis,
// and every line is divided in the same way.
#pragma once

#include <cstdint>

#include "core/reduce_plan.h"

namespace argpeak::core {

/// How the axis is divided into sets. Each value equals the index() of the matching type in the
/// std::variant Over, so one converts to the other with a cast.
enum class SetForm : std::uint8_t { blocks = 1, offsets, labels, rolling, running, ranges };

/// A 1-D array of bounds, labels, starts or stops on the host, of any integer type.
struct IntegerList {
  /// Reads `count` entries, from entry `first` on. A uint64 too large for int64 becomes INT64_MAX.
  void read(std::int64_t first, std::int64_t count, std::int64_t* integers) const;

  const std::byte* data;
  DType dtype;
  std::int64_t stride;
  std::int64_t size;
};

/// Every label must be below `count`, the number of groups. If one is not, this throws a ValueError
/// that names the first such label.
void refuse_labels_from(std::int64_t count, const IntegerList& labels);

/// The code that runs this plan must cope with an input that has no elements. It must also guard
/// against entries of `list` and `stops` that are out of range: they lie in the caller's memory, so
/// another thread may have changed them since they were checked.
struct SetPlan : Buffers {
  Returns returns;
  const KeyRule* key;
  Ties ties;
  SetForm form;
  std::int64_t set_count;
  /// The loop over the elements of one line, by rising index. Its step through the input is
  /// negative if the view is reversed.
  Loop along{};
  /// The step from one set's results to those of the next set in the same line.
  Offsets set_step{};
  /// The loops over the lines, innermost first. Each moves towards higher addresses in the input.
  Loops lines{};
  Offsets origin{};

  /// minmax and argminmax find the minimum by the comparison rule `key` (see key.h), and the
  /// maximum by this rule. It is null for other calls. Only the CPU's back end reads it: a GPU gets
  /// a separate plan for each of the two results.
  const KeyRule* opposite_key = nullptr;
  /// `list` holds the bounds for SetForm::offsets, the labels for SetForm::labels, or the starts
  /// for SetForm::ranges. Only ranges use `stops`.
  IntegerList list{};
  IntegerList stops{};
  /// If true, the labels have not yet been compared with `set_count`, which saves a pass over them.
  /// The back end must then throw if it meets a label of `set_count` or more. See LabelCheck in
  /// requests.h.
  bool checks_labels = false;
  /// `length` is the number of elements in a block or in a rolling window. The rolling window whose
  /// result goes to position i starts at position i - before.
  std::int64_t length = 0;
  std::int64_t before = 0;
};

}  // namespace argpeak::core
