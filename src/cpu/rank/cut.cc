// kth, topk_mask and the top-k of groups all cut each set after its k-th best element. The first
// step finds the cutoff: the k-th best key, and how many of its equals are kept. The second step
// goes through the set again, and keeps the members that make the cut.
#include <algorithm>
#include <deque>
#include <optional>

#include "cpu/rank/best_of_groups.h"
#include "cpu/rank/cutter.h"
#include "cpu/rank/long_set_search.h"
#include "cpu/rank/rank.h"
#include "cpu/rank/short_sets.h"
#include "cpu/rank/staged_sets.h"
#include "cpu/rank/tile_cutter.h"

namespace argpeak::cpu {
namespace {

using core::CutPlan;
using core::CutResult;

template <typename K>
class CutTeam {
 public:
  CutTeam(const CutPlan& plan, const TeamNeeds& needs, Target target = active_target())
      : plan_(plan),
        rule_(*plan.key),
        workers_(needs.workers),
        count_above_(cut_kernels<K>(target).count_above),
        staged_(plan, needs, target),
        equals_of_(needs.workers) {
    // The first worker in the tie rule's order collects what the others keep.
    for (int i = 0; i < workers_; ++i) {
      const bool collects = i == 0 || i == in_tie_order(0);
      cutters_.emplace_back(plan, target,
                            core::divide_up(needs.largest_set, collects ? 1 : workers_));
    }
    const bool wants_only_keys = plan.result == CutResult::kth && plan.output_count() == 1 &&
                                 rule_.kind != core::KeyKind::floating;
    if (!is_staged(needs.largest_set)) search_.emplace(plan, needs, target, 1, 1, !wants_only_keys);
  }

  void take(const Set& first, const core::Loop& lines) {
    staged_.for_each(first, lines, [&](const Set& set, const K* keys) {
      if (keys != nullptr || plan_.k == 0) return cut_alone(set, cutoff_among(keys, set), keys);
      if (search_) cut_long_set(*search_, set);
    });
  }

 private:
  const SetReader<K>& reader() const { return cutters_[0].reader; }
  int in_tie_order(int i) const { return plan_.ties == Ties::first ? i : workers_ - 1 - i; }

  /// Unless NaNs are omitted, kth gives a NaN of the set for any k. The tie rule says which.
  bool is_spoiled_by_nan() const { return plan_.result == CutResult::kth && propagates_nan(rule_); }
  Cutoff<K> first_nan() const { return {static_cast<K>(reader().watched_key + 1), 1}; }
  /// This cutoff keeps every member but the omitted NaNs.
  Cutoff<K> all_numbers() const { return {static_cast<K>(rule_.lowest - 1), 0}; }

  Cutoff<K> cutoff_among(const K* keys, const Set& set) const {
    const std::int64_t k = std::min(plan_.k, set.size());
    if (k == 0) return {std::numeric_limits<K>::max(), 0};
    if (is_spoiled_by_nan() && count_above_(keys, set.size(), reader().watched_key) > 0)
      return first_nan();
    const Selected<K> found = staged_.select(keys, set.size(), k);
    return found.key < rule_.lowest ? all_numbers() : Cutoff<K>{found.key, k - found.above};
  }

  /// A kth without an index is known from its key, unless different elements share that key: the
  /// two zeros, all NaNs, or the worst value and the members that a mask hides.
  bool is_known_from_key(const Cutoff<K>& cutoff) const {
    const bool is_zero_or_nan = rule_.kind == core::KeyKind::floating &&
                                (cutoff.key == rule_.bias || cutoff.key > rule_.highest);
    return plan_.result == CutResult::kth && plan_.output_count() == 1 && cutoff.equals > 0 &&
           !is_zero_or_nan && cutoff.key != reader().masked_key;
  }

  /// Does the second step on one thread. `keys` has the set's keys, or is null.
  void cut_alone(const Set& set, const Cutoff<K>& cutoff, const K* keys = nullptr) {
    if (is_known_from_key(cutoff)) return cutters_[0].write_value(set, cutoff.key);
    cutters_[0].keep(set, {0, set.size()}, cutoff, keys);
    cutters_[0].write(set);
  }

  void cut_long_set(LongSetSearch<K>& search, const Set& set) {
    const std::int64_t k = std::min(plan_.k, set.size());
    const double share = static_cast<double>(k) / static_cast<double>(set.size());
    // The survey marks a mask on its way, as if the cutoff were the top of its bracket.
    std::byte* const truths = cutters_[0].adjacent_truths(set);
    search.survey(set, {&share, 1}, LongSetSearch<K>::Among::all_members, truths);
    if (is_spoiled_by_nan() && search.watched_count() > 0) return cut_alone(set, first_nan());
    if (rule_.omits_nan && search.watched_count() < k) {
      std::fill(equals_of_.begin(), equals_of_.end(), 0);
      return cut_together(set, all_numbers());
    }

    Cutoff<K> cutoff{0, k};
    search.find(set, {&cutoff, 1});
    // The counts cannot tell hidden members from the elements that tie with them.
    const bool ties_with_hidden = plan_.mask.handle != nullptr && cutoff.key == reader().masked_key;
    if (is_known_from_key(cutoff) || ties_with_hidden ||
        search.first_bracket().members() == nullptr)
      return cut_alone(set, cutoff);
    const Bracket<K>& bracket = search.first_bracket();
    if (!search.used_digits && bracket.low < cutoff.key && cutoff.key < bracket.high)
      return cut_inside(search, set, cutoff, truths);
    for (int worker = 0; worker < workers_; ++worker) {
      const BracketCounts& counts = bracket.counts_of(worker);
      const std::int64_t at_end = cutoff.key == bracket.high ? counts.at_high : counts.at_low;
      equals_of_[worker] = search.used_digits ? search.digits().equals_in_share(worker) : at_end;
    }
    cut_together(set, cutoff);
  }

