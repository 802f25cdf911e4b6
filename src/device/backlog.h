// Limits the work that a queue has in flight. A driver keeps a record of each launch, and keeps a
// dropped buffer until the work on it has ended. A caller that never waits would pile both up
// without end, so this counts their bytes, and says when it is time to wait.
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
  /// The memory that a driver's record of one launch is counted as.
  static constexpr std::int64_t kLaunchBytes = 16384;

  std::atomic<std::int64_t> bytes_{0};
};

}  // namespace argpeak::device
