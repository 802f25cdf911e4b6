#include "cpu/rank/set_walk.h"

#include <array>
#include <atomic>
#include <cstdlib>
#include <numeric>

#include "cpu/rank/rank.h"

namespace argpeak::cpu {
namespace {

using core::SetForm;

std::atomic<std::optional<RankMethod>> forced;

/// So many keys, and the quickselect's two lists, stay in the second-level cache.
constexpr std::int64_t kMostStaged = 1 << 16;
/// An element, and setting up a set, cost about as much as reading so many bytes.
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
  if (plan.form == SetForm::labels) sort_by_label();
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

void SetWalk::sort_by_label() {
  // The labels are read only once, since another thread may change them between the two passes.
  Arena temporary;
  const std::span<std::int64_t> labels = temporary.long_list<std::int64_t>(length_);
  plan_.list.read(0, length_, labels.data());
  starts_.resize(plan_.set_count + 2);
  const auto is_in_a_set = [&](std::int64_t label) {
    return label >= 0 && label < plan_.set_count;
  };
  for (const std::int64_t label : labels) {
    if (is_in_a_set(label)) ++starts_[label + 2];
  }
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  members_ = memory_.long_list<std::int64_t>(starts_.back());
  for (std::int64_t i = 0; i < length_; ++i) {
    if (is_in_a_set(labels[i])) members_[starts_[labels[i] + 1]++] = i;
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
  Set set{line.moved(plan_.set_step, number), {}, members_.data()};
  if (plan_.form == SetForm::labels) {
    set.members = {starts_[number], starts_[number + 1]};
  } else if (plan_.form == SetForm::offsets) {
    // Another thread may have changed the bounds since they were checked and measured.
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
