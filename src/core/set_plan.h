// The plan of a reduction with `over`, which divides one axis into sets and gives a result for
// each. A line is one row of the input along that axis, and every line is divided in the same way.
#pragma once

#include <cstdint>

#include "core/reduce_plan.h"

namespace argpeak::core {

/// Which alternative of Over the call has. The values equal the variant's index().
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

/// Throws a ValueError that names the first label that is not below `count`, if there is one.
void refuse_labels_from(std::int64_t count, const IntegerList& labels);

/// A back end must allow for an empty input. It must not trust `list` and `stops` either, because
/// another thread may have changed them since they were checked.
struct SetPlan : Buffers {
  Returns returns;
  const KeyRule* key;
  Ties ties;
  SetForm form;
  std::int64_t set_count;
  /// The loop over the elements of one line, by rising index. It may run backwards through the
  /// input.
  Loop along{};
  /// The step from one set's results to those of the next set in the same line.
  Offsets set_step{};
  /// The loops over the lines, innermost first. Each runs forwards through the input.
  Loops lines{};
  Offsets origin{};

  /// The rule for the second result of minmax and argminmax, and otherwise null. Only the CPU's
  /// back end computes both results from one plan.
  const KeyRule* opposite_key = nullptr;
  /// The bounds, the labels or the starts.
  IntegerList list{};
  IntegerList stops{};
  /// Whether the back end must refuse labels that are not below `set_count`, because check() has
  /// left that to it: see LabelCheck.
  bool checks_labels = false;
  /// The length of a block or of a rolling window. The window of position i starts at i - before.
  std::int64_t length = 0;
  std::int64_t before = 0;
};

}  // namespace argpeak::core
