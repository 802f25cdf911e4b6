// Finds the keys of some ranks in a set that is too long to stage, in one pass. A sample gives a
// bracket for each wanted key, and a quickselect among the few keys inside the bracket finds it.
// In the rare case that a bracket misses, the keys' digits are counted instead.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <deque>
#include <limits>
#include <numeric>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "cpu/keys/list_kernels.h"
#include "cpu/keys/random.h"
#include "cpu/rank/bracket.h"
#include "cpu/rank/digit_search.h"
#include "cpu/rank/rank.h"
#include "cpu/rank/set_walk.h"

namespace argpeak::cpu {

template <typename K>
class LongSetSearch {
 public:
  /// More brackets would list so much of the set that counting digits is quicker.
  static constexpr std::int64_t kMostBrackets = 8;

  /// What the shares that are passed to survey() are shares of.
  enum class Among : std::uint8_t { all_members, those_that_compete };

  /// All memory is allocated here. A survey has `bracket_count` brackets, and find() takes up to
  /// `most_ranks` ranks.
  LongSetSearch(const core::CutPlan& plan, const TeamNeeds& needs, Target target,
                std::int64_t bracket_count, std::int64_t most_ranks, bool lists_members)
      : rule_(*plan.key),
        workers_(needs.workers),
        thinned_(needs.workers),
        select_(list_kernels<K>(target).select),
        digits_(readers_with(plan, target), rule_.width, most_ranks) {
    const auto others = static_cast<double>(bracket_count - 1);
    const std::int64_t most_drawn = sample_size(needs.largest_set, kMedianSpread * (1 + others));
    // A list is longest for a median beside extreme quantiles, which add little to the sample.
    const std::int64_t capacity = list_capacity(
        needs.largest_set, sample_size(needs.largest_set, kMedianSpread + kLeastSpread * others));
    sample_ = memory_.aligned_list<K>(most_drawn + kSpareKeys).data();
    spare_ = memory_.aligned_list<K>(2 * (std::max(capacity, most_drawn) + kSpareKeys)).data();
    for (std::int64_t i = 0; i < bracket_count; ++i)
      brackets_.emplace_back(workers_, capacity, lists_members);
  }

  /// Makes the pass over the set. Each bracket is put around the key that this share of the set
  /// beats. If `truths` is not null, it is marked as Bracket::sift() says.
  void survey(const Set& set, std::span<const double> shares, Among among,
              std::byte* truths = nullptr) {
    place_brackets(set, shares, among);
    for_each_share(workers_, set.size(), [&](int worker, Range share) {
      SetReader<K>& reader = readers_[worker];
      reader.for_each_piece(set, share, [&](Range piece) {
        for (Bracket<K>& bracket : brackets_)
          bracket.sift(worker, reader, set, piece, truths ? truths + piece.begin : nullptr);
      });
      for (Bracket<K>& bracket : brackets_) bracket.flush(worker);
    });
  }

  /// How many of the surveyed keys are above SetReader::watched_key.
  std::int64_t watched_count() const { return brackets_[0].counts().watched; }

  /// Each cutoff arrives with its rank in `equals`, where the best key has rank 1. The ranks must
  /// not fall, nor reach an omitted NaN.
  void find(const Set& set, std::span<Cutoff<K>> cutoffs) {
    used_digits = false;
    std::size_t found = 0;
    while (found < cutoffs.size() && find_in_brackets(cutoffs[found])) ++found;
    while (found < cutoffs.size()) {
      const std::size_t count =
          std::min<std::size_t>(cutoffs.size() - found, DigitSearch<K>::kMostRanks);
      digits_.find(set, cutoffs.subspan(found, count));
      found += count;
      used_digits = true;
    }
  }

  const Bracket<K>& first_bracket() const { return brackets_[0]; }
  const DigitSearch<K>& digits() const { return digits_; }
  /// Room for a number for each key in a bracket's list. find() overwrites it.
  std::int64_t* spare_numbers() const { return reinterpret_cast<std::int64_t*>(spare_); }

  /// Whether the last find() had to count digits.
  bool used_digits = false;

