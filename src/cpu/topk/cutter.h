// One thread's share of a cut: finding the k-th best key of a set, and then the members to keep.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>
#include <vector>

#include "cpu/keys/shortlist.h"
#include "cpu/keys/writer.h"
#include "cpu/simd/scratch.h"
#include "cpu/topk/cut_kernels.h"
#include "cpu/topk/set_reader.h"

namespace argpeak::cpu {

/// All members above `key` are kept, and the first `equals` that compete with that key.
template <typename K>
struct Cutoff {
  K key;
  std::int64_t equals;
};

template <typename K>
struct Tally : BracketCounts {
  std::vector<K> between;
  /// For a mask that is marked meanwhile, the member behind each of those.
  std::vector<std::int64_t> members;
};

template <typename K>
class alignas(kCacheLine) Cutter {
 public:
  static constexpr std::int64_t kPiece = KeyReader<K>::kLongestRow;

  Cutter(const core::CutPlan& plan, Target target)
      : reader(plan, target),
        plan_(plan),
        lists_(list_kernels<K>(target)),
        kernels_(cut_kernels<K>(target)),
        writer_(*plan.key, target, sizeof(K)),
        kept_(target, plan.k, true) {}

  /// The k-th best of keys that are all in memory.
  Cutoff<K> cut_of(std::span<const K> keys, std::int64_t k) {
    auto* spare = reinterpret_cast<K*>(spare_.at_least(2 * (keys.size() + kSpareKeys) * sizeof(K)));
    const auto [key, above, reaching] = lists_.select(keys, k, spare);
    return {key, k - above};
  }

  /// Whether the result is a mask whose truths for this set are adjacent.
  bool marks_in_place(const Set& set) const {
    return plan_.result == core::CutResult::mask && set.listed == nullptr &&
           plan_.elements.size() == 1 && reader.step().output[0] == 1;
  }

  /// Such a mask is marked on the way, as if the cut were just below `high`.
  void count_around(const Set& set, core::Range members, K low, K high) {
    const bool marks = marks_in_place(set);
    tally.above = tally.at_high = tally.at_low = 0;
    tally.between.clear();
    tally.members.clear();
    for (std::int64_t start = members.begin; start < members.end; start += kPiece) {
      const auto sift = [&](const core::Offsets& run, std::int64_t count, std::int64_t done) {
        const std::int64_t first = start + done;
        std::byte* truths = marks ? truths_of(set, first) : nullptr;
        const Sieve<K> sieve{low, high, tally, piece_.data(), places_.data(), truths};
        note(sieve, reader.sift(run, count, sieve), first);
      };
      reader.for_each_run(set, {start, std::min(start + kPiece, members.end)}, sift);
    }
  }

  /// Completes that mask, for a cut that lies between the bracket's ends.
  void mark_between(const Set& set, Cutoff<K> cut) {
    std::byte* const truths = truths_of(set, 0);
    const std::span<const K> keys = tally.between;
    const std::span<const std::int64_t> members = tally.members;
    for (std::size_t n = 0; n < keys.size(); ++n) {
      const std::size_t i = first_wins() ? n : keys.size() - 1 - n;
      truths[members[i]] = static_cast<std::byte>(keys[i] > cut.key);
      if (keys[i] == cut.key && cut.equals-- > 0) truths[members[i]] = std::byte{1};
    }
  }

  /// Goes through these members in the tie rule's order. `keys` is null, or has the whole set's.
  void keep(const Set& set, core::Range members, Cutoff<K> cut, const K* keys = nullptr) {
    const std::int64_t pieces = core::divide_up(members.size(), kPiece);
    kept_.restart();
    last_equal_ = -1;
    for (std::int64_t i = 0; i < pieces && (cut.equals > 0 || !wants_kth()); ++i) {
      const std::int64_t first = members.begin + (first_wins() ? i : pieces - 1 - i) * kPiece;
      const core::Range piece{first, std::min(first + kPiece, members.end)};
      if (keys == nullptr) reader.read(set, piece, piece_.data());
      keep_in_piece(set, piece, keys != nullptr ? keys + first : piece_.data(), cut);
    }
    if (cut.equals > 0) last_equal_ = -1;
  }

  /// What the other has kept comes later in the tie rule's order.
  void absorb(Cutter& other) {
    if (const Entries<K> entries = other.kept_.best(); entries.count > 0) kept_.add(entries);
    if (other.last_equal_ >= 0) last_equal_ = other.last_equal_;
  }

  void write(const Set& set) {
    if (plan_.result == core::CutResult::mask) return;
    const Slots values = slots_of(plan_, 0, set.line, plan_.place_step);
    const Slots indices = slots_of(plan_, 1, set.line, plan_.place_step);
    std::int64_t written = 0;
    if (!wants_kth()) written = write_list(set, values, indices);
    if (wants_kth() && last_equal_ >= 0) {
      values.store(0, core::result_of(*plan_.key, reader.bits_at(reader.at(set, last_equal_))));
      return indices.store(0, last_equal_);
    }
    for (; written < (wants_kth() ? 1 : plan_.k); ++written) {
      values.store(written, plan_.key->nothing);
      indices.store(written, -1);
    }
  }

  void write_value(const Set& set, K key) const {
    const std::array<K, kSpareKeys> keys{key};
    writer_.write_values(keys.data(), 1, slots_of(plan_, 0, set.line, {}));
  }

