// most_likely and sample as loops over memory.
#pragma once

#include <cstdint>

#include "argpeak/rules.h"
#include "core/arithmetic.h"
#include "core/buffers.h"
#include "core/loops.h"

namespace argpeak::core {

/// The outputs are the probabilities, then the indices.
struct LikelyPlan : Buffers {
  double temperature;
  bool log;
  Ties ties;
  /// The results for each set.
  std::int64_t k;
  /// In the order of the indices. Its output steps are from one result of a set to the next.
  Loop along{};
  /// Innermost first, and forwards through the input.
  Loops sets{};
  Offsets origin{};
};

/// The second output's offsets lead through `uniform`. A set's ordinal is its place in C order.
struct SamplePlan : Buffers {
  Buffer uniform;
  double temperature;
  /// The length, 1 and 0 keep everything.
  std::int64_t top_k;
  double top_p;
  double min_p;
  /// For the message that names a set.
  Dims shape;
  std::size_t axis;
  Loop along{};
  Loops sets{};
  Offsets origin{};
};

/// Of a float32 or a float64.
inline double load_uniform(const Buffer& uniform, std::int64_t offset) {
  const std::byte* address = uniform.data() + offset;
  return uniform.width == 8 ? load<double>(address) : load<float>(address);
}

}  // namespace argpeak::core
