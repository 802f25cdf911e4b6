// A driver keeps a dropped buffer until the work on it has ended, and a record of each launch. A
// caller that never waits would pile both up without end.
#pragma once

#include <atomic>
#include <cstdint>

namespace argpeak::device {

class Backlog {
 public:
  void note_dropped(std::int64_t bytes) { bytes_ += bytes; }
  void note_launch() { bytes_ += kLaunchBytes; }

  /// If so, the caller must wait for earlier work, and the count starts again.
  bool is_due() { return bytes_ >= kMostBytes && bytes_.exchange(0) >= kMostBytes; }

 private:
  static constexpr std::int64_t kMostBytes = std::int64_t{32} << 20;
  static constexpr std::int64_t kLaunchBytes = 16384;

  std::atomic<std::int64_t> bytes_{0};
};

}  // namespace argpeak::device
