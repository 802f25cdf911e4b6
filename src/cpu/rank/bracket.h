// Helps to find the key of a given rank, such as the median, in a long set without copying the set.
// A "set" is the elements that are ranked against each other, and its "members" are those elements,
// numbered from 0. A "key" is an integer that is larger for a better element (core/key.h).
//
// A "bracket" is two keys, `low` and `high`, between which the wanted key very probably lies.
// long_set_search.h chooses them from a random sample. In one pass over the set, this class counts
// the keys that are above `high` or equal to either end, and copies the few keys strictly between
// the ends to a list. The wanted key is then either an end, or can be selected from that short
// list. Several threads ("workers") share the pass, and each has its own counts.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <span>
#include <vector>

#include "cpu/rank/set_reader.h"

namespace argpeak::cpu {

template <typename K>
class Bracket {
 public:
  /// `keys` is the memory for the list, with room for `capacity` keys and kSpareKeys more.
  /// `members` is null, or has room for the number of the member that each of those keys comes
  /// from.
  Bracket(int workers, std::int64_t capacity, K* keys, std::int64_t* members)
      : shares_(workers), capacity_(capacity), keys_(keys), members_(members) {}

  void reset(K new_low, K new_high) {
    low = new_low;
    high = new_high;
    listed_ = 0;
    for (Share& share : shares_) share.counts = {};
  }

  /// Counts and lists the keys of the set's members in `piece`, which must be a piece that
  /// SetReader::for_each_piece() gave.
  ///
  /// `truths` is null, or points to these members' bools in the result of topk_mask. Each bool is
  /// then set to whether the member's key is at least `high`.
  void sift(int worker, SetReader<K>& reader, const Set& set, core::Range piece,
            std::byte* truths) {
    Share& share = shares_[worker];
    K* const keys = &share.keys[share.waiting];
    std::int64_t* const members = &share.members[share.waiting];
    const K* const places = share.places.data();
    const K low_end = low;
    const K high_end = high;
    const std::int64_t reached = reader.sift(
        set, piece, {low_end, high_end, share.counts, keys, share.places.data(), truths});
    // reader.sift() has copied out `reached` keys, which may include some that equal `low` or
    // `high`. This loop counts those and removes them, since in a set with many ties they could
    // overflow the list. To avoid a branch it writes every key, but moves on only after a key that
    // is strictly inside the bracket.
    std::int64_t at_high = 0;
    std::int64_t inside = 0;
    for (std::int64_t i = 0; i < reached; ++i) {
      const K key = keys[i];
      const K place = places[i];
      keys[inside] = key;
      members[inside] = piece.begin + place;
      at_high += key == high_end;
      inside += (key != high_end) & (key != low_end);
      if (truths != nullptr) truths[place] = static_cast<std::byte>(key == high_end);
    }
    share.counts.at_high += at_high;
    share.counts.at_low += reached - at_high - inside;
    share.waiting += inside;
    if (share.waiting >= kBatch) flush(worker);
  }

  /// Moves the keys that wait in a worker's private buffer to the shared list. If the list has no
  /// room, the keys are only counted. Each worker must call this after its last sift().
  void flush(int worker) {
    Share& share = shares_[worker];
    const std::int64_t count = std::exchange(share.waiting, 0);
    const std::int64_t place = listed_.fetch_add(count, std::memory_order_relaxed);
    if (place + count > capacity_) return;
    std::copy_n(share.keys.data(), count, keys_ + place);
    if (members_ != nullptr) std::copy_n(share.members.data(), count, members_ + place);
  }

  const BracketCounts& counts_of(int worker) const { return shares_[worker].counts; }

  BracketCounts counts() const {
    BracketCounts all;
    for (const Share& share : shares_) {
      all.above += share.counts.above;
      all.at_high += share.counts.at_high;
      all.at_low += share.counts.at_low;
      all.watched += share.counts.watched;
    }
    return all;
  }

  /// How many keys lie strictly between `low` and `high`. The count is right even if it exceeds the
  /// list's capacity, but then has_overflowed() is true, and keys() and members() must not be used.
  std::int64_t inside_count() const { return listed_; }
  bool has_overflowed() const { return listed_ > capacity_; }
  /// The keys strictly between `low` and `high`, in no particular order. members()[i] is the member
  /// that has keys()[i]. members() is null unless the constructor was given `lists_members`.
  const K* keys() const { return keys_; }
  const std::int64_t* members() const { return members_; }

  K low = 0;
  K high = 0;

 private:
  static constexpr std::int64_t kPiece = KeyReader<K>::kLongestRow;
  /// A worker collects at least this many keys in its private buffer before sift() moves them to
  /// the shared list, so that workers seldom contend for the atomic counter `listed_`.
  static constexpr std::int64_t kBatch = 1024;

  /// One worker's counts, and its private buffer of `waiting` keys that are not yet in the list.
  struct alignas(kCacheLine) Share {
    Share() {}  // NOLINT(modernize-use-equals-default): avoids zeroing the large arrays.

    BracketCounts counts;
    std::int64_t waiting = 0;
    std::array<K, kBatch + kPiece + kSpareKeys> keys;
    std::array<std::int64_t, kBatch + kPiece> members;
    std::array<K, kPiece + kSpareKeys> places;
  };

  std::vector<Share> shares_;
  std::int64_t capacity_;
  K* keys_;
  std::int64_t* members_;
  std::atomic<std::int64_t> listed_{0};
};

}  // namespace argpeak::cpu
