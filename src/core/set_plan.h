// Several sets along one axis, as loops over memory.
#pragma once

#include <cstdint>

#include "core/reduce_plan.h"

namespace argpeak::core {

/// In Over's order.
enum class SetForm : std::uint8_t { blocks = 1, offsets, labels, rolling, running, ranges };

/// Bounds or labels, of any integer type.
struct IntegerList {
  /// One beyond int64 is read as its highest.
  void read(std::int64_t first, std::int64_t count, std::int64_t* integers) const;

  const std::byte* data;
  DType dtype;
  std::int64_t stride;
  std::int64_t size;
};

/// Throws at the first label that is not below `count`.
void refuse_labels_from(std::int64_t count, const IntegerList& labels);

/// The input may be empty. Another thread may have changed the list since it was checked.
struct SetPlan : Buffers {
  Returns returns;
  const KeyRule* key;
  Ties ties;
  SetForm form;
  std::int64_t set_count;
  /// From one position to the next, in either direction through the input.
  Loop along{};
  /// From one set's results to the next.
  Offsets set_step{};
  /// The other axes, innermost first, forwards through the input.
  Loops lines{};
  Offsets origin{};

  /// If the results are for both orders, which only the CPU takes, the second one's.
  const KeyRule* opposite_key = nullptr;
  /// The bounds, the labels or the starts.
  IntegerList list{};
  IntegerList stops{};
  /// They have not been compared with set_count yet: see LabelCheck.
  bool checks_labels = false;
  /// A block's length, or a rolling window's, which starts `before` its own position.
  std::int64_t length = 0;
  std::int64_t before = 0;
};

}  // namespace argpeak::core
