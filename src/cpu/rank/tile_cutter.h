// kth and topk_mask for many short sets at once. A "set" is the elements that are ranked against
// each other, and its "members" are those elements. A "key" is an integer that is larger for a
// better element (core/key.h). A member is "hidden" if the `where` mask excludes it.
//
// The sets are loaded into a "tile" (set_tile.h), with one set in each vector lane. A sorting
// network sorts the tile just far enough to find each set's k-th best key, its "cutoff". Where the
// result needs it, SetTile::locate() then finds which member has that key.
#pragma once

#include <algorithm>
#include <cstring>
#include <vector>

#include "cpu/keys/writer.h"
#include "cpu/rank/set_tile.h"

namespace argpeak::cpu {

class TileCutter final : public TileWorker {
 public:
  TileCutter(const core::CutPlan& plan, std::int64_t largest_size, Target target)
      : plan_(plan),
        rule_(*plan.key),
        tile_(plan, largest_size, target),
        network_(largest_size),
        writer_(rule_, target, rule_.width),
        is_wanted_(largest_size),
        cutoffs_(tile_.pitch() + kMaxVectorBytes) {}

  static bool accepts(const core::CutPlan& plan) {
    return plan.k > 0 &&
           (plan.result == core::CutResult::kth || plan.result == core::CutResult::mask);
  }

  void aim_at(const Set& set) override {
    tile_.aim_at(set);
    k_ = std::min(plan_.k, set.size());
    std::fill(is_wanted_.begin(), is_wanted_.end(), false);
    is_wanted_[set.size() - k_] = true;
    network_.build(set.size(), tile_.pitch(), is_wanted_);
  }

  void take(const core::Offsets& first, const core::Loop& sets) override {
    tile_.load(first, sets);
    tile_.sort(network_, true);
    std::memcpy(cutoffs_.data(), tile_.sorted_row(tile_.size() - k_), tile_.pitch());
    plan_.result == core::CutResult::mask ? write_mask(first, sets) : write_kth(first, sets);
  }

  /// An empty set needs no output. kth never has empty sets. topk_mask can have them with `over`,
  /// but its result has a bool for each element, and an empty set has no elements.
  void take_empty(const core::Offsets& /*first*/, const core::Loop& /*sets*/) override {}

 private:
  void write_mask(const core::Offsets& first, const core::Loop& sets) {
    tile_.locate(cutoffs_.data(), k_, rule_.ceiling, true);
    core::with_width(rule_.width, [&, lanes = sets.length](auto zero) {
      for (std::int64_t member = 0; member < tile_.size(); ++member) {
        const Slots truths =
            slots_of(plan_, 0, first.moved(tile_.offsets_of(member), 1), sets.step);
        const std::byte* const kept = tile_.kept_row(member);
        for (std::int64_t lane = 0; lane < lanes; ++lane) {
          truths.first[lane * truths.step] =
              static_cast<std::byte>(core::load<decltype(zero)>(kept + lane * sizeof(zero)));
        }
      }
    });
  }

  void write_kth(const core::Offsets& first, const core::Loop& sets) {
    // If NaNs propagate, kth gives a NaN for any set that has one, whatever k is. So the cutoff of
    // such a set is replaced with the key that all NaNs share, watched_key + 1.
    const bool may_be_spoiled = propagates_nan(rule_) && tile_.count_competing() != nullptr;
    for (std::int64_t lane = 0; may_be_spoiled && lane < sets.length; ++lane) {
      if (tile_.has_nan(lane))
        core::store_index(&cutoffs_[lane * rule_.width], rule_.width, tile_.watched_key + 1);
    }
    const Slots values = slots_of(plan_, 0, first, sets.step);
    const Slots indices = slots_of(plan_, 1, first, sets.step);
    writer_.write_values(cutoffs_.data(), sets.length, values);

    // The values above were decoded from the keys, but some keys stand for several results. -0 and
    // +0 share a key, as do NaNs with different payloads, and a hidden member has the same key as a
    // real element of the worst value. For lanes with such a cutoff, write_from_member() finds the
    // member and takes the value from the input. locate() does all lanes, so it is called at most
    // once.
    bool is_located = false;
    const auto write_from_member = [&](std::int64_t lane) {
      if (!std::exchange(is_located, true)) tile_.locate(cutoffs_.data(), k_, first_above(), false);
      const std::int64_t member = tile_.member_of(lane);
      if (member < 0) return values.store(lane, rule_.nothing);
      const std::byte* const element = plan_.input.data() + first.input + lane * sets.step.input +
                                       tile_.offsets_of(member).input;
      values.store(lane, core::result_of(rule_, core::load_index(element, rule_.width, true)));
    };
    if (rule_.kind == core::KeyKind::floating) {
      writer_.for_each_key(cutoffs_.data(), sets.length, {rule_.lowest, rule_.highest, rule_.bias},
                           write_from_member);
    }
    if (plan_.mask.handle != nullptr && rule_.nothing != rule_.worst) {
      writer_.for_each_key(cutoffs_.data(), sets.length,
                           {rule_.lowest, rule_.ceiling, tile_.masked_key}, write_from_member);
    }
    if (indices.first == nullptr) return;
    if (!is_located) tile_.locate(cutoffs_.data(), k_, first_above(), false);
    for (std::int64_t lane = 0; lane < sets.length; ++lane)
      indices.store(lane, tile_.member_of(lane));
  }

  /// The `first_above` argument for locate(). For a cutoff above this key, locate() ignores k and
  /// returns the first member with that key, or the last if ties go to the last. kth wants that
  /// only for propagated NaNs. If NaNs do not propagate, this is `ceiling`, which no key exceeds.
  std::int64_t first_above() const {
    return propagates_nan(rule_) ? tile_.watched_key : rule_.ceiling;
  }

  const core::CutPlan& plan_;
  const core::KeyRule& rule_;
  SetTile tile_;
  SortingNetwork network_;
  ResultWriter writer_;
  std::vector<bool> is_wanted_;
  /// Each lane's k-th best key.
  std::vector<std::byte> cutoffs_;
  std::int64_t k_ = 0;
};

}  // namespace argpeak::cpu
