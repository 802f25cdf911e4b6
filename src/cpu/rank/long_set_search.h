// Finds the keys of given ranks, usually in one pass, in a set that is too long to copy to scratch
// memory. A "set" is the elements that are ranked against each other, and its "members" are those
// elements. A "key" is an integer that is larger for a better element (core/key.h), and the best
// key has rank 1. A member "competes" unless it is an omitted NaN or the `where` mask hides it.
//
// survey() draws a random sample of the set. For each wanted key it picks a "bracket": two keys of
// the sample between which the wanted key very probably lies. It then makes one pass over the set,
// which counts the keys above each bracket and lists the few keys inside it (bracket.h). find()
// runs a quickselect on that short list. In the rare case that a bracket "misses" its wanted key,
// find() falls back on a radix selection, which counts the keys' digits in several more passes
// (digit_search.h).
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
  /// The most brackets that a caller should ask for. Each bracket lists its own part of the set, so
  /// for more wanted keys than this the radix selection is quicker.
  static constexpr std::int64_t kMostBrackets = 8;

  /// survey() is told where each wanted key lies as a fraction, such as 0.5 for the median. This
  /// says whether that is a fraction of all the set's members, or only of the members that compete.
  enum class Among : std::uint8_t { all_members, those_that_compete };

  /// Allocates all the memory that the search will need. Each survey() uses `bracket_count`
  /// brackets, and find() takes up to `most_ranks` ranks. With `lists_members`, a bracket also
  /// records which member each listed key belongs to.
  LongSetSearch(const core::CutPlan& plan, const TeamNeeds& needs, Target target,
                std::int64_t bracket_count, std::int64_t most_ranks, bool lists_members)
      : rule_(*plan.key),
        workers_(needs.workers),
        thinned_(needs.workers),
        select_(list_kernels<K>(target).select),
        digits_(readers_with(plan, target), rule_.width, most_ranks) {
    const auto others = static_cast<double>(bracket_count - 1);
    const std::int64_t most_drawn = sample_size(needs.largest_set, kMedianSpread * (1 + others));
    // All brackets share one sample, and a smaller sample gives wider brackets and longer lists. So
    // the lists are sized for the worst case: one bracket is at the median, where brackets are
    // widest, and all others are near the ends of the set, where they enlarge the sample least.
    const std::int64_t capacity = list_capacity(
        needs.largest_set, sample_size(needs.largest_set, kMedianSpread + kLeastSpread * others));
    sample_ = memory_.aligned_list<K>(most_drawn + kSpareKeys).data();
    // The long lists share one allocation. glibc keeps freed memory for the next call only up to
    // twice its largest block, and faulting in fresh pages would be much of a quick search's time.
    constexpr std::int64_t kKeyBytes = sizeof(K);
    const std::int64_t room =
        core::round_up(std::max(capacity, most_drawn) + kSpareKeys, kCacheLine);
    const std::int64_t list_bytes = room * (kKeyBytes + (lists_members ? 8 : 0));
    std::byte* next =
        memory_.long_list<std::byte>(2 * room * kKeyBytes + bracket_count * list_bytes).data();
    spare_ = reinterpret_cast<K*>(next);
    next += 2 * room * kKeyBytes;
    for (std::int64_t i = 0; i < bracket_count; ++i, next += list_bytes) {
      auto* const members = reinterpret_cast<std::int64_t*>(next + room * kKeyBytes);
      brackets_.emplace_back(workers_, capacity, reinterpret_cast<K*>(next),
                             lists_members ? members : nullptr);
    }
  }

  /// Places the brackets, and makes the one pass over the set. Bracket i is placed around the key
  /// that the fraction shares[i] of the set beats. For example, 0.1 aims at the key a tenth of the
  /// way down from the best.
  ///
  /// `truths` is null, or points to the set's bools in the result of topk_mask. Each bool is then
  /// set to whether its member's key is at least the bracket's high end.
  void survey(const Set& set, std::span<const double> shares, Among among,
              std::byte* truths = nullptr) {
    place_brackets(set, shares, among);
    for_each_share(workers_, set.size(), [&](int worker, Range share) {
      SetReader<K>& reader = readers_[worker];
      reader.for_each_piece(share, [&](Range piece) {
        for (Bracket<K>& bracket : brackets_)
          bracket.sift(worker, reader, set, piece, truths ? truths + piece.begin : nullptr);
      });
      for (Bracket<K>& bracket : brackets_) bracket.flush(worker);
    });
  }

  /// How many keys the last survey() saw above SetReader::watched_key. If NaNs propagate, that is
  /// the number of NaNs. If NaNs are omitted, it is the number of members that compete.
  std::int64_t watched_count() const { return brackets_[0].counts().watched; }

  /// Finds keys in the set that survey() has just read. On entry, each cutoff's `equals` holds a
  /// wanted rank. On return, `key` is the key of that rank, and `equals` is the rank counted only
  /// among the members with that key. The ranks must be in ascending order. If NaNs are omitted, no
  /// rank may exceed the number of members that compete.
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
  /// Scratch memory that the caller may borrow, with room for one 64-bit number for each key in a
  /// bracket's list. The next survey() or find() overwrites it.
  std::int64_t* spare_numbers() const { return reinterpret_cast<std::int64_t*>(spare_); }

  /// Whether the brackets failed to give some key in the last find(), so that it fell back on the
  /// radix selection.
  bool used_digits = false;

 private:
  /// The rank of the wanted key within the sample is random. A bracket extends this many standard
  /// deviations to each side of the expected rank. By the normal distribution, it then misses about
  /// once in 2,000 times.
  static constexpr double kDeviations = 3.5;
  /// The least spread (see spread_of()) that is used for choosing the sample's size. For a key near
  /// the best or the worst of the set, the true spread is almost 0. That would give a tiny sample,
  /// whose keys lie so far apart that even a narrow bracket would list much of the set.
  static constexpr double kLeastSpread = 0.1;
  /// spread_of(0.5), which is the largest possible spread.
  static constexpr double kMedianSpread = 0.5;
  /// A bracket's list of at least this many keys is first thinned by all threads
  /// (select_in_list()). For a shorter list, a quickselect on one thread takes about as long as the
  /// thinning would.
  static constexpr std::int64_t kLongList = 1 << 16;

  std::deque<SetReader<K>>& readers_with(const core::CutPlan& plan, Target target) {
    for (int i = 0; i < workers_; ++i) readers_.emplace_back(plan, target);
    return readers_;
  }

  /// Gives the "spread" of a key that the fraction `share` of the set beats. In a random sample of
  /// n keys, the number that beat this key is binomial, with the standard deviation
  /// spread * sqrt(n).
  static double spread_of(double share) { return std::sqrt(share * (1 - share)); }

  /// How many ranks a bracket extends to each side of its centre, in a sample of `drawn` keys.
  static double margin_for(double drawn, double spread) {
    return kDeviations * (1 + std::sqrt(drawn) * spread);
  }

  /// Chooses how many keys to draw from a set of `size` members. `total_spread` is the sum of the
  /// brackets' spreads. Drawing n keys takes time in proportion to n, and the lists then hold a
  /// number of keys in proportion to size * total_spread / sqrt(n). The sum of these two costs is
  /// least when n is proportional to (size * total_spread)^(2/3).
  static std::int64_t sample_size(std::int64_t size, double total_spread) {
    // Even a small set gets this many keys, so that its sample is wider than a bracket.
    constexpr std::int64_t kSmallestSample = 64;
    // This sets the factor of proportion, so that drawing one more key costs about as much as it
    // saves in listed keys.
    constexpr double kSampleDivisor = 2.5;
    const double product = static_cast<double>(size) * total_spread;
    return kSmallestSample +
           static_cast<std::int64_t>(std::cbrt(product * product) / kSampleDivisor);
  }

  /// How many keys a bracket's list needs room for, if `drawn` keys are sampled from a set of
  /// `size`. This is the expected number of keys inside the widest bracket, the median's, plus a
  /// reserve.
  static std::int64_t list_capacity(std::int64_t size, std::int64_t drawn) {
    // The reserve, in standard deviations of the list's length. A list that overflows costs a radix
    // selection, so the reserve is large enough to make that rarer than a miss.
    constexpr double kReserveDeviations = 6;
    const double width = 2 * margin_for(static_cast<double>(drawn), kMedianSpread);
    const double share =
        (width + kReserveDeviations * std::sqrt(width)) / static_cast<double>(drawn);
    return static_cast<std::int64_t>(std::min(share, 1.0) * static_cast<double>(size));
  }

  /// Fills `sample_` with the keys of `drawn` random members. Returns how many of those compete.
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

    // A bracket that would extend past the best or the worst key of the sample ends at `top` or
    // `bottom` instead. K may be wider than the elements, but the pass compares keys at the
    // elements' own width. So `top` is the largest key of that width, such as 127 for one byte.
    const K top = std::numeric_limits<K>::max() >> 8 * (sizeof(K) - rule_.width);
    const K bottom = rule_.omits_nan ? static_cast<K>(rule_.lowest) : readers_[0].masked_key;
    const auto key_ranked = [&](double rank) {
      if (rank < 1 || rank > population) return rank < 1 ? top : bottom;
      return std::max(select(sample_, drawn, static_cast<std::int64_t>(rank), spare_).key, bottom);
    };
    // Tests can force narrow brackets at the mirrored rank, to exercise the radix selection.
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

  /// Finds the key of this rank from one bracket's counts and list. Returns nothing if the key lies
  /// outside the bracket, or is in a list that has overflowed.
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

  /// Finds the key of this rank in a bracket's list. The quickselect uses only one thread. So if
  /// the list is long and there are several threads, they first "thin" it: a sample of the list
  /// gives a second, narrower bracket, and the quickselect gets only the keys within that bracket.
  Selected<K> select_in_list(const K* keys, std::int64_t count, std::int64_t rank) {
    if (workers_ == 1 || count < kLongList) return select(keys, count, rank, spare_);
    const std::pair<K, K> ends = bracket_in_list(keys, count, rank);
    // Each thread copies the keys within the second bracket from its part of the list to the start
    // of the same part of `spare_`. The loop after that moves those pieces together.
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
    // Select from the whole list after all if the wanted key is outside the second bracket. Do so
    // too if ties have kept more than half of the list, because `spare_` must hold both the kept
    // keys and the quickselect's scratch memory, which is twice their size.
    if (rank <= all.above || rank > all.above + all.kept || all.kept > count / 2)
      return select(keys, count, rank, spare_);
    const Selected<K> found =
        select(spare_, all.kept, rank - all.above, spare_ + all.kept + kSpareKeys);
    return {found.key, all.above + found.above, all.above + found.reaching};
  }

  /// Chooses the second bracket for select_in_list() from a random sample of the list `keys`.
  /// Returns a low and a high key, between which the key of this rank very probably lies.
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

  /// The result of thinning a list in select_in_list(): how many keys were kept because they lie
  /// within the second bracket, and how many lie above that bracket.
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
  /// How many random generators have been seeded so far. Each new generator takes the next number
  /// as its seed, so that no two threads or samples draw the same sequence of positions.
  std::uint64_t streams_ = 0;
};

}  // namespace argpeak::cpu
