// Decides whether a thread that calls the library should hand a job to OpenMP's threads, or would
// be quicker working alone. A job's size is given as the bytes that it reads.
//
// After a job, OpenMP's threads busy-wait ("spin") for a while, and can then join the next job
// almost at once. Once asleep, they take 100 µs or more to wake. If other programs keep the cores
// busy, the threads can leave the caller waiting for a whole time slice of the scheduler.
//
// So the threads are used if they are awake, or if there is enough work to pay for waking them. The
// policy also keeps a balance of the time that the threads have saved and lost. When the balance
// turns clearly negative, the caller works alone for a while.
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
  /// Asking the system whether the threads are spinning takes time too. So the question is asked
  /// only for a job of at least kBytesWorthAsking. If the answer is no, it is not asked again until
  /// the caller has processed another kBytesBetweenQuestions alone.
  static constexpr double kBytesWorthAsking = 5e5;
  static constexpr double kBytesBetweenQuestions = 3e7;

  /// Tells whether a job of `bytes` should use the threads. are_spinning() tells whether the
  /// threads are awake, which they may be because another library has just used OpenMP. It returns
  /// nullopt if it cannot tell, as before the threads have run any job for this library.
  template <typename AreSpinning>
  bool allows_threads(double bytes, double now, const AreSpinning& are_spinning) {
    // Calls in quick succession would all gain from one wake, so their sizes are added up.
    streak_bytes_ = bytes + (now < streak_end_ ? streak_bytes_ : 0);
    streak_end_ = now + kSpinSeconds + bytes / kSlowBytesPerSecond;
    bytes_alone_ += bytes;
    last_bytes_ = bytes;
    // If the threads have recently lost time, record() has set bytes_owed_. The caller then works
    // alone until it has processed that many bytes, or until kMemorySeconds have passed.
    if (bytes_alone_ < bytes_owed_ && now < last_run_ + kMemorySeconds) return false;
    if (now < last_run_ + kSpinSeconds || streak_bytes_ >= kBytesWorthAWake) return true;
    if (bytes < kBytesWorthAsking || bytes_alone_ < next_question_) return false;
    next_question_ = bytes_alone_ + kBytesBetweenQuestions;
    const std::optional<bool> answer = are_spinning();
    if (!answer.value_or(bytes_alone_ > kBytesBetweenQuestions)) return false;
    next_question_ = 0;
    return true;
  }

  /// Records how much time a job on the threads saved the caller, and how long the caller waited
  /// for the threads. If the waits have outweighed the savings by more than kWakeSeconds, the
  /// caller is made to work alone for a number of bytes in proportion to the loss.
  void record(double seconds_saved, double seconds_waited, double now) {
    // `seconds_saved` is extrapolated from the time that the caller took for its own share of the
    // job, so it is too high if the system interrupted the caller. It is therefore capped at the
    // time that one thread would need for the whole job at a slow rate of reading.
    seconds_saved = std::min(seconds_saved, last_bytes_ / kSlowBytesPerSecond) - seconds_waited;
    last_run_ = now;
    bytes_alone_ = 0;
    next_question_ = 0;
    balance_ = std::min(balance_ + seconds_saved, kMostSavings);
    bytes_owed_ = balance_ < -kWakeSeconds ? -balance_ * kBytesForASecondLost : 0;
    if (bytes_owed_ > 0) balance_ = 0;
  }

 private:
  /// The threads are assumed to be awake for this long after a job. In GCC's OpenMP they spin for a
  /// few milliseconds, and in LLVM's for longer.
  static constexpr double kSpinSeconds = 1e-3;
  /// A loss of up to this much is put down to waking the threads, and does not stop their use.
  static constexpr double kWakeSeconds = 5e-4;
  static constexpr double kSlowBytesPerSecond = 4e9;
  /// The most saved seconds that balance_ can hold. That is enough to make up for one time slice
  /// lost to another program. Without a cap, a long history of savings would hide a whole series of
  /// such losses.
  static constexpr double kMostSavings = 6e-3;
  /// For each second that the threads have lost, the caller must process this many bytes alone
  /// before it tries the threads again. From a cache, that takes about ten times as long as the
  /// loss.
  static constexpr double kBytesForASecondLost = 1e12;
  /// The threads may be tried again this long after their last job, however much time they lost in
  /// it.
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