 private:
  /// A bracket reaches this many standard deviations to each side, and misses once in 2,000 times.
  static constexpr double kDeviations = 3.5;
  /// Near the ends of a set the formula's sample would be too small to keep the list short.
  static constexpr double kLeastSpread = 0.1;
  static constexpr double kMedianSpread = 0.5;
  /// One thread selects in a shorter list about as quickly as a team could thin it.
  static constexpr std::int64_t kLongList = 1 << 16;

  std::deque<SetReader<K>>& readers_with(const core::CutPlan& plan, Target target) {
    for (int i = 0; i < workers_; ++i) readers_.emplace_back(plan, target);
    return readers_;
  }

  /// The standard deviation of a wanted key's rank in a sample of one.
  static double spread_of(double share) { return std::sqrt(share * (1 - share)); }

  static double margin_for(double drawn, double spread) {
    return kDeviations * (1 + std::sqrt(drawn) * spread);
  }

  /// The lists shrink with the square root of the sample. At this size, drawing one more key costs
  /// as much as listing the keys that it would keep out.
  static std::int64_t sample_size(std::int64_t size, double total_spread) {
    const double product = static_cast<double>(size) * total_spread;
    return 64 + static_cast<std::int64_t>(std::cbrt(product * product) / 2.5);
  }

  /// The widest bracket's expected list, and six of its standard deviations more.
  static std::int64_t list_capacity(std::int64_t size, std::int64_t drawn) {
    const double width = 2 * margin_for(static_cast<double>(drawn), kMedianSpread);
    const double share = (width + 6 * std::sqrt(width)) / static_cast<double>(drawn);
    return static_cast<std::int64_t>(std::min(share, 1.0) * static_cast<double>(size));
  }

  /// Fills the sample, and says how many of its members compete.
  std::int64_t draw_sample(const Set& set, std::int64_t drawn) {
    std::atomic<std::int64_t> competing{0};
    const std::uint64_t first_stream = std::exchange(streams_, streams_ + workers_);
    for_each_share(workers_, drawn, [&](int worker, Range share) {
      const SetReader<K>& reader = readers_[worker];
      RandomPlaces random(first_stream + worker);
      std::int64_t own = 0;
      for (std::int64_t i = share.begin; i < share.end; ++i) {
        const core::Offsets element = reader.at(set, random.below(set.size()));
        sample_[i] = reader.key_at(element);
        own += reader.allows(element) & (sample_[i] >= rule_.lowest);
      }
      competing += own;
    });
    return competing;
  }

  void place_brackets(const Set& set, std::span<const double> shares, Among among) {
    double total_spread = 0;
    for (const double share : shares) total_spread += std::max(spread_of(share), kLeastSpread);
    const std::int64_t drawn = sample_size(set.size(), total_spread);
    const std::int64_t competing = draw_sample(set, drawn);
    const auto population = static_cast<double>(among == Among::all_members ? drawn : competing);

    // The ends must fit the elements' own width, at which the sifting compares them.
    const K top = std::numeric_limits<K>::max() >> 8 * (sizeof(K) - rule_.width);
    const K bottom = rule_.omits_nan ? static_cast<K>(rule_.lowest) : readers_[0].masked_key;
    const auto key_ranked = [&](double rank) {
      if (rank < 1 || rank > population) return rank < 1 ? top : bottom;
      return std::max(select(sample_, drawn, static_cast<std::int64_t>(rank), spare_).key, bottom);
    };
    const bool must_miss = forced_rank_method() == RankMethod::missed;
    for (std::size_t i = 0; i < brackets_.size(); ++i) {
      const double centre = population * (must_miss ? 1 - shares[i] : shares[i]);
      const double margin = must_miss ? 1 : margin_for(population, spread_of(shares[i]));
      brackets_[i].reset(key_ranked(centre + margin), key_ranked(centre - margin));
    }
  }

  bool find_in_brackets(Cutoff<K>& cutoff) {
    for (const Bracket<K>& bracket : brackets_) {
      if (const std::optional<Cutoff<K>> found = find_in(bracket, cutoff.equals)) {
        cutoff = *found;
        return true;
      }
    }
    return false;
  }

