// The ways to cut one axis into sets, each of which gets a result. An index is a position along the
// whole axis.
#pragma once

#include <cstdint>
#include <optional>
#include <variant>

#include "argpeak/tensor.h"

namespace argpeak {

/// Set i is [i n, (i + 1) n). The last may be shorter.
struct Blocks {
  std::int64_t n;
};

/// Set i is [bounds[i], bounds[i + 1]). The bounds are integers on the host, which never fall.
struct Offsets {
  View bounds;
};

/// Set i is the positions labelled i. The labels are integers on the host; a negative one is in no
/// set.
struct Labels {
  View labels;
  /// By default the largest label + 1.
  std::optional<std::int64_t> count = std::nullopt;
};

/// Set i is [i - n + 1, i] or, centred, [i - n / 2, i + (n - 1) / 2], cut off at the ends.
struct Rolling {
  std::int64_t n;
  bool center = false;
};

/// Set i is [0, i].
struct Running {};

/// Set i is [starts[i], stops[i]). Both are integers on the host, and neither falls. Sets may
/// overlap.
struct Ranges {
  View starts;
  View stops;
};

// Options spell out the monostate: for "= {}", GCC would zero two views at every call.
using Over = std::variant<std::monostate, Blocks, Offsets, Labels, Rolling, Running, Ranges>;

}  // namespace argpeak
