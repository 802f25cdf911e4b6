// A bracket is two keys from a random sample, between which a wanted key very probably lies. One
// pass over the set counts the keys above the bracket, and lists the few that are inside it.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <span>
#include <vector>

#include "cpu/rank/set_reader.h"
#include "cpu/simd/scratch.h"

namespace argpeak::cpu {

template <typename K>
class Bracket {
 public:
  /// The list has room for `capacity` keys and, with `lists_members`, for their members' numbers.
  Bracket(int workers, std::int64_t capacity, bool lists_members)
      : shares_(workers),
        capacity_(capacity),
        keys_(memory_.long_list<K>(capacity + kSpareKeys).data()),
        members_(lists_members ? memory_.long_list<std::int64_t>(capacity + 1).data() : nullptr) {}

  void reset(K new_low, K new_high) {
    low = new_low;
    high = new_high;
    listed_ = 0;
    for (Share& share : shares_) share.counts = {};
  }

  /// Sifts up to KeyReader::kLongestRow members, from `first` on. If `truths` is not null, each
  /// member's truth is set to whether its key reaches `high`.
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
    // Keys that equal an end are only counted, since there may be any number of them.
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

  /// Moves a worker's waiting keys to the list. Each worker must call this after its last sift().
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

  /// How many keys lie strictly inside. The list is of no use if it had no room for them all.
  std::int64_t inside_count() const { return listed_; }
  bool has_overflowed() const { return listed_ > capacity_; }
  /// The list is in no particular order.
  const K* keys() const { return keys_; }
  const std::int64_t* members() const { return members_; }

  K low = 0;
  K high = 0;

 private:
  static constexpr std::int64_t kPiece = KeyReader<K>::kLongestRow;
  /// Workers add to the shared list this many keys at a time, so that they seldom meet there.
  static constexpr std::int64_t kBatch = 1024;

  struct alignas(kCacheLine) Share {
    Share() {}  // NOLINT(modernize-use-equals-default): a vector would zero the arrays.

    BracketCounts counts;
    std::int64_t waiting = 0;
    std::array<K, kBatch + kPiece + kSpareKeys> keys;
    std::array<std::int64_t, kBatch + kPiece> members;
    std::array<K, kPiece + kSpareKeys> places;
  };

  std::vector<Share> shares_;
  std::int64_t capacity_;
  Arena memory_;
  K* keys_;
  std::int64_t* members_;
  std::atomic<std::int64_t> listed_{0};
};

}  // namespace argpeak::cpu
