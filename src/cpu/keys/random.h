// Random positions, for choosing quickselect's pivots and for sampling long rows. They affect only
// how long a call takes, never its result.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>

#include "core/arithmetic.h"

namespace argpeak::cpu {

/// The seed differs in each process, so that nobody can prepare an input that is always slow. Tests
/// set it, so that a failure repeats.
inline std::atomic<std::uint64_t>& random_seed() {
  static std::atomic<std::uint64_t> seed{
      static_cast<std::uint64_t>(std::chrono::steady_clock::now().time_since_epoch().count())};
  return seed;
}

class RandomPlaces {
 public:
  /// Generators with different `stream` numbers give unrelated places.
  explicit RandomPlaces(std::uint64_t stream = 0)
      : state_(random_seed().load(std::memory_order_relaxed) ^ stream * 0x9E37'79B9'7F4A'7C15U) {}

  /// Gives a random integer from 0 to count - 1. It is made from the high bits of Knuth's linear
  /// congruential generator, because the low bits of such a generator are far less random.
  std::int64_t below(std::int64_t count) {
    state_ = state_ * 6364136223846793005U + 1442695040888963407U;
    return static_cast<std::int64_t>(core::Wide{state_ >> 1} * count >> 63);
  }

 private:
  std::uint64_t state_;
};

}  // namespace argpeak::cpu
