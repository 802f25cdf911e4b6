// The part of a driver that OpenCL and CUDA share: operations become launches of the same kernels.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "device/driver.h"
#include "device/formula.h"

namespace argpeak::gpu {

using device::i64;
using device::KeyFormula;
using device::ValueRule;
#include "gpu/kernels/parameters.h"

static_assert(sizeof(ReduceParameters) + 4 * sizeof(i64) <= 1024);
static_assert(sizeof(PoolParameters) + 4 * sizeof(i64) <= 1024);

/// Kernels are built for groups of at most this many items, with local memory to match.
inline constexpr int kMostItems = 256;
inline constexpr std::int64_t kWinnerBytes = 16;

struct Limits {
  /// A power of two; on CUDA, at least a warp.
  int group_size;
  std::int64_t most_groups;
  /// How many items keep the device busy.
  std::int64_t busy_items;
  /// A CPU runs a group's items one after another, so each should read memory of its own.
  bool runs_items_in_turn;
  bool has_float64;
};

struct Kernel {
  const char* name;
  int width;
  /// The orders that a reduction finds at once; 0 for pooling. With the width, names a program.
  int sides;
};

/// Of the input, two outputs and the partial results.
using Handles = std::array<void*, 4>;

inline Handles handles_of(const core::Buffers& buffers, void* partials = nullptr) {
  return {buffers.input.handle, buffers.outputs[0].handle,
          buffers.outputs[buffers.output_count() - 1].handle, partials};
}

class Launcher : public device::Driver {
 public:
  void run(const core::ReducePlan& plan) final;
  void run(const core::PoolPlan& plan) final;
  void run(const core::UnpoolPlan& plan) final;

  virtual Limits own_limits() const = 0;
  /// Tests pose as other devices, to reach every kernel and launch shape on any.
  void pretend(const std::optional<Limits>& limits) { pretended_ = limits; }

  /// The limits for one kernel, which is built if it has not been.
  Limits limits(const Kernel& kernel);

  /// Runs `parameters.grid.items` items, in as many launches as that takes.
  template <typename Parameters>
  void launch_all(const Kernel& kernel, const Limits& limits, Parameters parameters,
                  const Handles& buffers) {
    Grid& grid = parameters.grid;
    for (grid.first_item = 0; grid.first_item < grid.items;) {
      const std::int64_t groups = std::min(
          core::divide_up(grid.items - grid.first_item, limits.group_size), limits.most_groups);
      launch(kernel, groups, limits.group_size, std::as_bytes(std::span(&parameters, 1)), buffers);
      grid.first_item += groups * limits.group_size;
    }
  }

 private:
  /// A kernel that needs many registers may allow smaller groups than the device does.
  virtual int largest_group(const Kernel& kernel) = 0;
  virtual void launch(const Kernel& kernel, std::int64_t groups, int group_size,
                      std::span<const std::byte> parameters, const Handles& buffers) = 0;

  std::optional<Limits> pretended_;
};

}  // namespace argpeak::gpu
