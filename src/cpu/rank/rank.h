// The CPU's operations that need the element of a given rank in each set: quantiles, kth,
// topk_mask, and topk with groups or without sorting. A "set" is the elements that are ranked
// against each other, such as one row. They are compared by their "keys", which are integers that
// are larger for better elements (core/key.h).
#pragma once

#include <cstdint>
#include <optional>

#include "core/cut_plan.h"
#include "core/quantile_plan.h"

namespace argpeak::cpu {

/// The ways to find the element of a rank. The code compares these values, so their order matters.
enum class RankMethod : std::uint8_t {
  /// One of two methods for special cases: short_sets.cc for a topk_mask of very short sets, or
  /// best_of_groups.cc for labelled groups with a small k.
  special,
  /// A sorting network sorts many short sets at once, with one set in each vector lane.
  network,
  /// All the keys of a set are copied to scratch memory, and a quickselect runs on the copy.
  staged,
  /// A random sample gives two keys (a "bracket") that very probably enclose the wanted key. One
  /// pass over the set lists the keys between those two, and a quickselect runs on that short list.
  bracketed,
  /// Only for tests. This is `bracketed` with the bracket deliberately misplaced, so that the
  /// fallback runs: a radix selection (digit_search.h).
  missed,
};

void run(const core::CutPlan& plan);
void run(const core::QuantilePlan& plan);

/// For tests: makes later calls use the given method wherever it can do the job. Passing
/// std::nullopt restores the automatic choice.
void force_rank_method(std::optional<RankMethod> method);
std::optional<RankMethod> forced_rank_method();

}  // namespace argpeak::cpu
