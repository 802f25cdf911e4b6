// Limits the memory that a GPU queue's unfinished work can tie up. A GPU driver keeps a record of
// each kernel launch, and cannot free a buffer that its owner has released ("dropped") until the
// work on that buffer has ended. If a caller never waits for the GPU, these records and buffers
// pile up without limit. A Backlog adds up their bytes, and says when it is time to wait.
#pragma once

#include <atomic>
#include <cstdint>

namespace argpeak::device {

class Backlog {
 public:
  void note_dropped(std::int64_t bytes) { bytes_ += bytes; }
  void note_launch() { bytes_ += kLaunchBytes; }

  /// Whether enough has piled up that the caller must now wait for earlier work. If so, the count
  /// starts again.
  bool is_due() { return bytes_ >= kMostBytes && bytes_.exchange(0) >= kMostBytes; }

 private:
  static constexpr std::int64_t kMostBytes = std::int64_t{32} << 20;
  /// An estimate of the memory that a driver keeps for each kernel launch.
  static constexpr std::int64_t kLaunchBytes = 16384;

  std::atomic<std::int64_t> bytes_{0};
};

}  // namespace argpeak::device
