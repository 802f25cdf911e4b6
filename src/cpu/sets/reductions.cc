// Handles a call that divides one axis into "sets" and wants a result for each, by running ordinary
// reductions (reduce/reduce.h). That is quicker than the general method of forms.cc if the sets are
// blocks of equal length, or are long.
//
// For blocks, all those of full length form one reduction, and a shorter last block is another. If
// the sets are given by their offsets along the axis, each set is a reduction of its own.
#include <algorithm>
#include <array>
#include <cstdlib>
#include <utility>

#include "core/arithmetic.h"
#include "core/odometer.h"
#include "cpu/keys/writer.h"
#include "cpu/reduce/reduce.h"
#include "cpu/sets/sets.h"
#include "cpu/threads/threads.h"

namespace argpeak::cpu {
namespace {

/// Visits the results in output number `output` that `loops` span. The loop with the smallest
/// output stride becomes `run`, and visit(slots, run, ordinal) is called for each iteration of the
/// other loops. `slots` locates that run's results, and `ordinal` is the `ordinal` offset that the
/// loops have reached.
template <typename Visit>
void for_each_run(const core::SetPlan& plan, std::size_t output, core::Loops loops,
                  const core::Offsets& start, const Visit& visit) {
  if (loops.empty()) loops.push_back({1, {}});
  core::Loop& inner =
      *std::min_element(loops.begin(), loops.end(), [&](const auto& a, const auto& b) {
        return std::abs(a.step.output[output]) < std::abs(b.step.output[output]);
      });
  const core::Loop run{std::exchange(inner.length, 1), inner.step};
  core::Odometer walk(loops, start, 0);
  for (std::int64_t left = core::iteration_count(loops); left > 0; --left, walk.advance())
    visit(slots_of(plan, output, walk.offsets(), run.step), run, walk.offsets().ordinal);
}

/// A reduction's indices count from the start of each set. This adds each set's start, which is
/// start + i * run.step.ordinal for result i, so that the indices count along the whole axis. An
/// index of -1, which means that the set has no winner, is left as it is.
void count_along_the_axis(const Slots indices, const core::Loop run, std::int64_t start) {
  core::with_width(indices.width, [&](auto zero) {
    using Index = decltype(zero);
    for (std::int64_t i = 0; i < run.length; ++i) {
      std::byte* at = indices.first + i * indices.step;
      const auto own = core::load<Index>(at);
      core::store(at, static_cast<Index>(own == -1 ? -1 : own + start + i * run.step.ordinal));
    }
  });
}

/// Reduces the sets whose numbers are in the range `sets`. They have `length` elements each, and
/// lie one after another along the axis, the first starting at `position`.
void reduce_sets(const core::SetPlan& plan, Range sets, std::int64_t position,
                 std::int64_t length) {
  const core::Offsets start =
      plan.origin.moved(plan.set_step, sets.begin).moved(plan.along.step, position);
  core::Loops loops = plan.lines;
  if (sets.size() > 1) loops.push_back({sets.size(), plan.set_step.moved(plan.along.step, length)});
  core::Loops elements;
  elements.push_back({length, plan.along.step});
  if (length > 0)
    run(core::ReducePlan(plan, plan.returns, {plan.key, plan.opposite_key}, plan.ties, loops,
                         elements, start));

  if (sets.size() > 1) loops.back().step.ordinal = length;
  for (std::size_t i = 0; i < plan.output_count(); ++i) {
    const bool is_index = core::holds_indices(plan.returns, i);
    if (length > 0 && !is_index) continue;
    const std::int64_t nothing = is_index ? -1 : (i == 0 ? plan.key : plan.opposite_key)->nothing;
    for_each_run(plan, i, loops, start,
                 [&](const Slots& slots, const core::Loop& run, std::int64_t ordinal) {
                   if (length > 0) return count_along_the_axis(slots, run, position + ordinal);
                   for (std::int64_t n = 0; n < run.length; ++n) slots.store(n, nothing);
                 });
  }
}

double bytes_of(const core::SetPlan& plan) {
  return static_cast<double>(core::iteration_count(plan.lines)) *
         static_cast<double>(plan.along.length) * static_cast<double>(plan.input.width);
}

void reduce_offsets(const core::SetPlan& plan) {
  // With fewer sets than this for each thread, whole sets would load the threads unevenly. The sets
  // are then taken one at a time, and each reduction divides its own work among the threads.
  constexpr int kFewestSetsPerWorker = 8;
  const int workers = worker_count(bytes_of(plan));
  const int parts = plan.set_count < kFewestSetsPerWorker * workers ? 1 : workers;
  for_each_share(parts, parts, [&](int part, Range) {
    const std::int64_t end = first_set_of(plan, parts, part + 1);
    for (std::int64_t set = first_set_of(plan, parts, part); set < end; ++set) {
      std::array<std::int64_t, 2> bounds;
      plan.list.read(set, 2, bounds.data());
      const std::int64_t begin = std::clamp<std::int64_t>(bounds[0], 0, plan.along.length);
      reduce_sets(plan, {set, set + 1}, begin,
                  std::clamp(bounds[1], begin, plan.along.length) - begin);
    }
  });
}

}  // namespace

bool suits_reductions(const core::SetPlan& plan) {
  // Setting up one reduction takes about as long as the general method of forms.cc spends on this
  // many bytes of input. So a set must be at least this large, on average, to be worth its own
  // reduction.
  constexpr double kBytesForAPlan = 16384;
  // Sets must also average this many positions along the axis. A shorter set has so few elements
  // for each result that the reduction's quicker scan would gain little.
  constexpr std::int64_t kShortestSet = 32;
  const double each = static_cast<double>(plan.set_count) * kBytesForAPlan;
  const bool are_long =
      bytes_of(plan) >= each && plan.along.length >= kShortestSet * plan.set_count;
  return plan.form == core::SetForm::blocks || (plan.form == core::SetForm::offsets && are_long);
}

void run_as_reductions(const core::SetPlan& plan) {
  if (plan.form == core::SetForm::offsets) return reduce_offsets(plan);
  const std::int64_t whole = plan.along.length / plan.length;
  reduce_sets(plan, {0, whole}, 0, plan.length);
  if (whole < plan.set_count)
    reduce_sets(plan, {whole, whole + 1}, whole * plan.length, plan.along.length % plan.length);
}

}  // namespace argpeak::cpu