  SetReader<K> reader;
  Tally<K> tally;

 private:
  bool first_wins() const { return plan_.ties == Ties::first; }
  bool wants_kth() const { return plan_.result == core::CutResult::kth; }

  std::byte* truths_of(const Set& set, std::int64_t member) const {
    return plan_.outputs[0].data() + reader.at(set, member).output[0];
  }

  /// The ends are only counted, since there may be any number of each.
  void note(const Sieve<K>& sieve, std::int64_t listed, std::int64_t first) {
    const auto [low, high, counts, keys, places, truths] = sieve;
    std::int64_t at_high = 0;
    std::int64_t between = 0;
    for (std::int64_t i = 0; i < listed; ++i) {
      const K key = keys[between] = keys[i];
      const K place = places[between] = places[i];
      at_high += key == high;
      between += (key != high) & (key != low);
      if (truths != nullptr) truths[place] = static_cast<std::byte>(key == high);
    }
    counts.at_high += at_high;
    counts.at_low += listed - at_high - between;
    tally.between.insert(tally.between.end(), keys, keys + between);
    for (std::int64_t i = 0; truths != nullptr && i < between; ++i)
      tally.members.push_back(first + places[i]);
  }

  void keep_in_piece(const Set& set, core::Range piece, const K* keys, Cutoff<K>& cut) {
    const bool wants_mask = plan_.result == core::CutResult::mask;
    const bool is_in_place = marks_in_place(set);
    std::byte* truths = is_in_place ? truths_of(set, piece.begin) : truths_.data();
    const std::int64_t equals = kernels_.mark_above(keys, piece.size(), cut.key, truths);
    // The piece in which the equals run out must find the last of them.
    if (equals > 0 && equals < cut.equals && cut.key > reader.masked_key) {
      kernels_.mark_above(keys, piece.size(), cut.key - 1, truths);
      cut.equals -= equals;
    } else if (equals > 0 && cut.equals > 0) {
      equals_.clear();
      const KeyTest is_equal{std::numeric_limits<K>::min(), std::numeric_limits<K>::max(), cut.key};
      writer_.for_each_key(keys, piece.size(), is_equal,
                           [&](std::int64_t i) { equals_.push_back(i); });
      if (!first_wins()) std::reverse(equals_.begin(), equals_.end());
      for (const std::int64_t i : equals_) {
        if (cut.key == reader.masked_key && !reader.allows(reader.at(set, piece.begin + i)))
          continue;
        truths[i] = std::byte{1};
        last_equal_ = piece.begin + i;
        if (--cut.equals == 0) break;
      }
    }
    if (!wants_mask && !wants_kth()) list_truths(set, piece, keys);
    if (!wants_mask || is_in_place) return;
    reader.for_each_run(set, piece,
                        [&](const core::Offsets& first, std::int64_t count, std::int64_t done) {
                          slots_of(plan_, 0, first, reader.step()).store_each(truths + done, count);
                        });
  }

  void list_truths(const Set& set, core::Range piece, const K* keys) {
    std::fill_n(&truths_[piece.size()], 8, std::byte{});
    const std::int64_t words = core::divide_up(piece.size(), 8);
    for (std::int64_t n = 0; n < words; ++n) {
      const std::int64_t start = 8 * (first_wins() ? n : words - 1 - n);
      for (auto left = core::load<std::uint64_t>(&truths_[start]); left != 0;) {
        const int bit = first_wins() ? std::countr_zero(left) : 63 - std::countl_zero(left);
        left ^= std::uint64_t{1} << bit;
        const std::int64_t index = set.index_of(piece.begin + start + bit / 8);
        kept_.offer(keys[start + bit / 8], first_wins() ? index : ~index);
      }
    }
  }

  std::int64_t write_list(const Set& set, const Slots& values, const Slots& indices) {
    if (kept_.size() == 0) return 0;
    const bool is_sorted = plan_.result == core::CutResult::best_first;
    const Entries<K> entries = is_sorted ? kept_.sorted() : kept_.best();
    if (!is_sorted && !first_wins()) {
      std::reverse(entries.keys, entries.keys + entries.count);
      std::reverse(entries.ordinals, entries.ordinals + entries.count);
    }
    const Positions positions{entries.ordinals, 8, first_wins() ? 0 : -1, first_wins() ? 1 : -1};
    writer_.write_values(entries.keys, entries.count, values);
    writer_.write_indices(positions, entries.count, indices);
    writer_.write_exceptions(entries.keys, entries.count, values, indices, [&](std::int64_t i) {
      return plan_.input.data() + set.line.input + positions[i] * reader.step().input;
    });
    return entries.count;
  }

  const core::CutPlan& plan_;
  ListKernels<K> lists_;
  CutKernels<K> kernels_;
  ResultWriter writer_;
  Shortlist<K> kept_;
  /// The member at which the cut's equals ran out, or -1.
  std::int64_t last_equal_ = -1;
  alignas(kCacheLine) std::array<K, kPiece + kSpareKeys> piece_{};
  std::array<K, kPiece + kSpareKeys> places_{};
  std::array<std::byte, kPiece + 8> truths_{};
  std::vector<std::int64_t> equals_;
  GrowingScratch spare_;
};

}  // namespace argpeak::cpu
