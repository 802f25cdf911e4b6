#include "cpu/rank/set_walk.h"

#include <array>
#include <atomic>
#include <cstdlib>

#include "cpu/rank/rank.h"

namespace argpeak::cpu {
namespace {

using core::SetForm;

std::atomic<std::optional<RankMethod>> forced;

/// A set of up to this many elements is staged: its keys are copied to scratch memory. The copy and
/// the two lists that a quickselect needs then fit the second-level cache together.
constexpr std::int64_t kMostStaged = 1 << 16;
/// worker_count() measures work in bytes read. Ranking one element, and preparing for one set, take
/// about as long as reading these numbers of bytes.
constexpr double kBytesPerElement = 8;
constexpr double kBytesPerSet = 1024;

}  // namespace

void force_rank_method(std::optional<RankMethod> method) { forced = method; }
std::optional<RankMethod> forced_rank_method() { return forced; }

bool is_staged(std::int64_t size) {
  return size == 0 || (size <= kMostStaged && forced_rank_method() < RankMethod::bracketed);
}

SetWalk::SetWalk(const core::CutPlan& plan)
    : plan_(plan), length_(core::iteration_count(plan.elements)), batches_(plan.lines) {
  if (plan.form == SetForm::labels) by_label_.emplace(plan.list, plan.set_count);
  needs_.largest_set = find_largest_set();
  needs_.largest_staged = std::min(needs_.largest_set, kMostStaged);

  if (batches_.empty()) batches_.push_back(across_);
  across_ = batches_[0];
  const bool are_lines_nearer = across_.step.input < std::abs(plan.elements[0].step.input);
  if (across_.length > 1 && are_lines_nearer)
    needs_.lines = rows_to_stage(needs_.largest_set, plan.input.width);
  batches_[0] = {core::divide_up(across_.length, needs_.lines),
                 across_.step.times(across_.length > needs_.lines ? needs_.lines : 0)};
  item_count_ = core::iteration_count(batches_) * plan.set_count;
  if (item_count_ == 0) return;

  const double line_work = kBytesPerElement * static_cast<double>(length_) +
                           kBytesPerSet * static_cast<double>(plan.set_count);
  const int workers =
      worker_count(line_work * static_cast<double>(core::iteration_count(plan.lines)));
  if (item_count_ < 2 * std::int64_t{workers} && !is_staged(length_ / plan.set_count)) {
    needs_.workers = workers;
  } else {
    team_count_ = static_cast<int>(std::min<std::int64_t>(workers, item_count_));
  }
}

std::int64_t SetWalk::find_largest_set() const {
  if (plan_.form == SetForm::blocks) return plan_.block_length;
  std::int64_t largest = 0;
  for (std::int64_t number = 0; number < plan_.set_count; ++number)
    largest = std::max(largest, set_at({}, number).size());
  return largest;
}

Set SetWalk::set_at(const core::Offsets& line, std::int64_t number) const {
  Set set{line.moved(plan_.set_step, number), {}};
  if (by_label_) {
    set.members = by_label_->range_of(number);
    set.listed = by_label_->positions();
  } else if (plan_.form == SetForm::offsets) {
    // Another thread may have changed the caller's bounds since they were checked. So the set is
    // clipped to the axis, and to the size that memory was allocated for.
    std::array<std::int64_t, 2> bounds;
    plan_.list.read(number, 2, bounds.data());
    const std::int64_t begin = std::clamp<std::int64_t>(bounds[0], 0, length_);
    const std::int64_t longest = std::min(length_ - begin, needs_.largest_set);
    set.members = {begin, std::clamp(bounds[1], begin, begin + longest)};
  } else {
    const std::int64_t begin = number * plan_.block_length;
    set.members = {begin, std::min(begin + plan_.block_length, length_)};
  }
  return set;
}

}  // namespace argpeak::cpu
