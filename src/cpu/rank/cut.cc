// The CPU's kth, topk_mask, and topk that is unsorted or has `over`. Each of these "cuts" every
// set: it divides the set's k best elements from the rest.
//
// A "set" is the elements that are ranked against each other, and its "members" are those elements,
// numbered from 0. Members are compared by their "keys", which are integers that are larger for
// better elements (core/key.h). A member is "hidden" if the `where` mask excludes it. Among equal
// keys, the "tie rule" prefers either the first member or the last.
//
// A cut has two steps. The first finds the "cutoff": the k-th best key, and how many members with
// exactly that key (its "equals") are kept. For the keys 9, 7, 7, 7, 2 and k = 3, the cutoff is the
// key 7 with 2 equals. The second step goes through the set again, and keeps all members above the
// cutoff's key and that many equals (cutter.h).
//
// A set that fits the cache is "staged": its keys are copied to scratch memory for a quickselect. A
// longer set is "surveyed" (long_set_search.h): a random sample gives a "bracket" of two keys that
// very probably enclose the cutoff, and one pass lists the few keys between those two. run() passes
// short sets and labelled groups to quicker, special methods where they apply.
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

/// Cuts one set at a time, with one thread or several. Each thread is called a worker, and takes
/// one share (a range of consecutive members) of a long set.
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
    // Each worker's cutter needs room only for its own share of a set, with two exceptions that
    // need room for a whole set. Cutter 0 does whole sets in cut_alone(). The cutter that is first
    // in the tie rule's order merges the results of all the others in cut_together().
    for (int i = 0; i < workers_; ++i) {
      const bool collects = i == 0 || i == in_tie_order(0);
      cutters_.emplace_back(plan, target,
                            core::divide_up(needs.largest_set, collects ? 1 : workers_));
    }
    // Listing the members as well as their keys triples the memory that a search writes. A kth
    // without an index nearly always does without them (see is_known_from_key()).
    const bool wants_only_keys = plan.result == CutResult::kth && plan.output_count() == 1;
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
  /// The worker whose share comes i-th when the set is read from the end that wins ties.
  int in_tie_order(int i) const { return plan_.ties == Ties::first ? i : workers_ - 1 - i; }

  /// Whether one NaN in a set decides the result. That is so for kth when NaNs propagate: whatever
  /// k is, kth then returns the set's first NaN, or its last NaN if ties go to the last member.
  bool is_spoiled_by_nan() const { return plan_.result == CutResult::kth && propagates_nan(rule_); }
  /// The cutoff that picks that NaN. All propagated NaNs have the key watched_key + 1.
  Cutoff<K> first_nan() const { return {static_cast<K>(reader().watched_key + 1), 1}; }
  /// The cutoff for a set that has fewer than k numbers because its NaNs are omitted. Its key is
  /// just below that of any number, so it keeps all the numbers and no NaN.
  Cutoff<K> all_numbers() const { return {static_cast<K>(rule_.lowest - 1), 0}; }

  /// Does the first step for a staged set. If k is 0, `keys` is not read and may be null.
  Cutoff<K> cutoff_among(const K* keys, const Set& set) const {
    const std::int64_t k = std::min(plan_.k, set.size());
    if (k == 0) return {std::numeric_limits<K>::max(), 0};
    if (is_spoiled_by_nan() && count_above_(keys, set.size(), reader().watched_key) > 0)
      return first_nan();
    const Selected<K> found = staged_.select(keys, set.size(), k);
    return found.key < rule_.lowest ? all_numbers() : Cutoff<K>{found.key, k - found.above};
  }

  /// Whether the result can be decoded from the cutoff's key, so that the second step can be
  /// skipped. That works for a kth that returns no index, unless the key could stand for several
  /// different results. -0 and +0 share a key, and so do all NaNs. Hidden members share masked_key
  /// with real elements of the worst value.
  bool is_known_from_key(const Cutoff<K>& cutoff) const {
    const bool is_zero_or_nan = rule_.kind == core::KeyKind::floating &&
                                (cutoff.key == rule_.bias || cutoff.key > rule_.highest);
    return plan_.result == CutResult::kth && plan_.output_count() == 1 && cutoff.equals > 0 &&
           !is_zero_or_nan && cutoff.key != reader().masked_key;
  }

  /// Does the second step on one thread: keeps the members that the cutoff selects, and writes the
  /// set's results. `keys` holds the keys of a staged set. If it is null, the input is read again.
  void cut_alone(const Set& set, const Cutoff<K>& cutoff, const K* keys = nullptr) {
    if (is_known_from_key(cutoff)) return cutters_[0].write_value(set, cutoff.key);
    cutters_[0].keep(set, {0, set.size()}, cutoff, keys);
    cutters_[0].write(set);
  }

  /// Does both steps for a set that is too long to stage.
  void cut_long_set(LongSetSearch<K>& search, const Set& set) {
    const std::int64_t k = std::min(plan_.k, set.size());
    const double share = static_cast<double>(k) / static_cast<double>(set.size());
    // For topk_mask with adjacent outputs, `truths` points to the set's bools in the result, and
    // otherwise it is null. The survey fills those bools with a first guess: true for each key that
    // is at least the bracket's high end. cut_inside() then has to correct only the members inside
    // the bracket, which saves a second pass over the set.
    std::byte* const truths = cutters_[0].adjacent_truths(set);
    search.survey(set, {&share, 1}, LongSetSearch<K>::Among::all_members, truths);
    if (is_spoiled_by_nan() && search.watched_count() > 0) return cut_alone(set, first_nan());
    // watched_count() counts the NaNs if they propagate, as above. If they are omitted, as here, it
    // counts the members that are neither NaN nor hidden.
    if (rule_.omits_nan && search.watched_count() < k) {
      std::fill(equals_of_.begin(), equals_of_.end(), 0);
      return cut_together(set, all_numbers());
    }

    Cutoff<K> cutoff{0, k};
    search.find(set, {&cutoff, 1});
    // To share the second step among workers, we must know how many equals each worker's share
    // holds. If the cutoff's key is the one that hidden members are read as, the search's counts
    // include hidden members and are too high. One thread then does the second step instead.
    const bool ties_with_hidden = plan_.mask.handle != nullptr && cutoff.key == reader().masked_key;
    if (is_known_from_key(cutoff) || ties_with_hidden) return cut_alone(set, cutoff);
    const Bracket<K>& bracket = search.first_bracket();
    if (!search.used_digits && bracket.low < cutoff.key && cutoff.key < bracket.high) {
      if (bracket.members() == nullptr) return cut_alone(set, cutoff);
      return cut_inside(search, set, cutoff, truths);
    }
    for (int worker = 0; worker < workers_; ++worker) {
      const BracketCounts& counts = bracket.counts_of(worker);
      const std::int64_t at_end = cutoff.key == bracket.high ? counts.at_high : counts.at_low;
      equals_of_[worker] = search.used_digits ? search.digits().equals_in_share(worker) : at_end;
    }
    cut_together(set, cutoff);
  }

  /// Does the second step when the cutoff's key lies strictly inside the bracket. The survey has
  /// then listed every member with that key, so the list shows which of them the tie rule keeps.
  /// That is enough to finish kth, and a topk_mask whose bools `truths` the survey has filled in.
  /// Only the other results need another pass over the set.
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

  /// Does the second step on all threads. On entry, equals_of_[w] must say how many members in
  /// worker w's share have the cutoff's key. The equals to keep are handed out to the workers in
  /// the tie rule's order, so that each worker can cut its share without waiting for the others.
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

/// Fills topk_mask's result with false if the sets are given by Offsets or Labels. Those two forms
/// of `over` may leave some elements in no set, and nothing else would write their bools.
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

/// Does a topk_mask whose labels are sparse, such as 7, 1000 and 90000, by renumbering them as 0, 1
/// and 2. Time and memory then depend on how many labels are in use, and not on the largest label.
/// The result is the same, because topk_mask has an output for each element and none for a group.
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
  // This also holds if no test has forced a method, since an empty optional is below any value.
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
