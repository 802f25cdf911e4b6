// The CPU's quantiles. A "set" is the elements whose quantiles are wanted, and its "members" are
// those elements, numbered from 0. A member "competes" unless it is an omitted NaN or the `where`
// mask hides it. Members are compared by their "keys", which here are integers that rise with the
// values (core/key.h).
//
// Many short sets go through a sorting network together (tile_quantiles.h). This file takes all
// other sets one at a time. It counts the members that compete, works out the two ranks between
// which each quantile lies, finds the keys of those ranks, and interpolates.
//
// A set that fits the cache is "staged": its keys are copied to scratch memory for a quickselect. A
// longer set is "surveyed" (long_set_search.h): for each quantile, a random sample gives a
// "bracket" of two keys that very probably enclose it, and one pass lists the few keys between
// those two.
#include <algorithm>
#include <atomic>
#include <optional>

#include "cpu/keys/shortlist.h"
#include "cpu/rank/cutter.h"
#include "cpu/rank/long_set_search.h"
#include "cpu/rank/rank.h"
#include "cpu/rank/staged_sets.h"
#include "cpu/rank/tile_quantiles.h"
#include "system/float_unit.h"

namespace argpeak::cpu {
namespace {

template <typename K>
class QuantileTeam {
 public:
  QuantileTeam(const core::QuantilePlan& plan, const TeamNeeds& needs,
               Target target = active_target())
      : plan_(plan),
        rule_(*plan.key),
        workers_(needs.workers),
        count_(std::ssize(plan.quantiles)),
        kernels_(cut_kernels<K>(target)),
        staged_(plan, needs, target),
        cutter_(plan, target, needs.largest_set),
        writer_(plan, target, sizeof(K), count_),
        places_(count_),
        lows_(count_ + kSpareKeys),
        highs_(count_ + kSpareKeys),
        fractions_(count_) {
    ranks_.reserve(2 * count_);
    cutoffs_.reserve(2 * count_);
    if (count_ > kMostSelections)
      sorter_.emplace(target, needs.largest_staged, true).reserve(needs.largest_staged, 0);
    if (is_staged(needs.largest_set)) return;
    // Each quantile normally gets its own bracket. With more than kMostBrackets quantiles, the
    // search's radix selection is quicker. The survey is then still needed to count the NaNs or the
    // members that compete, so it runs with a single bracket.
    const std::int64_t brackets = count_ > Search::kMostBrackets ? 1 : count_;
    for (std::int64_t i = 0; i < brackets; ++i) shares_.push_back(1 - plan.quantiles[i]);
    search_.emplace(plan, needs, target, brackets, 2 * count_, false);
  }

  void take(const Set& first, const core::Loop& lines) {
    const system::FloatUnit exact;
    staged_.for_each(first, lines, [&](const Set& set, const K* keys) {
      // This is the number of NaNs if they propagate. If they are omitted, it is the number of
      // members that compete.
      std::int64_t watched = 0;
      if (keys != nullptr) {
        watched = kernels_.count_above(keys, set.size(), cutter_.reader.watched_key);
      } else if (search_) {
        search_->survey(set, shares_, Search::Among::those_that_compete);
        watched = search_->watched_count();
      }
      const bool has_nan = propagates_nan(rule_) && watched > 0;
      const std::int64_t competing = rule_.omits_nan ? watched : count_allowed(set);
      has_nan || competing == 0 ? find_nothing() : find_keys(set, keys, competing);
      writer_.write(lows_.data(), highs_.data(), fractions_.data(), count_,
                    slots_of(plan_, 0, set.line, plan_.place_step));
      if (plan_.output_count() == 1) return;
      if (has_nan || competing == 0) return write_one_index(set, has_nan ? first_nan(set) : -1);
      write_indices(set, keys);
    });
  }

 private:
  using Search = LongSetSearch<K>;

  /// For more quantiles than this, sorting a staged set is quicker than a quickselect for each.
  static constexpr std::int64_t kMostSelections = 8;

  std::int64_t count_allowed(const Set& set) const {
    if (plan_.mask.handle == nullptr) return set.size();
    std::atomic<std::int64_t> nonzero{0};
    const std::int64_t step = cutter_.reader.step().mask;
    const auto count_run = [&](const core::Offsets& first, std::int64_t length, std::int64_t) {
      const std::byte* const truths = plan_.mask.data() + first.mask;
      std::int64_t own = 0;
      for (std::int64_t i = 0; i < length; ++i) own += truths[i * step] != std::byte{} ? 1 : 0;
      nonzero += own;
    };
    for_each_share(is_staged(set.size()) ? 1 : workers_, set.size(),
                   [&](int, Range share) { cutter_.reader.for_each_run(set, share, count_run); });
    return plan_.mask.hides ? set.size() - nonzero : nonzero.load();
  }

  /// Prepares the results of a set that has a propagated NaN, or in which no member competes.
  void find_nothing() {
    std::fill(lows_.begin(), lows_.end(), static_cast<K>(writer_.empty_key));
    std::fill(fractions_.begin(), fractions_.end(), QuantileWriter::kNoFraction);
  }

