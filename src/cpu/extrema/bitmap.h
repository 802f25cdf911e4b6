// An array of bits, in which ranges are searched, counted and cleared 64 bits at a time. A bit's
// "place" is its index in the array, and a "word" is one of the 64-bit integers that store the
// bits.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <vector>

#include "core/arithmetic.h"

namespace argpeak::cpu {

class Bitmap {
 public:
  static constexpr std::int64_t kWordBits = 64;

  /// Every bit starts clear. There is a spare word at the end, which callers may touch.
  explicit Bitmap(std::int64_t size) : words(static_cast<std::size_t>(size / kWordBits + 2)) {}

  bool has(std::int64_t place) const { return (words[place >> 6] >> (place & 63) & 1) != 0; }
  void set(std::int64_t place) { words[place >> 6] |= std::uint64_t{1} << (place & 63); }
  void clear(std::int64_t place) { words[place >> 6] &= ~(std::uint64_t{1} << (place & 63)); }

  void clear(core::Range range) {
    for_each_word(range, [&](std::int64_t word, std::uint64_t inside) { words[word] &= ~inside; });
  }

  /// Returns the first place in the range whose bit is `value`, or the range's end if there is
  /// none.
  std::int64_t find(core::Range range, bool value) const {
    std::uint64_t inside = UINT64_MAX << (range.begin & 63);
    for (std::int64_t word = range.begin >> 6; word * kWordBits < range.end; ++word) {
      const std::uint64_t bits = (value ? words[word] : ~words[word]) & inside;
      if (bits != 0) return std::min(word * kWordBits + std::countr_zero(bits), range.end);
      inside = UINT64_MAX;
    }
    return range.end;
  }

  /// Returns the first place of the run of consecutive set bits that ends just before `place`. If
  /// the bit just before `place` is clear, that run is empty, and the result is `place` itself.
  std::int64_t start_of_run(std::int64_t place) const {
    std::uint64_t inside = ~(UINT64_MAX << (place & 63));
    for (std::int64_t word = place >> 6; word >= 0; --word) {
      const std::uint64_t gaps = ~words[word] & inside;
      if (gaps != 0) return (word + 1) * kWordBits - std::countl_zero(gaps);
      inside = UINT64_MAX;
    }
    return 0;
  }

  /// Calls visit(place) for each bit in the range that is `value`, in rising order. `visit` may
  /// clear the bit that it is given.
  template <typename Visit>
  void for_each(core::Range range, bool value, const Visit& visit) const {
    for_each_word(range, [&](std::int64_t word, std::uint64_t inside) {
      for (std::uint64_t bits = (value ? words[word] : ~words[word]) & inside; bits != 0;
           bits &= bits - 1)
        visit(word * kWordBits + std::countr_zero(bits));
    });
  }

  std::int64_t count(core::Range range) const {
    std::int64_t sum = 0;
    for_each_word(range, [&](std::int64_t word, std::uint64_t inside) {
      sum += std::popcount(words[word] & inside);
    });
    return sum;
  }

  std::vector<std::uint64_t> words;

 private:
  /// Calls visit(word, inside) for each word that the range touches. `inside` has a bit for each of
  /// that word's places that is in the range.
  template <typename Visit>
  static void for_each_word(core::Range range, const Visit& visit) {
    if (range.size() <= 0) return;
    const std::int64_t last = (range.end - 1) >> 6;
    std::uint64_t inside = UINT64_MAX << (range.begin & 63);
    for (std::int64_t word = range.begin >> 6; word <= last; ++word, inside = UINT64_MAX)
      visit(word, word < last ? inside : inside & UINT64_MAX >> (-range.end & 63));
  }
};

}  // namespace argpeak::cpu
