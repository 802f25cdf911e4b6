// The part of a driver that OpenCL and CUDA share: operations become launches of the same kernels.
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

/// Of the input, two outputs, the scratch memory, the mask and the bounds.
using Handles = std::array<void*, 6>;

static_assert(sizeof(ReduceParameters) + sizeof(Handles) <= 1024);
static_assert(sizeof(PoolParameters) + sizeof(Handles) <= 1024);

inline constexpr int kMostItems = 256;
using device::kScratchBytes;

inline std::int64_t alignment_of(std::int64_t address) {
  const std::int64_t bits = address | kWideBytes;
  return bits & -bits;
}

struct Limits {
  /// A power of two; on CUDA, at least a warp.
  int group_size;
  std::int64_t most_groups;
  /// How many items keep the device busy.
  std::int64_t busy_items;
  /// A CPU runs a group's items one after another, so each should read memory of its own.
  bool runs_items_in_turn;
  bool has_float64;
  /// The kernels' MOST_ITEMS, by which they size their local memory.
  int most_items = kMostItems;
  /// What a 32-bit program may count to. It leaves room for a step past the end.
  std::int64_t most_in_32_bits = std::int64_t{1} << 30;
};

/// What kernels/program.cl is built for.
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
  /// Tests pose as other devices, to reach every kernel and launch shape on any.
  void pretend(const std::optional<Limits>& limits) { pretended_ = limits; }

  Limits limits() const { return pretended_ ? *pretended_ : own_limits(); }
  /// The same for one program, which is built if it has not been.
  Limits limits(const Program& program) {
    Limits all = limits();
    while (all.group_size > largest_group(program)) all.group_size /= 2;
    return all;
  }

  /// What a kernel can count on for that byte of the buffer: a power of two up to kWideBytes.
  virtual std::int64_t alignment(void* buffer, std::int64_t offset) = 0;
  /// For the launches of one call, with no wait for earlier work.
  virtual std::shared_ptr<void> buffer_with(const std::vector<std::int64_t>& integers) = 0;
  /// For the launches of one call. Null if nothing may be allocated now.
  virtual std::shared_ptr<void> scratch(std::int64_t bytes) { return allocate(bytes); }

  /// In as many launches as that takes.
  template <typename Parameters>
  void launch_groups(const Kernel& kernel, std::int64_t groups, int group_size,
                     Parameters parameters, const Handles& buffers) {
    const std::int64_t most = limits().most_groups;
    for (i64& first = parameters.grid.first_group = 0; first < groups; first += most) {
      launch(kernel, std::min(groups - first, most), group_size,
             std::as_bytes(std::span(&parameters, 1)), buffers);
    }
  }

 private:
  /// Kernels that need many registers may allow smaller groups than the device does.
  virtual int largest_group(const Program& program) = 0;
  virtual void launch(const Kernel& kernel, std::int64_t groups, int group_size,
                      std::span<const std::byte> parameters, const Handles& buffers) = 0;

  std::optional<Limits> pretended_;
};

/// The largest power of two up to `count`, or 1, as its exponent.
inline int floor_log2(std::int64_t count) {
  return 63 - __builtin_clzll(static_cast<std::uint64_t>(count) | 1);
}

}  // namespace argpeak::gpu