  std::optional<Cutoff<K>> find_in(const Bracket<K>& bracket, std::int64_t rank) {
    const BracketCounts counts = bracket.counts();
    rank -= counts.above;
    if (rank <= 0) return std::nullopt;
    if (rank <= counts.at_high) return Cutoff<K>{bracket.high, rank};
    rank -= counts.at_high;
    if (rank <= bracket.inside_count()) {
      if (bracket.has_overflowed()) return std::nullopt;
      const Selected<K> found = select_in_list(bracket.keys(), bracket.inside_count(), rank);
      return Cutoff<K>{found.key, rank - found.above};
    }
    rank -= bracket.inside_count();
    if (rank <= counts.at_low) return Cutoff<K>{bracket.low, rank};
    return std::nullopt;
  }

  Selected<K> select(const K* keys, std::int64_t count, std::int64_t rank, K* spare) const {
    return select_({keys, static_cast<std::size_t>(count)}, rank, spare);
  }

  /// The quickselect runs on one thread, so a team first thins a long list with a second bracket.
  Selected<K> select_in_list(const K* keys, std::int64_t count, std::int64_t rank) {
    if (workers_ == 1 || count < kLongList) return select(keys, count, rank, spare_);
    const std::pair<K, K> ends = bracket_in_list(keys, count, rank);
    // Each worker packs its keys from that bracket at the start of its own share of `spare_`.
    for_each_share(workers_, count, [&, ends, keys](int worker, Range share) {
      const auto [low, high] = ends;
      K* const kept = spare_ + share.begin;
      Thinned own;
      for (std::int64_t i = share.begin; i < share.end; ++i) {
        const K key = keys[i];
        kept[own.kept] = key;
        own.kept += (key >= low) & (key <= high);
        own.above += key > high;
      }
      thinned_[worker] = own;
    });
    Thinned all;
    for (int worker = 0; worker < workers_; ++worker) {
      const K* const kept = spare_ + share_of(count, workers_, worker).begin;
      std::memmove(spare_ + all.kept, kept, thinned_[worker].kept * sizeof(K));
      all.kept += thinned_[worker].kept;
      all.above += thinned_[worker].above;
    }
    // The second bracket may have missed, or hold so many equals that `spare_` has no room left.
    if (rank <= all.above || rank > all.above + all.kept || all.kept > count / 2)
      return select(keys, count, rank, spare_);
    const Selected<K> found =
        select(spare_, all.kept, rank - all.above, spare_ + all.kept + kSpareKeys);
    return {found.key, all.above + found.above, all.above + found.reaching};
  }

  /// The low and the high key between which the list's key of this rank very probably lies.
  std::pair<K, K> bracket_in_list(const K* keys, std::int64_t count, std::int64_t rank) {
    const std::int64_t drawn = sample_size(count, kMedianSpread);
    RandomPlaces random(streams_++);
    for (std::int64_t i = 0; i < drawn; ++i) sample_[i] = keys[random.below(count)];
    const std::int64_t centre = rank * drawn / count;
    const auto margin =
        static_cast<std::int64_t>(margin_for(static_cast<double>(drawn), kMedianSpread));
    using Limits = std::numeric_limits<K>;
    return {
        centre + margin > drawn ? Limits::min()
                                : select(sample_, drawn, centre + margin, spare_).key,
        centre - margin < 1 ? Limits::max() : select(sample_, drawn, centre - margin, spare_).key};
  }

  /// How many keys of a list are inside its second bracket, and how many are above it.
  struct Thinned {
    std::int64_t kept = 0;
    std::int64_t above = 0;
  };

  const core::KeyRule& rule_;
  int workers_;
  std::vector<Thinned> thinned_;
  decltype(ListKernels<K>::select) select_;
  std::deque<SetReader<K>> readers_;
  DigitSearch<K> digits_;
  std::deque<Bracket<K>> brackets_;
  Arena memory_;
  K* sample_;
  K* spare_;
  /// So many streams of random places have been used.
  std::uint64_t streams_ = 0;
};

}  // namespace argpeak::cpu
