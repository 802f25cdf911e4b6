// The second step of kth, topk_mask and an unsorted or grouped topk, for one thread.
//
// The first step (cut.cc) has found a set's cutoff: the key of its k-th best member, and how many
// members with exactly that key are among the best k. Those members are the cutoff's "equals". This
// step reads the set again and keeps the best k. It marks them in topk_mask's result, lists them
// for topk, or remembers only the last one for kth. "Truths" are bytes that are 1 for a kept
// member.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <limits>
#include <vector>

#include "cpu/keys/masked_ties.h"
#include "cpu/keys/shortlist.h"
#include "cpu/keys/writer.h"
#include "cpu/rank/cut_kernels.h"
#include "cpu/rank/set_reader.h"

namespace argpeak::cpu {

template <typename K>
class alignas(kCacheLine) Cutter {
 public:
  static constexpr std::int64_t kPiece = KeyReader<K>::kLongestRow;

  /// Allocates all the memory that keep() needs for up to `most_members` members of a set.
  Cutter(const core::CutPlan& plan, Target target, std::int64_t most_members)
      : reader(plan, target),
        plan_(plan),
        masked_ties_(plan, *plan.key),
        kernels_(cut_kernels<K>(target)),
        writer_(*plan.key, target, sizeof(K)),
        kept_(target, plan.k, true) {
    equals_.reserve(std::min(most_members, kPiece));
    if (plan.result != core::CutResult::mask && !wants_kth())
      kept_.reserve(std::min(most_members, plan.k), 1);
  }

  /// Gives the address of this set's part of topk_mask's result, if its bytes are adjacent so that
  /// a kernel can write them directly. Otherwise, and for the other calls, it gives null.
  std::byte* adjacent_truths(const Set& set) const {
    const bool are_adjacent = plan_.result == core::CutResult::mask && set.listed == nullptr &&
                              plan_.elements.size() == 1 && reader.step().output[0] == 1;
    return are_adjacent ? plan_.outputs[0].data() + reader.at(set, 0).output[0] : nullptr;
  }

  /// Calls visit(i) for each of the keys that equals `wanted`, in order.
  template <typename Visit>
  void for_each_equal(const K* keys, std::int64_t count, K wanted, const Visit& visit) const {
    const KeyTest is_equal{std::numeric_limits<K>::min(), std::numeric_limits<K>::max(), wanted};
    writer_.for_each_key(keys, count, is_equal, visit);
  }

  /// Keeps those of these members that make the cutoff. It starts at the end of the range that wins
  /// ties. `keys` has the keys of the whole set, or is null if they must be read from the input.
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

  /// Gives the last of the cutoff's equals that keep() took, which is the k-th best member. It
  /// gives -1 if keep() found fewer equals than it was asked for.
  std::int64_t last_kept() const { return last_equal_; }

  /// Adds what another thread's cutter has kept of the same set. The other's members must all lose
  /// ties against this one's.
  void absorb(Cutter& other) {
    if (const Entries<K> entries = other.kept_.best(); entries.count > 0) kept_.add(entries);
    if (other.last_equal_ >= 0) last_equal_ = other.last_equal_;
  }

  void write(const Set& set) {
    if (plan_.result == core::CutResult::mask) return;
    if (wants_kth()) return write_kth(set, last_equal_);
    const Slots values = slots_of(plan_, 0, set.line, plan_.place_step);
    const Slots indices = slots_of(plan_, 1, set.line, plan_.place_step);
    for (std::int64_t place = write_list(set, values, indices); place < plan_.k; ++place) {
      values.store(place, plan_.key->nothing);
      indices.store(place, -1);
    }
  }

  /// Writes that member as kth's result. Pass -1 if fewer than k members compete.
  void write_kth(const Set& set, std::int64_t member) const {
    const std::int64_t value =
        member < 0 ? plan_.key->nothing
                   : core::result_of(*plan_.key, reader.bits_at(reader.at(set, member)));
    slots_of(plan_, 0, set.line, {}).store(0, value);
    slots_of(plan_, 1, set.line, {}).store(0, member);
  }

  void write_value(const Set& set, K key) const {
    const std::array<K, kSpareKeys> keys{key};
    writer_.write_values(keys.data(), 1, slots_of(plan_, 0, set.line, {}));
  }

  SetReader<K> reader;

 private:
  bool first_wins() const { return plan_.ties == Ties::first; }
  bool wants_kth() const { return plan_.result == core::CutResult::kth; }

  void keep_in_piece(const Set& set, core::Range piece, const K* keys, Cutoff<K>& cut) {
    const bool wants_mask = plan_.result == core::CutResult::mask;
    std::byte* const in_result = adjacent_truths(set);
    const bool is_in_place = in_result != nullptr;
    std::byte* truths = is_in_place ? in_result + piece.begin : truths_.data();
    const std::int64_t equals = kernels_.mark_above(keys, piece.size(), cut.key, truths);
    if (equals > 0 && cut.equals > 0)
      cut.equals -= keep_equals(set, piece, keys, cut, equals, truths);
    if (!wants_mask && !wants_kth()) list_truths(set, piece, keys);
    if (!wants_mask || is_in_place) return;
    reader.for_each_run(set, piece,
                        [&](const core::Offsets& first, std::int64_t count, std::int64_t done) {
                          slots_of(plan_, 0, first, reader.step()).store_each(truths + done, count);
                        });
  }

  /// Sets the truths of up to cut.equals of the piece's equals, of which there are `count`. Returns
  /// how many it has set.
  std::int64_t keep_equals(const Set& set, core::Range piece, const K* keys, const Cutoff<K>& cut,
                           std::int64_t count, std::byte* truths) {
    const bool may_be_hidden = masked_ties_.involve(cut.key);
    // If the last equal to keep lies in a later piece, all of this piece's are kept, and one vector
    // pass can mark them. That pass needs a key below the cutoff's.
    if (count < cut.equals && !may_be_hidden && cut.key > std::numeric_limits<K>::min()) {
      kernels_.mark_above(keys, piece.size(), cut.key - 1, truths);
      return count;
    }
    equals_.clear();
    for_each_equal(keys, piece.size(), cut.key, [&](std::int64_t i) { equals_.push_back(i); });
    if (!first_wins()) std::reverse(equals_.begin(), equals_.end());
    const auto keep = [&](std::int64_t n) {
      truths[equals_[n]] = std::byte{1};
      last_equal_ = piece.begin + equals_[n];
    };
    if (may_be_hidden) {
      return masked_ties_.settle(
          {0, std::ssize(equals_)}, true, cut.equals,
          [&](std::int64_t n) { return reader.at(set, piece.begin + equals_[n]); },
          [&](std::int64_t n, const core::Offsets&) { keep(n); });
    }
    const std::int64_t kept = std::min<std::int64_t>(std::ssize(equals_), cut.equals);
    for (std::int64_t n = 0; n < kept; ++n) keep(n);
    return kept;
  }

  /// Adds each member whose truth is 1 to the list of kept members. The truths are read as 64-bit
  /// words, so that eight members which are not kept cost one test.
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
  MaskedTies masked_ties_;
  CutKernels<K> kernels_;
  ResultWriter writer_;
  Shortlist<K> kept_;
  /// This is what last_kept() gives.
  std::int64_t last_equal_ = -1;
  alignas(kCacheLine) std::array<K, kPiece + kSpareKeys> piece_{};
  std::array<std::byte, kPiece + 8> truths_{};
  std::vector<std::int64_t> equals_;
};

}  // namespace argpeak::cpu
