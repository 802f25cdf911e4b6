// Finds the keys of given ranks in a long set by counting their digits, from the highest digit
// down. Each pass over the set learns one more digit of every wanted key. That is several times
// slower than a bracket, but it never misses, and it needs the same memory for any set.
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
  /// A branch's number must fit a byte, in which 0 is taken.
  static constexpr std::int64_t kMostRanks = 255;

  /// There is a reader for each worker.
  DigitSearch(std::deque<SetReader<K>>& readers, int key_bytes, std::int64_t most_ranks)
      : readers_(readers),
        digit_count_(static_cast<int>(core::divide_up(8 * key_bytes, kDigitBits))),
        sign_bit_(std::uint64_t{1} << (8 * key_bytes - 1)),
        table_size_((std::min(most_ranks, kMostRanks) + 1) * kDigitValues),
        branches_(memory_.list<std::uint8_t>(digit_count_ * table_size_).data()),
        counts_(memory_.aligned_list<std::int64_t>(std::ssize(readers) * table_size_).data()) {}

  /// Each cutoff arrives with its rank in `equals`. The ranks must not fall.
  void find(const Set& set, std::span<Cutoff<K>> cutoffs) {
    assert(std::ssize(cutoffs) <= kMostRanks);
    // Wanted keys that agree in their digits so far share a branch. Branch 0 takes all other keys.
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

  /// How many keys in that worker's share equal the last key that was found.
  std::int64_t equals_in_share(int worker) const {
    return counts_[worker * table_size_ + last_counter_];
  }

 private:
  /// One branch's counters then fit the first-level cache.
  static constexpr int kDigitBits = 11;
  static constexpr std::int64_t kDigitValues = 1 << kDigitBits;
  static constexpr std::int64_t kPiece = KeyReader<K>::kLongestRow;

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

  std::int64_t digit(K key, int level) const {
    const std::uint64_t from_zero = static_cast<std::uint64_t>(std::int64_t{key}) + sign_bit_;
    return static_cast<std::int64_t>(from_zero >> (digit_count_ - 1 - level) * kDigitBits) &
           (kDigitValues - 1);
  }

  /// Finds the branch's counter that includes this rank, and leaves the rank within that counter.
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
  /// A table has an entry for each branch and value of a digit.
  std::int64_t table_size_;
  Arena memory_;
  /// Each level has a table of the branches that keys take next.
  std::uint8_t* branches_;
  /// Each worker has a table of counters.
  std::int64_t* counts_;
  std::int64_t last_counter_ = 0;
};

}  // namespace argpeak::cpu
