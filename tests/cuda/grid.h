// Runs a kernel's threads, with real barriers and warp shuffles.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <stdexcept>

namespace stand_in {

struct Fault : std::runtime_error {
  Fault(int own_status, const std::string& text) : std::runtime_error(text), status(own_status) {}
  int status;
};

struct Coordinate {
  unsigned x;
};

/// Those of the thread that is running. One grid runs at a time.
inline Coordinate thread_index;
inline Coordinate block_index;
inline Coordinate block_size;

/// Throws a Fault if threads that must meet at a barrier or a shuffle do not.
void run_grid(unsigned blocks, unsigned threads, const std::function<void()>& kernel);

void wait_at_barrier();
std::uint64_t shuffle_down(std::uint64_t value, unsigned distance);

/// What each compiled program exports as program_FAMILY_WIDTH_BITS.
struct Program {
  std::size_t parameter_bytes;
  void (*call)(void* kernel, const void* parameters, void* const* buffers);
};

}  // namespace stand_in
