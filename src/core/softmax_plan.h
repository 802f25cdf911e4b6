// The plans of most_likely, log_probabilities and sample. A plan describes a call as loops over
// memory (see loops.h), for a back end to run.
//
// A set is one row of logits, over which a softmax is taken, and a token is a position in that row.
// A set's ordinal is its number among all the rows, in C order. The ordinal serves to look up the
// row's entry in a setting that has a value for each row, such as an array of temperatures.
#pragma once

#include <cstdint>

#include "argpeak/rules.h"
#include "core/arithmetic.h"
#include "core/buffers.h"
#include "core/loops.h"
#include "core/per_set.h"

namespace argpeak::core {

/// The `indices` argument of log_probabilities: the tokens whose log-probabilities are wanted. The
/// array lies in the caller's memory, where another thread may have changed it since it was
/// checked, so a kernel must test that each index is in range.
struct GivenIndices {
  /// A set may ask for several tokens. This returns token number `place` of the set with that
  /// ordinal, or -1 if the caller marked that entry as "no token".
  std::int64_t at(std::int64_t ordinal, std::int64_t place) const;

  /// The caller's array of indices. most_likely takes no such array, and then `buffer.handle` is
  /// null.
  Buffer buffer{};
  SetLayout layout{};
  std::int64_t place_step = 0;
  /// The number of logits in a row.
  std::int64_t length = 0;
};

/// The plan of most_likely and log_probabilities. outputs[0] holds the probabilities or their
/// logarithms. outputs[1] holds most_likely's indices, or the tokens' ranks if log_probabilities is
/// asked for them. If most_likely has a single temperature, nothing is looked up by row, and the
/// loops leave every ordinal at 0.
struct LikelyPlan : Buffers {
  bool has_given_indices() const { return given.buffer.handle != nullptr; }

  SetValues temperature;
  bool log;
  Ties ties;
  /// The number of results for each set.
  std::int64_t k;
  GivenIndices given{};
  /// The loop over one set's logits, by rising index. The outputs have k entries along this axis
  /// rather than one for each logit, so `along.step.output` leads from one of those k results to
  /// the next.
  Loop along{};
  /// The loops over the sets, innermost first. Each moves towards higher addresses in the input.
  Loops sets{};
  Offsets origin{};
};

/// The plan of sample. The array `uniform` has one random number for each set. A loop has offsets
/// for two outputs, but sample has only one, so `output[1]` is reused for the byte offset in
/// `uniform`.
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
