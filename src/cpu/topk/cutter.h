// One thread's share of a cut: finding the k-th best key of a set, and then the members to keep.
#pragma once

#include <algorithm>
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

/// How some keys lie around a bracket.
template <typename K>
struct Tally {
  std::int64_t above = 0;
  std::int64_t at_high = 0;
  std::int64_t at_low = 0;
  std::vector<K> between;
};

template <typename K>
class alignas(kCacheLine) Cutter {
 public:
  /// Shorter than the reader prefetches, so that the next piece arrives during the work on this
  /// one.
  static constexpr std::int64_t kPiece = 512;

  Cutter(const core::CutPlan& plan, Target target)
      : reader(plan, target),
        lists(list_kernels<K>(target)),
        plan_(plan),
        mark_above_(cut_kernels<K>(target).mark_above),
        writer_(*plan.key, target, sizeof(K)),
        kept_(target, plan.k, true),
        piece_(kPiece + kSpareKeys),
        truths_(kPiece + 8) {}

  /// The k-th best of keys that are all in memory.
  Cutoff<K> cut_of(std::span<const K> keys, std::int64_t k) {
    auto* spare = reinterpret_cast<K*>(spare_.at_least(2 * (keys.size() + kSpareKeys) * sizeof(K)));
    const auto [key, above, reaching] = lists.select(keys, k, spare);
    return {key, k - above};
  }

  void count_around(const Set& set, core::Range members, K low, K high) {
    tally.above = tally.at_high = tally.at_low = 0;
    tally.between.clear();
    for (std::int64_t first = members.begin; first < members.end; first += kPiece) {
      const std::int64_t count = std::min(kPiece, members.end - first);
      reader.read(set, {first, first + count}, piece_.data());
      const auto [above, inside] = lists.keep_between(piece_.data(), count, low, high);
      tally.above += above;
      // The ends are only counted, since there may be any number of each.
      const auto [at_high, between] =
          low < high ? lists.keep_between(piece_.data(), inside, low + 1, high - 1)
                     : Kept{inside, 0};
      tally.at_high += at_high;
      tally.at_low += inside - at_high - between;
      tally.between.insert(tally.between.end(), piece_.data(), piece_.data() + between);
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
  const ListKernels<K> lists;
  Tally<K> tally;

 private:
  bool first_wins() const { return plan_.ties == Ties::first; }
  bool wants_kth() const { return plan_.result == core::CutResult::kth; }

  void keep_in_piece(const Set& set, core::Range piece, const K* keys, Cutoff<K>& cut) {
    const bool wants_mask = plan_.result == core::CutResult::mask;
    const bool is_in_place = wants_mask && set.listed == nullptr && plan_.elements.size() == 1 &&
                             reader.step().output[0] == 1;
    std::byte* truths = is_in_place
                            ? plan_.outputs[0].data() + reader.at(set, piece.begin).output[0]
                            : truths_.data();
    if (mark_above_(keys, piece.size(), cut.key, truths) && cut.equals > 0) {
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
  decltype(CutKernels<K>::mark_above) mark_above_;
  ResultWriter writer_;
  Shortlist<K> kept_;
  /// The member at which the cut's equals ran out, or -1.
  std::int64_t last_equal_ = -1;
  std::vector<K> piece_;
  std::vector<std::byte> truths_;
  std::vector<std::int64_t> equals_;
  GrowingScratch spare_;
};

}  // namespace argpeak::cpu
