// Quantiles, kth, topk_mask and the top-k of groups, by sorting each set. x has rank 3, and the
// sets lie along its middle axis unless they are all of it.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "support/forms.h"

namespace argpeak::test {

/// The coordinates of a set's members.
using Members = std::vector<Dims>;

/// Calls visit(place, ranked) for each set, with the members that compete, best first. The place
/// has the set's number on the middle axis.
void for_each_ranked_set(const View& x, const TopKOptions& options, const Axes& axes,
                         const std::function<void(const Dims&, Members)>& visit);

Dims shape_of_best(const View& x, std::int64_t k, const TopKOptions& options);
void best_by_sorting(const View& x, std::int64_t k, const TopKOptions& options, const Views& out);
void mask_by_sorting(const View& x, std::int64_t k, const TopKOptions& options, const Axes& axes,
                     const MutableView& mask);
/// The outputs keep all three axes. The second, for the indices, may be left out.
void kth_by_sorting(const View& x, std::int64_t k, const TopKOptions& options, const Axes& axes,
                    const Views& out);

/// The outputs have an axis for q, and then all three of x. The second may be left out.
void quantiles_by_sorting(const View& x, const std::vector<double>& q,
                          const QuantileOptions& options, const Views& out);
DType dtype_of_quantiles(DType dtype, QuantileMethod method);

}  // namespace argpeak::test
