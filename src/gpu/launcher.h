// Launcher is the base class of the OpenCL and CUDA drivers. It turns a plan, which describes an
// operation as loops over memory, into launches of the kernels in gpu/kernels/.
//
// The words are OpenCL's: an item is a CUDA thread, a group is a block, and local memory is shared
// memory. A program is one compiled build of the kernels, and counts in either 32 or 64 bits.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "device/driver.h"
#include "gpu/kernels/families.h"

namespace argpeak::gpu {

using i64 = std::int64_t;
#include "gpu/kernels/parameters.h"

/// The buffers that every kernel takes, in order: the input, two outputs, scratch memory, the
/// `where` mask, and a table of integers from the host, such as the positions at which to cut an
/// axis.
using Handles = std::array<void*, 6>;

static_assert(sizeof(ReduceParameters) + sizeof(Handles) <= 1024);
static_assert(sizeof(PoolParameters) + sizeof(Handles) <= 1024);

inline constexpr int kMostItems = 256;
using device::kScratchBytes;

/// Returns the largest power of two, up to kWideBytes, that divides the address.
inline std::int64_t alignment_of(std::int64_t address) {
  const std::int64_t bits = address | kWideBytes;
  return bits & -bits;
}

struct Limits {
  /// The number of items in a group. It is a power of two, and on CUDA at least a warp.
  int group_size;
  std::int64_t most_groups;
  /// How many items it takes to keep the whole device busy.
  std::int64_t busy_items;
  /// Whether the device is a CPU, which runs a group's items one after another. Each item should
  /// then read a run of memory of its own, rather than interleave its reads with its neighbours'.
  bool runs_items_in_turn;
  bool has_float64;
  /// The value of the macro MOST_ITEMS in the kernels, which size their arrays in local memory by
  /// it. No group may have more items.
  int most_items = kMostItems;
  /// The largest size or offset that a 32-bit program may be given. It is well below 2^31, because
  /// a kernel may compute offsets beyond the end of its data, and those must not overflow either.
  std::int64_t most_in_32_bits = std::int64_t{1} << 30;
};

/// Names one build of kernels/program.cl: a family of kernels, an element width in bytes, and
/// whether it counts in 32 or 64 bits.
struct Program {
  /// One of kernels/families.h.
  int family;
  int width;
  int bits;

  int number() const { return (family * 10 + width) * 100 + bits; }
};

struct Kernel {
  const char* name;
  Program program;
};

class Launcher : public device::Driver {
 public:
  void run(const core::ReducePlan& plan) final;
  void run(const core::PoolPlan& plan) final;
  void run(const core::UnpoolPlan& plan) final;
  void run(const core::TopKPlan& plan) final;
  void run(const core::SetPlan& plan) final;
  void run(const core::ResizePlan& plan) final;

  virtual Limits own_limits() const = 0;
  /// Lets a test impose the limits of another device, so that every kernel and shape of launch can
  /// be reached on any machine.
  void pretend(const std::optional<Limits>& limits) { pretended_ = limits; }

  Limits limits() const { return pretended_ ? *pretended_ : own_limits(); }
  /// Returns the device's limits, with `group_size` lowered to what this program's kernels allow.
  /// On OpenCL, asking for that compiles the program if it has not been compiled yet.
  Limits limits(const Program& program) {
    Limits all = limits();
    while (all.group_size > largest_group(program)) all.group_size /= 2;
    return all;
  }

  /// Returns the alignment that a kernel can rely on at that offset of the buffer. It is a power of
  /// two, up to kWideBytes.
  virtual std::int64_t alignment(void* buffer, std::int64_t offset) = 0;
  /// Returns a device buffer with a copy of `integers`, for the kernels of the current operation to
  /// read. The copy does not wait for work that was enqueued earlier.
  virtual std::shared_ptr<void> buffer_with(const std::vector<std::int64_t>& integers) = 0;
  /// Allocates scratch memory for the launches of one call. Returns null if nothing may be
  /// allocated now, as during the capture of a CUDA graph.
  virtual std::shared_ptr<void> scratch(std::int64_t bytes) { return allocate(bytes); }

  /// Runs a kernel on `groups` groups, in several launches if the device cannot take them all in
  /// one.
  template <typename Parameters>
  void launch_groups(const Kernel& kernel, std::int64_t groups, int group_size,
                     Parameters parameters, const Handles& buffers) {
    const std::int64_t most = limits().most_groups;
    for (std::int64_t first = 0; first < groups; first += most) {
      parameters.grid.first_group = first;
      launch(kernel, std::min(groups - first, most), group_size,
             std::as_bytes(std::span(&parameters, 1)), buffers);
    }
  }

 private:
  /// Returns the most items in a group that all of the program's kernels allow. This may be below
  /// the device's own limit if a kernel needs many registers.
  virtual int largest_group(const Program& program) = 0;
  virtual void launch(const Kernel& kernel, std::int64_t groups, int group_size,
                      std::span<const std::byte> parameters, const Handles& buffers) = 0;

  std::optional<Limits> pretended_;
};

/// Returns the exponent of the largest power of two that is at most `count`, or 0 if `count` is 0.
inline int floor_log2(std::int64_t count) {
  return 63 - __builtin_clzll(static_cast<std::uint64_t>(count) | 1);
}

}  // namespace argpeak::gpu
