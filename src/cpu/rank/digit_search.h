// Finds the keys of given ranks in a long set by radix selection. A "set" is the elements that are
// ranked against each other, and a "key" is an integer that is larger for a better element
// (core/key.h). The best key has rank 1.
//
// A key is split into "digits" of kDigitBits bits. The first pass over the set counts how many keys
// have each value of the highest digit, which shows the highest digit of each wanted key. Each
// later pass, or "level", does the same for the next digit, among the keys whose higher digits
// match those of a wanted key. The keys that match one such prefix of digits form a "branch".
//
// This is several times slower than the search by sampling in long_set_search.h, which falls back
// on it. But it always succeeds, and its memory does not grow with the set.
#pragma once

#include <algorithm>
#include <array>
#include <cassert>
#include <cstdint>
#include <deque>
#include <span>

#include "cpu/rank/set_reader.h"
#include "cpu/simd/scratch.h"
#include "cpu/threads/threads.h"

namespace argpeak::cpu {

template <typename K>
class DigitSearch {
 public:
  /// The most ranks that one find() takes. Each rank may need a branch of its own. Branches are
  /// numbered in one byte, and the number 0 is reserved for the keys that are in no wanted branch.
  static constexpr std::int64_t kMostRanks = 255;

  /// `readers` has one reader for each thread ("worker") that will share the passes, so its size
  /// sets the number of threads. find() can then take up to `most_ranks` ranks, or kMostRanks if
  /// fewer.
  DigitSearch(std::deque<SetReader<K>>& readers, int key_bytes, std::int64_t most_ranks)
      : readers_(readers),
        digit_count_(static_cast<int>(core::divide_up(8 * key_bytes, kDigitBits))),
        sign_bit_(std::uint64_t{1} << (8 * key_bytes - 1)),
        table_size_((std::min(most_ranks, kMostRanks) + 1) * kDigitValues),
        branches_(memory_.list<std::uint8_t>(digit_count_ * table_size_).data()),
        counts_(memory_.aligned_list<std::int64_t>(std::ssize(readers) * table_size_).data()) {}

  /// On entry, each cutoff's `equals` holds a wanted rank, and these ranks must be in ascending
  /// order. On return, `key` is the key of that rank, and `equals` is the rank counted only among
  /// the elements with that key. For the keys 9, 7, 7, 2, the rank 3 gives the key 7 and `equals`
  /// 2.
  void find(const Set& set, std::span<Cutoff<K>> cutoffs) {
    assert(std::ssize(cutoffs) <= kMostRanks);
    // branch_of[i] is the branch of wanted key i, and digits_of[i] holds its digits found so far.
    // Wanted keys with the same digits so far share a branch, so all start in branch 1. Branch 0
    // collects the set's keys that can no longer be a wanted key, and its counts are ignored.
    std::array<std::uint8_t, kMostRanks> branch_of;
    branch_of.fill(1);
    std::array<std::uint64_t, kMostRanks> digits_of{};
    std::int64_t branch_count = 2;
    for (int level = 0; level < digit_count_; ++level) {
      count_digits(set, level, branch_count);
      std::uint8_t* const next_branches = branches_ + level * table_size_;
      std::fill_n(next_branches, branch_count * kDigitValues, 0);
      branch_count = 1;
      for (std::size_t i = 0; i < cutoffs.size(); ++i) {
        last_counter_ = counter_holding(branch_of[i], cutoffs[i].equals);
        digits_of[i] = digits_of[i] << kDigitBits | last_counter_ % kDigitValues;
        if (next_branches[last_counter_] == 0)
          next_branches[last_counter_] = static_cast<std::uint8_t>(branch_count++);
        branch_of[i] = next_branches[last_counter_];
      }
    }
    for (std::size_t i = 0; i < cutoffs.size(); ++i)
      cutoffs[i].key = static_cast<K>(digits_of[i] - sign_bit_);
  }

  /// After find(), gives how many keys in this worker's part of the set equal the key of the last
  /// cutoff. The last level's counters already hold that number.
  std::int64_t equals_in_share(int worker) const {
    return counts_[worker * table_size_ + last_counter_];
  }

 private:
  /// With 11 bits, one branch has 2,048 counters of 8 bytes. Those 16 KiB fit the first-level
  /// cache.
  static constexpr int kDigitBits = 11;
  static constexpr std::int64_t kDigitValues = 1 << kDigitBits;
  static constexpr std::int64_t kPiece = KeyReader<K>::kLongestRow;

  /// Makes one pass over the set. For each branch, it counts the keys with each value of this
  /// level's digit. A key's branch is found by following the tables of all the earlier levels.
  void count_digits(const Set& set, int level, std::int64_t branch_count) {
    const auto workers = static_cast<int>(readers_.size());
    for_each_share(workers, set.size(), [&](int worker, Range share) {
      std::int64_t* const counts = counts_ + worker * table_size_;
      std::fill_n(counts, branch_count * kDigitValues, 0);
      std::array<K, kPiece + kSpareKeys> keys;
      for (std::int64_t first = share.begin; first < share.end; first += kPiece) {
        const Range piece{first, std::min(first + kPiece, share.end)};
        readers_[worker].read(set, piece, keys.data());
        std::array<std::uint8_t, kPiece> branch;
        branch.fill(1);
        for (int above = 0; above < level; ++above) {
          const std::uint8_t* const table = branches_ + above * table_size_;
          for (std::int64_t i = 0; i < piece.size(); ++i)
            branch[i] = table[branch[i] * kDigitValues + digit(keys[i], above)];
        }
        for (std::int64_t i = 0; i < piece.size(); ++i)
          ++counts[branch[i] * kDigitValues + digit(keys[i], level)];
      }
    });
  }

  /// Gives one digit of a key, where level 0 is the highest. Adding `sign_bit_` first turns the
  /// signed key into an unsigned number of the same order.
  std::int64_t digit(K key, int level) const {
    const std::uint64_t from_zero = static_cast<std::uint64_t>(std::int64_t{key}) + sign_bit_;
    return static_cast<std::int64_t>(from_zero >> (digit_count_ - 1 - level) * kDigitBits) &
           (kDigitValues - 1);
  }

  /// Finds the next digit of the key that has this rank within the branch, by adding up the counts
  /// from the highest digit value down. Returns that digit's index in a table of counters. It
  /// subtracts the keys with a higher digit from `rank`, which leaves the rank among the keys with
  /// this digit.
  std::int64_t counter_holding(std::int64_t branch, std::int64_t& rank) const {
    std::int64_t counter = (branch + 1) * kDigitValues - 1;
    for (; counter > branch * kDigitValues; --counter) {
      std::int64_t count = 0;
      for (std::int64_t worker = 0; worker < std::ssize(readers_); ++worker)
        count += counts_[worker * table_size_ + counter];
      if (rank <= count) break;
      rank -= count;
    }
    return counter;
  }

  std::deque<SetReader<K>>& readers_;
  int digit_count_;
  std::uint64_t sign_bit_;
  /// The number of entries in each table below. The entry for a branch and a digit's value is at
  /// the index branch * kDigitValues + value.
  std::int64_t table_size_;
  Arena memory_;
  /// One table for each level. It maps a key's branch and its digit at that level to the key's
  /// branch at the next level.
  std::uint8_t* branches_;
  /// One table for each worker. It counts the keys in that worker's part of the set by their branch
  /// and their digit at the current level.
  std::int64_t* counts_;
  std::int64_t last_counter_ = 0;
};

}  // namespace argpeak::cpu
