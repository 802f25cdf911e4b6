// Decides whether OpenMP's threads would save one calling thread more time than they cost it.
//
// After a job the threads spin for a while, and then join the next one almost at once. Once asleep,
// they take 100 µs or more to wake. If other programs keep the cores busy, they can leave the
// caller waiting for a whole time slice.
//
// So threads are used if they are awake, or if there is enough work to pay for waking them. The
// policy also keeps a balance of the time that they have saved and lost. When that turns negative,
// the caller works alone for a while.
#pragma once

#include <algorithm>
#include <optional>

namespace argpeak::cpu {

/// The record of one calling thread. Times are in seconds, and must all come from the same clock.
class ThreadPolicy {
 public:
  /// A job of this size is worth waking the threads: one thread takes several times as long to read
  /// it as the waking does.
  static constexpr double kBytesWorthAWake = 6e6;
  /// Asking the system whether the threads are spinning takes time too. So it is done only for a
  /// job of this size, and after a no, only once the caller has done kBytesBetweenQuestions more
  /// alone.
  static constexpr double kBytesWorthAsking = 5e5;
  static constexpr double kBytesBetweenQuestions = 3e7;

  /// Whether a job of `bytes` should use the threads. are_spinning() tells whether they are awake,
  /// as another library's work may have left them. It may give no answer until they have run a job
  /// of ours.
  template <typename AreSpinning>
  bool allows_threads(double bytes, double now, const AreSpinning& are_spinning) {
    // Calls in quick succession would all gain from one wake, so their sizes are added up.
    streak_bytes_ = bytes + (now < streak_end_ ? streak_bytes_ : 0);
    streak_end_ = now + kSpinSeconds + bytes / kSlowBytesPerSecond;
    bytes_alone_ += bytes;
    last_bytes_ = bytes;
    // After a loss, the caller works alone until it has done the bytes owed, or the loss is old.
    if (bytes_alone_ < bytes_owed_ && now < last_run_ + kMemorySeconds) return false;
    if (now < last_run_ + kSpinSeconds || streak_bytes_ >= kBytesWorthAWake) return true;
    if (bytes < kBytesWorthAsking || bytes_alone_ < next_question_) return false;
    next_question_ = bytes_alone_ + kBytesBetweenQuestions;
    const std::optional<bool> answer = are_spinning();
    if (!answer.value_or(bytes_alone_ > kBytesBetweenQuestions)) return false;
    next_question_ = 0;
    return true;
  }

  /// Records how a job on the threads went. Once the losses have used up the savings, the caller
  /// must work alone for many times as long as it lost.
  void record(double seconds_saved, double seconds_waited, double now) {
    // The saving is estimated from the time of the caller's own share, which is too long if the
    // caller was interrupted. So it is capped at the time for one thread to read the job slowly.
    seconds_saved = std::min(seconds_saved, last_bytes_ / kSlowBytesPerSecond) - seconds_waited;
    last_run_ = now;
    bytes_alone_ = 0;
    next_question_ = 0;
    balance_ = std::min(balance_ + seconds_saved, kMostSavings);
    bytes_owed_ = balance_ < -kWakeSeconds ? -balance_ * kBytesForASecondLost : 0;
    if (bytes_owed_ > 0) balance_ = 0;
  }

 private:
  /// Threads are taken to be awake for this long after a job. GCC's spin for a few milliseconds,
  /// and LLVM's for longer.
  static constexpr double kSpinSeconds = 1e-3;
  /// A loss of up to this much is put down to waking the threads, and does not stop their use.
  static constexpr double kWakeSeconds = 5e-4;
  static constexpr double kSlowBytesPerSecond = 4e9;
  /// The balance is capped here. That is enough to absorb one lost time slice, but not a run of
  /// them.
  static constexpr double kMostSavings = 6e-3;
  /// For each second lost, the caller reads this much alone, which takes about ten seconds from a
  /// cache.
  static constexpr double kBytesForASecondLost = 1e12;
  /// A loss is forgotten after this long.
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
