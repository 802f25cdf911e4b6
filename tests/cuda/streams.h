// Deferred work, and which of it is ordered before which.
#pragma once

#include <cuda.h>

#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "grid.h"

namespace stand_in {

inline void require(bool holds, CUresult status, const std::string& fault) {
  if (!holds) throw Fault(status, fault);
}

/// For each stream, how much of its work is known to come first.
using Clock = std::map<CUstream, std::size_t>;

struct Work {
  std::vector<const void*> addresses;
  std::function<void()> run;
};

}  // namespace stand_in

// NOLINTBEGIN(readability-identifier-naming): cuda.h names them.
struct CUstream_st {
  int device = 0;
  /// It waits for the legacy stream, and the other way round.
  bool is_blocking = true;
  bool is_destroyed = false;
  stand_in::Clock clock;
  std::deque<std::pair<stand_in::Clock, std::function<void()>>> waiting;
  std::size_t ended = 0;
  std::optional<std::vector<stand_in::Work>> capture;
};

struct CUevent_st {
  stand_in::Clock clock;
};

struct CUgraph_st {
  std::vector<stand_in::Work> works;
};
// NOLINTEND(readability-identifier-naming)

namespace stand_in {

inline constexpr int kDevices = 2;

class Streams {
 public:
  Streams();

  CUstream create(int device, bool is_blocking);
  /// The stream behind a handle, which must be the current device's.
  CUstream find(CUstream handle, int device);

  /// Each address must lie in a live buffer, whose other uses are ordered before this one.
  void enqueue(CUstream stream, const Work& work);
  void order_after(CUstream stream, const Clock& clock);
  void wait(CUstream stream);
  void wait_for_device(int device);
  bool is_capturing() const;

  /// Null if the device is full.
  void* allocate(CUstream stream, std::size_t bytes);
  void free(CUstream stream, void* address);
  void require_room(const void* address, std::size_t bytes);
  int live_buffers() const { return static_cast<int>(buffers_.size()); }

 private:
  struct Buffer {
    std::size_t bytes;
    int device;
    Clock last_use;
    std::shared_ptr<void> pages;
  };

  std::pair<const char* const, Buffer>& buffer_at(const void* address);
  void run_until(const Clock& clock);

  /// The legacy streams come first. None is ever deleted, so no handle is reused.
  std::deque<CUstream_st> streams_;
  std::map<const char*, Buffer> buffers_;
  Clock waited_for_;
};

}  // namespace stand_in
