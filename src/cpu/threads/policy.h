// Whether OpenMP's threads would save one caller more time than they cost it.
//
// While they spin after a call, they join the next almost at once. Asleep, they take 100 µs or
// more. On busy cores they can keep the caller waiting for a whole time slice.
#pragma once

#include <algorithm>
#include <optional>

namespace argpeak::cpu {

/// Times are in seconds, on one clock.
class ThreadPolicy {
 public:
  /// One thread reads this much in several times as long as a wake takes.
  static constexpr double kBytesWorthAWake = 6e6;
  /// The system is asked about the threads only for a job that dwarfs the question.
  static constexpr double kBytesWorthAsking = 5e5;
  static constexpr double kBytesBetweenQuestions = 3e7;

  /// are_spinning() may not know until the threads have run a job.
  template <typename AreSpinning>
  bool allows_threads(double bytes, double now, const AreSpinning& are_spinning) {
    // Calls in quick succession share one wake.
    streak_bytes_ = bytes + (now < streak_end_ ? streak_bytes_ : 0);
    streak_end_ = now + kSpinSeconds + bytes / kSlowBytesPerSecond;
    bytes_alone_ += bytes;
    last_bytes_ = bytes;
    if (bytes_alone_ < bytes_owed_ && now < last_run_ + kMemorySeconds) return false;
    if (now < last_run_ + kSpinSeconds || streak_bytes_ >= kBytesWorthAWake) return true;
    if (bytes < kBytesWorthAsking || bytes_alone_ < next_question_) return false;
    next_question_ = bytes_alone_ + kBytesBetweenQuestions;
    const std::optional<bool> answer = are_spinning();
    if (!answer.value_or(bytes_alone_ > kBytesBetweenQuestions)) return false;
    next_question_ = 0;
    return true;
  }

  /// Once losses have used up the savings, the caller works alone for many times as long.
  void record(double seconds_saved, double seconds_waited, double now) {
    // A caller that was held up in its own share overrates the others'.
    seconds_saved = std::min(seconds_saved, last_bytes_ / kSlowBytesPerSecond) - seconds_waited;
    last_run_ = now;
    bytes_alone_ = next_question_ = 0;
    balance_ = std::min(balance_ + seconds_saved, kMostSavings);
    bytes_owed_ = balance_ < -kWakeSeconds ? -balance_ * kBytesForASecondLost : 0;
    if (bytes_owed_ > 0) balance_ = 0;
  }

 private:
  /// GCC's threads spin for a few milliseconds, and LLVM's for longer.
  static constexpr double kSpinSeconds = 1e-3;
  static constexpr double kWakeSeconds = 5e-4;
  static constexpr double kSlowBytesPerSecond = 4e9;
  /// Enough to ride out one lost time slice.
  static constexpr double kMostSavings = 6e-3;
  /// About ten seconds' reading from a cache.
  static constexpr double kBytesForASecondLost = 1e12;
  static constexpr double kMemorySeconds = 1;

  double last_run_ = -kMemorySeconds;
  double last_bytes_ = 0;
  double streak_end_ = 0;
  double streak_bytes_ = 0;
  double bytes_alone_ = 0;
  double next_question_ = 0;
  double bytes_owed_ = 0;
  double balance_ = 0;
};

}  // namespace argpeak::cpu