  /// The cutoff's equals are all in the bracket's list, so a second pass is seldom needed.
  void cut_inside(const LongSetSearch<K>& search, const Set& set, const Cutoff<K>& cutoff,
                  std::byte* truths) {
    const Bracket<K>& bracket = search.first_bracket();
    std::int64_t* const equals = search.spare_numbers();
    std::int64_t* equals_end = equals;
    cutters_[0].for_each_equal(bracket.keys(), bracket.inside_count(), cutoff.key,
                               [&](std::int64_t i) { *equals_end++ = bracket.members()[i]; });
    std::int64_t* const last_kept = equals + cutoff.equals - 1;
    std::nth_element(equals, last_kept, equals_end, [&](std::int64_t a, std::int64_t b) {
      return plan_.ties == Ties::first ? a < b : a > b;
    });
    if (plan_.result == CutResult::kth) return cutters_[0].write_kth(set, *last_kept);
    if (truths != nullptr) {
      for_each_share(workers_, bracket.inside_count(), [&](int, Range share) {
        const K* const keys = bracket.keys();
        const std::int64_t* const members = bracket.members();
        for (std::int64_t i = share.begin; i < share.end; ++i)
          truths[members[i]] = static_cast<std::byte>(keys[i] > cutoff.key);
      });
      std::for_each(equals, last_kept + 1, [&](std::int64_t i) { truths[i] = std::byte{1}; });
      return;
    }
    for (int worker = 0; worker < workers_; ++worker) {
      const std::int64_t share_end = share_of(set.size(), workers_, worker).end;
      equals_of_[worker] = std::count_if(equals, equals_end, [&](auto i) { return i < share_end; });
    }
    std::adjacent_difference(equals_of_.begin(), equals_of_.end(), equals_of_.begin());
    cut_together(set, cutoff);
  }

  /// Does the second step on all threads. `equals_of_` says how many of the cutoff's equals each
  /// worker's share of the set holds.
  void cut_together(const Set& set, const Cutoff<K>& cutoff) {
    std::int64_t left_to_keep = cutoff.equals;
    for (int i = 0; i < workers_; ++i) {
      std::int64_t& own = equals_of_[in_tie_order(i)];
      own = std::min(own, left_to_keep);
      left_to_keep -= own;
    }
    for_each_share(workers_, set.size(), [&](int worker, Range members) {
      cutters_[worker].keep(set, members, {cutoff.key, equals_of_[worker]});
    });
    Cutter<K>& collector = cutters_[in_tie_order(0)];
    for (int i = 1; i < workers_; ++i) collector.absorb(cutters_[in_tie_order(i)]);
    collector.write(set);
  }

  const CutPlan& plan_;
  const core::KeyRule& rule_;
  int workers_;
  decltype(CutKernels<K>::count_above) count_above_;
  StagedSets<K> staged_;
  std::optional<LongSetSearch<K>> search_;
  std::deque<Cutter<K>> cutters_;
  std::vector<std::int64_t> equals_of_;
};

/// Offsets and Labels may leave elements in no set, and those must be false in a mask.
void clear_mask(const CutPlan& plan) {
  if (plan.result != CutResult::mask || plan.form == core::SetForm::blocks) return;
  core::Odometer line(plan.lines, plan.origin, 0);
  for (std::int64_t left = core::iteration_count(plan.lines); left > 0; --left, line.advance()) {
    const Slots truths = slots_of(plan, 0, line.offsets(), plan.elements[0].step);
    const std::int64_t length = plan.elements[0].length;
    if (truths.step == 1) std::fill_n(truths.first, length, std::byte{});
    for (std::int64_t i = 0; truths.step != 1 && i < length; ++i)
      truths.first[i * truths.step] = {};
  }
}

/// A mask has no place for an empty group. So labels that are sparse, such as ids, can be numbered
/// anew, and the time then does not depend on the largest.
void mark_with_dense_labels(CutPlan plan) {
  std::vector<std::int64_t> labels(plan.list.size);
  plan.list.read(0, plan.list.size, labels.data());
  std::vector<std::int64_t> used = labels;
  std::erase_if(used, [](std::int64_t label) { return label < 0; });
  std::sort(used.begin(), used.end());
  used.erase(std::unique(used.begin(), used.end()), used.end());
  for (std::int64_t& label : labels) {
    if (label >= 0) label = std::lower_bound(used.begin(), used.end(), label) - used.begin();
  }
  plan.list = {reinterpret_cast<const std::byte*>(labels.data()), DType::int64, 8, plan.list.size};
  plan.set_count = std::ssize(used);
  run(plan);
}

}  // namespace

void run(const CutPlan& plan) {
  const bool is_labelled_mask =
      plan.result == CutResult::mask && plan.form == core::SetForm::labels;
  if (is_labelled_mask && plan.set_count > plan.list.size) return mark_with_dense_labels(plan);
  const auto clear = [&] { clear_mask(plan); };
  if (forced_rank_method() <= RankMethod::special) {
    if (short_sets_accept(plan)) return mark_short_sets(plan);
    if (suits_group_lists(plan)) return find_best_of_groups(plan, clear);
  }
  const SetWalk sets(plan);
  if (TileCutter::accepts(plan) && suits_tiles(plan, sets)) {
    const auto make_worker = [&](Target target) {
      return std::make_unique<TileCutter>(plan, sets.largest_set(), target);
    };
    return for_each_tile(plan, sets, make_worker, clear);
  }
  plan.input.width == 8 ? sets.run<CutTeam<std::int64_t>>(plan, clear)
                        : sets.run<CutTeam<std::int32_t>>(plan, clear);
}

}  // namespace argpeak::cpu