  /// Fills lows_, highs_ and fractions_ for each quantile. place_of() counts from 0 at the lowest
  /// competing member, whereas the searches count ranks from 1 at the highest key. So place p has
  /// the rank competing - p. Members that do not compete have the lowest keys, and so do not shift
  /// those ranks.
  void find_keys(const Set& set, const K* keys, std::int64_t competing) {
    ranks_.clear();
    for (std::int64_t i = 0; i < count_; ++i) {
      places_[i] = plan_.place_of(plan_.quantiles[i], competing);
      ranks_.push_back(competing - places_[i].high);
      ranks_.push_back(competing - places_[i].low);
    }
    std::sort(ranks_.begin(), ranks_.end());
    ranks_.erase(std::unique(ranks_.begin(), ranks_.end()), ranks_.end());
    cutoffs_.clear();
    for (const std::int64_t rank : ranks_) cutoffs_.push_back({0, rank});

    if (keys != nullptr) {
      select_staged(keys, set.size());
    } else if (search_) {
      search_->find(set, cutoffs_);
    }
    const auto key_at = [&](std::int64_t place) {
      const auto found = std::lower_bound(ranks_.begin(), ranks_.end(), competing - place);
      return cutoffs_[found - ranks_.begin()].key;
    };
    for (std::int64_t i = 0; i < count_; ++i) {
      lows_[i] = key_at(places_[i].low);
      highs_[i] = key_at(places_[i].high);
      fractions_[i] = places_[i].fraction;
    }
  }

  /// Sets the key of each entry in cutoffs_, whose `equals` field holds the wanted rank.
  void select_staged(const K* keys, std::int64_t size) {
    if (sorter_) {
      sorter_->restart();
      sorter_->offer({keys, static_cast<std::size_t>(size)}, 0, 1);
      const K* const sorted = sorter_->sorted().keys;
      for (Cutoff<K>& cutoff : cutoffs_) cutoff.key = sorted[cutoff.equals - 1];
      return;
    }
    // The ranks are ascending, and a quantile's two ranks are consecutive, so the second needs no
    // quickselect. `last.reaching` counts the keys that are at least the last selected key. A rank
    // up to that count has the same key, and the very next rank has the largest key below it.
    Selected<K> last{0, 0, -1};
    for (Cutoff<K>& cutoff : cutoffs_) {
      const std::int64_t rank = cutoff.equals;
      if (rank > last.reaching + 1) last = staged_.select(keys, size, rank);
      cutoff.key = rank <= last.reaching ? last.key : kernels_.best_below(keys, size, last.key);
    }
  }

  /// Gives the index of the set's first NaN, or -1 if it has none. A quantile reports the first NaN
  /// even if ties otherwise go to the last member.
  std::int64_t first_nan(const Set& set) const {
    const SetReader<K>& reader = cutter_.reader;
    for (std::int64_t member = 0; member < set.size(); ++member) {
      if (reader.key_at(reader.at(set, member)) > reader.watched_key) return set.index_of(member);
    }
    return -1;
  }

  void write_one_index(const Set& set, std::int64_t index) const {
    const Slots indices = slots_of(plan_, 1, set.line, plan_.place_step);
    for (std::int64_t i = 0; i < count_; ++i) indices.store(i, index);
  }

  void write_indices(const Set& set, const K* keys) {
    const Slots indices = slots_of(plan_, 1, set.line, plan_.place_step);
    for (std::int64_t i = 0; i < count_; ++i) {
      cutter_.keep(set, {0, set.size()}, {lows_[i], 1}, keys);
      const std::int64_t member = cutter_.last_kept();
      indices.store(i, member < 0 ? -1 : set.index_of(member));
    }
  }

  const core::QuantilePlan& plan_;
  const core::KeyRule& rule_;
  int workers_;
  std::int64_t count_;
  CutKernels<K> kernels_;
  StagedSets<K> staged_;
  std::optional<Shortlist<K>> sorter_;
  std::optional<Search> search_;
  /// For each bracket, the fraction of the competing members that lie above its quantile q: 1 - q.
  std::vector<double> shares_;
  Cutter<K> cutter_;
  QuantileWriter writer_;
  /// The ranks that the current set's quantiles need, in ascending order and without repeats.
  /// cutoffs_[i] receives the key of the rank ranks_[i].
  std::vector<std::int64_t> ranks_;
  std::vector<Cutoff<K>> cutoffs_;
  /// These four have an entry for each quantile: where it lies among the sorted members, the keys
  /// just below and just above it, and how far it lies from the lower to the higher.
  std::vector<core::QuantilePlace> places_;
  std::vector<K> lows_;
  std::vector<K> highs_;
  std::vector<double> fractions_;
};

}  // namespace

void run(const core::QuantilePlan& plan) {
  const SetWalk sets(plan);
  const auto nothing = [] {};
  if (suits_tiles(plan, sets)) {
    const auto make_worker = [&](Target target) {
      return std::make_unique<TileQuantiles>(plan, sets.largest_set(), target);
    };
    return for_each_tile(plan, sets, make_worker, nothing);
  }
  plan.input.width == 8 ? sets.run<QuantileTeam<std::int64_t>>(plan, nothing)
                        : sets.run<QuantileTeam<std::int32_t>>(plan, nothing);
}

}  // namespace argpeak::cpu
