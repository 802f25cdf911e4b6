// The values of the `over` option. Each divides one axis into sets of elements, and the call then
// gives a result for each set, rather than one for the whole axis. An index in a result is a
// position along the whole axis, not within its set.
#pragma once

#include <cstdint>
#include <optional>
#include <variant>

#include "argpeak/tensor.h"

namespace argpeak {

/// Reduces each block of `n` consecutive elements along the axis. The last block may be shorter.
struct Blocks {
  std::int64_t n;
};

/// Reduces segments of varying length. Segment i runs from bounds[i] up to, but not including,
/// bounds[i + 1], so {0, 2, 5} gives the positions 0 to 1 and 2 to 4. The bounds must be integers
/// on the host, and must never decrease.
struct Offsets {
  View bounds;
};

/// Reduces the elements that share a label, as a group-by does: result i is for the positions
/// labelled i. `labels` has an integer for each position along the axis, and must be on the host. A
/// position with a negative label belongs to no group.
struct Labels {
  View labels;
  /// The number of groups. By default it is the largest label + 1.
  std::optional<std::int64_t> count = std::nullopt;
};

/// Reduces a moving window of `n` elements, with a result for each position i. The window ends at i
/// or, with `center`, runs from i - n / 2 to i + (n - 1) / 2. It is cut short at the ends of the
/// axis.
struct Rolling {
  std::int64_t n;
  bool center = false;
};

/// Gives the best element so far at each position, as a cumulative maximum does.
struct Running {};

/// Reduces ranges that may overlap. Range i runs from starts[i] up to, but not including, stops[i].
/// Both arrays must hold integers, be on the host and never decrease.
struct Ranges {
  View starts;
  View stops;
};

// The type of the `over` option: one of the structs above, or std::monostate to reduce whole axes.
// Structs such as ReduceOptions write its default as `std::monostate()` rather than `{}`. With
// `{}`, GCC would zero the variant's whole storage, which has room for two Views, at every call.
using Over = std::variant<std::monostate, Blocks, Offsets, Labels, Rolling, Running, Ranges>;

}  // namespace argpeak
