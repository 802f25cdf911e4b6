// The plans of most_likely, log_probabilities and sample, as loops over memory. A set is one row of
// logits, over which a softmax is taken. Its ordinal is its number among the rows in C order.
#pragma once

#include <cstdint>

#include "argpeak/rules.h"
#include "core/arithmetic.h"
#include "core/buffers.h"
#include "core/loops.h"
#include "core/per_set.h"

namespace argpeak::core {

/// The tokens whose log-probabilities are wanted. A kernel must not trust that they are in range,
/// because another thread may have changed them since they were checked.
struct GivenIndices {
  /// Returns the token for result number `place` of the set with that ordinal, or -1 for no token.
  std::int64_t at(std::int64_t ordinal, std::int64_t place) const;

  /// The caller's indices. For most_likely, which has none, the handle is null.
  Buffer buffer{};
  SetLayout layout{};
  std::int64_t place_step = 0;
  /// The number of logits in a row.
  std::int64_t length = 0;
};

/// The plan of most_likely and log_probabilities. The first output holds the probabilities. The
/// second holds most_likely's indices, or the ranks if log_probabilities is asked for them. The
/// loops count ordinals only if those are needed, to look up a temperature or the given indices.
struct LikelyPlan : Buffers {
  bool has_given_indices() const { return given.buffer.handle != nullptr; }

  SetValues temperature;
  bool log;
  Ties ties;
  /// The number of results for each set.
  std::int64_t k;
  GivenIndices given{};
  /// The loop over one set's logits, by rising index. Its output steps lead from one of the set's k
  /// results to the next.
  Loop along{};
  /// The loops over the sets, innermost first. Each runs forwards through the input.
  Loops sets{};
  Offsets origin{};
};

/// The plan of sample. It has only one output, so the loops' offsets for a second output lead
/// through `uniform` instead, which has a random number for each set.
struct SamplePlan : Buffers {
  Buffer uniform;
  SetValues temperature;
  /// A top_k of 0 or -1 keeps every logit.
  SetValues top_k;
  SetValues top_p;
  SetValues min_p;
  /// Whether a set from which nothing can be drawn is an error, rather than a result of -1.
  bool checks;
  /// The logits' shape and axis, from which an error message works out which row is at fault.
  Dims shape;
  std::size_t axis;
  Loop along{};
  Loops sets{};
  Offsets origin{};
};

/// Reads the random number at a byte offset in `uniform`, which holds float32 or float64.
inline double load_uniform(const Buffer& uniform, std::int64_t offset) {
  const std::byte* address = uniform.data() + offset;
  return uniform.width == 8 ? load<double>(address) : load<float>(address);
}

}  // namespace argpeak::core
