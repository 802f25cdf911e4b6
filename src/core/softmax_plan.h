// most_likely, log_probabilities and sample as loops over memory.
#pragma once

#include <cstdint>

#include "argpeak/rules.h"
#include "core/arithmetic.h"
#include "core/buffers.h"
#include "core/loops.h"
#include "core/per_set.h"

namespace argpeak::core {

/// The indices that log_probabilities is given. Another thread may have changed them since they
/// were checked.
struct GivenIndices {
  /// The index at that place of a set's results.
  std::int64_t at(std::int64_t ordinal, std::int64_t place) const;

  /// It is absent for most_likely.
  Buffer buffer{};
  SetLayout layout{};
  std::int64_t place_step = 0;
  /// That of the logits' axis.
  std::int64_t length = 0;
};

/// The outputs are the probabilities, and then the indices or, with given indices, any ranks. A
/// set's ordinal is only counted where a temperature or an index has to be found by it.
struct LikelyPlan : Buffers {
  bool has_given_indices() const { return given.buffer.handle != nullptr; }

  SetValues temperature;
  bool log;
  Ties ties;
  /// The number of results for each set.
  std::int64_t k;
  GivenIndices given{};
  /// In the order of the indices. Its output steps are from one result of a set to the next.
  Loop along{};
  /// Innermost first, and forwards through the input.
  Loops sets{};
  Offsets origin{};
};

/// The second output's offsets lead through `uniform`. A set's ordinal is its place in C order.
struct SamplePlan : Buffers {
  Buffer uniform;
  SetValues temperature;
  /// 0 and -1 keep everything.
  SetValues top_k;
  SetValues top_p;
  SetValues min_p;
  /// Whether a set from which nothing can be drawn is an error, rather than a result of -1.
  bool checks;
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
