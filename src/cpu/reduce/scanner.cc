// Prepares each block of a reduction's input and calls the kernel on it (scan.h describes blocks).
//
// A block has several "lanes", which each get a winner, and may repeat them in several "slabs". A
// "tile" is the outputs of one block. Most kernels compare integer "keys" that are made from the
// elements (core/key.h). For float32 and float64, a quicker kernel that compares the floats
// themselves is tried first, and the block is scanned again if a NaN or a signed zero makes that
// result doubtful.
#include "cpu/reduce/scanner.h"

#include <algorithm>
#include <array>
#include <cassert>
#include <utility>

#include "core/arithmetic.h"
#include "core/dtype.h"

namespace argpeak::cpu {
namespace {

/// The function that selects each method's kernel. A ReduceMethod is used as an index into this
/// array, so the order must match that enum.
constexpr std::array kKernels{rows_kernel, medium_rows_kernel, short_rows_kernel, columns_kernel,
                              matrices_kernel};

ScanKernel kernel_for(const core::ReducePlan& plan, const Schedule& schedule, Target target,
                      bool as_floats) {
  const bool reads_mask = plan.mask.handle != nullptr && !schedule.is_blended;
  return kKernels[static_cast<std::size_t>(schedule.method)](
      target, {*plan.keys[0], plan.returns, as_floats, reads_mask});
}

}  // namespace

Scanner::Scanner(const core::ReducePlan& plan, const Schedule& schedule, Target target,
                 bool is_final, const Masking* masking)
    : plan_(plan),
      rule_(*plan.keys[0]),
      method_(schedule.method),
      lane_stride_(schedule.lane_stride),
      slab_lanes_(schedule.slab_lanes),
      slab_stride_(schedule.slab_stride),
      vector_lanes_(vector_lanes(target, rule_.width)),
      // Masking::fix_masked_ties() later looks for winners that may be hidden elements, and it
      // recognises them by their integer keys. So with a mask, winners are never left as floats.
      is_final_(is_final && masking == nullptr),
      exact_(kernel_for(plan, schedule, target, false)),
      on_floats_(has_float_keys(target, rule_) ? kernel_for(plan, schedule, target, true)
                                               : nullptr),
      shortcut_(on_floats_ != nullptr),
      masking_(masking),
      pack_(schedule.is_packed && masking == nullptr ? pack_kernel(target, rule_.width) : nullptr),
      winner_kernels_(winner_kernels(target, rule_.width)) {}

std::int64_t Scanner::position_width() const {
  if (method_ == ReduceMethod::medium_rows) return medium_row_position_width(rule_.width);
  return method_ == ReduceMethod::rows ? 8 : rule_.width;
}

std::int64_t Scanner::scratch_bytes() const {
  return kernel_scratch_bytes() + (masking_ != nullptr ? masking_->scratch_bytes() : 0);
}

std::int64_t Scanner::kernel_scratch_bytes() const {
  if (pack_ != nullptr) return kPackedBytes + kMaxVectorBytes;
  return method_ == ReduceMethod::short_rows || method_ == ReduceMethod::matrices ? kShortRowScratch
                                                                                  : 0;
}

Reading Scanner::scan(const core::Offsets& first, std::int64_t lanes, const core::Loop& steps,
                      std::byte* scratch, const Destinations& destinations,
                      const Winners& winners) {
  const std::int64_t step = steps.step.ordinal;
  Block block{.data = plan_.input.data() + first.input,
              .lanes = slab_lanes_ != 0 ? slab_lanes_ : lanes,
              .lane_stride = lane_stride_,
              .steps = steps.length,
              .step_stride = steps.step.input,
              .slabs = slab_lanes_ != 0 ? lanes / slab_lanes_ : 1,
              .slab_stride = slab_stride_,
              .prefers_last = step < 0,
              .end = plan_.input.end(),
              .scratch = scratch,
              .destinations = destinations};
  if (masking_ != nullptr) masking_->apply(first, steps, scratch + kernel_scratch_bytes(), block);
  const std::int64_t calls = method_ == ReduceMethod::matrices ? 1 : std::exchange(block.slabs, 1);
  bool are_plain = false;
  for (std::int64_t slab = 0; slab < calls; ++slab) {
    Block own = block;
    own.data += slab * block.slab_stride;
    if (slab > 0) own.destinations = {};
    Winners into = winners;
    for (std::size_t side = 0; side < core::side_count(plan_.returns); ++side) {
      into.keys[side] += slab * slab_lanes_ * rule_.width;
      if (into.positions[side] != nullptr)
        into.positions[side] += slab * slab_lanes_ * position_width();
    }
    if (pack_ != nullptr) pack(own);
    shortcut_.run([&](const FloatUnit& unit) { return scan_as_floats(own, into, unit, are_plain); },
                  [&] { exact_(own, rule_, into); });
  }
  const bool counts_from_end =
      step < 0 && method_ != ReduceMethod::rows && method_ != ReduceMethod::medium_rows;
  if (!counts_from_end) return {{nullptr, position_width(), first.ordinal, step}, are_plain};
  return {{nullptr, position_width(), first.ordinal + (steps.length - 1) * step, -step}, are_plain};
}

/// Runs the kernel that compares floats. Returns false if the block must be scanned again with
/// integer keys. Sets `are_plain` to true if the winning values stay floats that can be written
/// directly, rather than being converted to integer keys.
bool Scanner::scan_as_floats(const Block& block, const Winners& winners, const FloatUnit& unit,
                             bool& are_plain) const {
  const bool nan_spoils_it = !rule_.omits_nan || FloatUnit::kMaxPassesNanOn;
  if (nan_spoils_it && starts_with_nan(block)) return false;
  on_floats_(block, rule_, winners);
  if (nan_spoils_it && unit.saw_nan()) return false;
  if (is_final_ && !rule_.omits_nan && core::holds_indices(plan_.returns, 0)) return true;
  const std::int64_t lanes = block.lanes * block.slabs;
  // Only the matrices kernel scans all the slabs in one call. The others take a call for each slab,
  // and one flag describes the winners of all those calls, so they cannot be a mix of floats and
  // integer keys. The winners may therefore stay floats only if the block takes a single call.
  are_plain = is_final_ && (method_ == ReduceMethod::matrices || slab_lanes_ == 0);
  for (std::size_t side = 0; side < core::side_count(plan_.returns) && are_plain; ++side)
    are_plain = winner_kernels_.are_plain(rule_, winners.keys[side], lanes);
  for (std::size_t side = 0; side < core::side_count(plan_.returns) && !are_plain; ++side) {
    if (!winner_kernels_.to_exact_keys(*plan_.keys[side], winners.keys[side], lanes)) return false;
  }
  return true;
}

/// Looks for a NaN among the first few elements of a large block. If the data is full of NaNs, this
/// cheap test saves a whole scan by the float kernel, whose result would be thrown away.
bool Scanner::starts_with_nan(const Block& block) const {
  constexpr std::int64_t kLarge = 16384;
  constexpr std::int64_t kLooked = 16;
  if (block.lanes * block.slabs * block.steps < kLarge) return false;
  const bool is_along_steps = block.lanes < kLooked || block.step_stride < block.lane_stride;
  const std::int64_t stride = is_along_steps ? block.step_stride : block.lane_stride;
  const std::int64_t count = std::min(is_along_steps ? block.steps : block.lanes, kLooked);
  return core::with_width(rule_.width, [&](auto zero) {
    using T = decltype(zero);
    const core::ScalarKey<T> key(rule_);
    bool has_nan = false;
    for (std::int64_t i = 0; i < count; ++i)
      has_nan |=
          key.is_nan(key.encode(core::KeyKind::floating, core::load<T>(block.data + i * stride)));
    return has_nan;
  });
}

/// Copies the block to its scratch memory without gaps, and changes `block` to describe the copy.
void Scanner::pack(Block& block) const {
  const std::int64_t width = rule_.width;
  const bool is_rows = method_ == ReduceMethod::rows;
  const std::int64_t runs = is_rows ? block.lanes : block.steps;
  const std::int64_t length = is_rows ? block.steps : block.lanes;
  std::int64_t& run_stride = is_rows ? block.lane_stride : block.step_stride;
  std::int64_t& stride = is_rows ? block.step_stride : block.lane_stride;
  assert(runs * length * width <= kPackedBytes);
  for (std::int64_t run = 0; run < runs; ++run) {
    pack_(block.data + run * run_stride, stride, length, block.scratch + run * length * width);
  }
  block.data = block.scratch;
  block.end = block.scratch + runs * length * width;
  stride = width;
  run_stride = length * width;
}

}  // namespace argpeak::cpu
