// Collects the best k of a stream of entries. An entry is a key, of which the largest wins, and an
// ordinal, of which the lowest wins a tie.
//
// Entries are appended to an unsorted list. When the list grows too long, a quickselect trims it to
// the best k. The worst key kept then becomes a threshold that later entries must reach.
#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <memory>
#include <span>

#include "cpu/keys/list_kernels.h"

namespace argpeak::cpu {

template <typename K>
class Shortlist {
 public:
  /// `first_wins` promises that entries are offered in order of their ordinals, so that a later one
  /// which only ties with the threshold can be dropped. The list is trimmed when it exceeds k by
  /// `slack` or by k, whichever is more.
  Shortlist(Target target, std::int64_t k, bool first_wins, std::int64_t slack = 128)
      : kernels_(list_kernels<K>(target)),
        k_(k),
        first_wins_(first_wins),
        crowded_(k + std::min(std::max(k, slack), INT64_MAX / 2 - k)) {}

  /// Allocates all the memory now, for a stream of `total` entries that are offered up to `batch`
  /// at a time.
  void reserve(std::int64_t total, std::int64_t batch) { grow(std::min(total, crowded_ + batch)); }

  void restart(K least = std::numeric_limits<K>::min()) {
    list_.count = 0;
    least_ = least;
  }

  std::int64_t size() const { return list_.count; }

  /// The current threshold. A key below it cannot be among the best k.
  K least() const { return least_; }

  /// Key i has the ordinal first_ordinal + i * ordinal_step.
  void offer(std::span<const K> keys, std::int64_t first_ordinal, std::int64_t ordinal_step) {
    make_room(std::ssize(keys));
    // With no threshold yet, every key would enter the list. So estimate one from these keys first.
    if (least_ == std::numeric_limits<K>::min() && is_worth_thinning(std::ssize(keys)))
      least_ = kernels_.threshold_for(keys, k_, spare_.keys);
    kernels_.append(list_, keys, least_, first_ordinal, ordinal_step);
    if (list_.count >= crowded_) trim();
  }

  void offer(K key, std::int64_t ordinal) {
    make_room(1);
    list_.keys[list_.count] = key;
    list_.ordinals[list_.count] = ordinal;
    if (++list_.count >= crowded_) trim();
  }

  /// Appends all the entries, without comparing them with the threshold.
  void add(const Entries<K>& entries) {
    make_room(entries.count);
    std::copy_n(entries.keys, entries.count, list_.keys + list_.count);
    std::copy_n(entries.ordinals, entries.count, list_.ordinals + list_.count);
    list_.count += entries.count;
  }

  /// Trims the list and gives the best k entries, or all if there are fewer, in the order in which
  /// they were offered.
  Entries<K> best() {
    if (list_.count > k_) trim();
    return list_;
  }

  /// Gives the best k entries, or all if there are fewer, with the best first. This destroys the
  /// list, so call restart() before using it again.
  Entries<K> sorted() {
    if (is_worth_thinning(list_.count)) best();
    Entries<K> entries = kernels_.sort(list_, spare_);
    entries.count = std::min(entries.count, k_);
    return entries;
  }

 private:
  /// Tells whether `count` entries are so many more than k that it pays to drop some before
  /// sorting.
  bool is_worth_thinning(std::int64_t count) const {
    return count - k_ > std::max<std::int64_t>(k_ / 2, std::min<std::int64_t>(k_, 48) + 16);
  }

  void trim() {
    least_ = kernels_.keep_best(list_, k_, spare_.keys, spare_.ordinals);
    if (first_wins_ && least_ != std::numeric_limits<K>::max()) ++least_;
  }

  void make_room(std::int64_t count) {
    if (list_.count + count > capacity_) grow(2 * (list_.count + count));
  }

  void grow(std::int64_t capacity) {
    const std::int64_t each = capacity + kSpareKeys;
    Array<K> keys(new K[4 * each]);
    Array<std::int64_t> ordinals(new std::int64_t[2 * each]);
    std::copy_n(list_.keys, list_.count, keys.get());
    std::copy_n(list_.ordinals, list_.count, ordinals.get());
    list_ = {keys.get(), ordinals.get(), list_.count};
    spare_ = {keys.get() + each, ordinals.get() + each, 0};
    keys_ = std::move(keys);
    ordinals_ = std::move(ordinals);
    capacity_ = capacity;
  }

  template <typename T>
  using Array = std::unique_ptr<T[]>;  // NOLINT(modernize-avoid-c-arrays): a vector would zero it.

  ListKernels<K> kernels_;
  std::int64_t k_;
  bool first_wins_;
  /// The length at which the list is trimmed. A trim takes time in proportion to the length, so it
  /// waits until it would drop at least half of the entries.
  std::int64_t crowded_;
  K least_ = std::numeric_limits<K>::min();
  std::int64_t capacity_ = 0;
  Entries<K> list_{};
  Entries<K> spare_{};
  Array<K> keys_;
  Array<std::int64_t> ordinals_;
};

}  // namespace argpeak::cpu
