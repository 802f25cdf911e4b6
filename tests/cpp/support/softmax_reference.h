// Sampling and probabilities, the slow and obvious way: each set is sorted. All that these take
// from the library is the definition of one weight, which has a test of its own.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "support/reference.h"

namespace argpeak::test {

/// The logits at these coordinates along the axis, with -inf for those that the mask hides.
std::vector<double> logits_at(const View& x, Dims at, std::size_t axis,
                              const std::optional<View>& where);

/// For logits of rank 3, along the middle axis. A setting's array has the shape of `uniform`. It
/// says whether every set had an index to draw.
bool sample_by_sorting(const View& x, const View& uniform, const SampleOptions& options,
                       const MutableView& indices);

/// For logits of rank 3, along the middle axis. Empty if each probability is within the promised
/// error of its index's, and else the first that is not.
std::string wrong_probability(const View& x, const LikelyOptions& options,
                              const View& probabilities, const View& indices);

/// For logits and indices of rank 3: each index's place in its sorted set, or -1.
void ranks_by_sorting(const View& x, const View& indices, const std::optional<View>& where,
                      const MutableView& ranks);

}  // namespace argpeak::test
