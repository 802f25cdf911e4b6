// Plans the GPU launches of pooling and unpooling. An item is one GPU thread. A plane is the
// spatial data of one sample and one channel, with the axes kZ, kY and kX, and the batch is the
// loops over the planes. A tap is one position within a window.
//
// The commonest square windows have unrolled kernels, in which an item walks down a strip: a run of
// windows along kY. Tall windows that overlap use the kernel pool_sliding, which reads the rows
// that they share only once. Otherwise each item takes one window or, for unpooling, one element of
// the result.
#include <algorithm>
#include <cstdlib>

#include "argpeak/errors.h"
#include "core/global_pool.h"
#include "core/message.h"
#include "device/formula.h"
#include "gpu/pieces.h"

namespace argpeak::gpu {
namespace {

using core::SpatialAxis;

enum : std::uint8_t { kZ, kY, kX };

/// pool_sliding is used only if at least this many windows share a row. With fewer, it would save
/// few reads over the simpler kernel that has an item for each window.
constexpr std::int64_t kFewestSliding = 3;

/// A square window's size (`kernel`) and stride, with the names of the unrolled GPU kernels for it.
struct Unrolled {
  std::int64_t kernel;
  std::int64_t stride;
  const char* pool;
  const char* unpool;
};

constexpr std::array<Unrolled, 3> kUnrolled{{{2, 2, "pool_2_by_2", "unpool_2_by_2"},
                                             {3, 2, "pool_3_by_2", "unpool_3_by_2"},
                                             {3, 1, "pool_3_by_1", "unpool_3_by_1"}}};

bool is_absent(const SpatialAxis& axis) {
  return axis.length == 1 && axis.outputs == 1 && axis.kernel == 1 && axis.before == 0;
}

const Unrolled* unrolled_for(const core::WindowPlan& plan, const Piece& piece) {
  if (piece.bits != 32 || !is_absent(plan.axes[kZ])) return nullptr;
  for (const Unrolled& one : kUnrolled) {
    if (std::all_of(plan.axes.begin() + kY, plan.axes.end(), [&](const SpatialAxis& axis) {
          return axis.kernel == one.kernel && axis.stride == one.stride && axis.dilation == 1 &&
                 !axis.is_adaptive && !axis.has_empty_window();
        }))
      return &one;
  }
  return nullptr;
}

/// Reverses every spatial axis of the plan, for ties="last". The kernels always keep the first of
/// equal elements that they meet, and on reversed axes that is the last one in the caller's order.
void mirror(core::WindowPlan& plan) {
  for (SpatialAxis& axis : plan.axes) {
    plan.origin.add({axis.input_stride, {}, axis.origin_weight}, axis.length - 1);
    plan.origin.add({0, axis.output_stride, 0}, axis.outputs - 1);
    plan.origin.ordinal += (axis.kernel - 1) * axis.tap_weight;
    if (!axis.is_adaptive)
      axis.before = (axis.outputs - 1) * axis.stride - axis.before + axis.span() - axis.length;
    for (std::int64_t* step : {&axis.input_stride, &axis.output_stride[0], &axis.output_stride[1],
                               &axis.origin_weight, &axis.tap_weight})
      *step = -*step;
  }
}

/// Returns how many windows one item of pool_sliding can take: the number of consecutive windows
/// along kY that all have an input row in common, up to kMostSliding. Returns 1 if that kernel
/// cannot serve the plan.
std::int64_t sliding_windows(const core::WindowPlan& plan) {
  const SpatialAxis& y = plan.axes[kY];
  if (plan.axes[kZ].kernel != 1 || y.is_adaptive || y.dilation != 1) return 1;
  return std::min<std::int64_t>({(y.kernel - 1) / y.stride + 1, y.outputs, kMostSliding});
}

/// Removes the batch's innermost loop and returns it, if its step in the input is smaller than that
/// of the innermost spatial axis, as with channels-last data. The kernels give that loop to
/// neighbouring items, which then read neighbouring memory. Otherwise returns a loop of length 1.
core::Loop take_channels(const core::WindowPlan& plan, core::Loops& batch) {
  const SpatialAxis& inner = plan.axes[is_absent(plan.axes[kX]) ? kY : kX];
  if (batch.empty() || batch[0].step.input >= std::abs(inner.input_stride)) return {1, {}};
  const core::Loop channels = batch[0];
  std::rotate(batch.begin(), batch.begin() + 1, batch.end());
  batch.pop_back();
  return channels;
}

/// Returns a reduction with the same results as the pooling, if each plane has just one window and
/// that window is large. A pooling kernel would give the whole window to one item and leave most of
/// the device idle, whereas a reduction shares the window among many items.
std::optional<core::ReducePlan> as_reduction(core::PoolPlan plan) {
  constexpr std::int64_t kManyTaps = 256;
  const bool has_indices = plan.index_width() != 0;
  core::Loops taps;
  for (std::int64_t i = kX, count = 1; i >= kZ; count *= plan.axes[i--].kernel) {
    SpatialAxis& axis = plan.axes[i];
    if (axis.kernel > axis.length) return std::nullopt;
    taps.push_back({axis.kernel, {axis.kernel > 1 ? axis.dilation * axis.input_stride : 0}});
    if (!has_indices) axis.tap_weight = count;
  }
  // A reduction without indices ranks -0 below +0. So it cannot replace a pooling without indices
  // whose rule (`zeros_tie`) says that the two zeros are equal, and that their order decides.
  if (!core::are_indices_tap_numbers(plan) || core::iteration_count(taps) < kManyTaps ||
      (!has_indices && plan.key->zeros_tie))
    return std::nullopt;
  return core::ReducePlan(plan,
                          has_indices ? core::Returns::values_and_indices : core::Returns::values,
                          {plan.key}, plan.ties, plan.planes, taps, plan.origin);
}

class Pooling {
 public:
  Pooling(Launcher& launcher, const core::WindowPlan& plan, int family, const PoolParameters& p)
      : launcher_(launcher), plan_(plan), family_(family), p_(p) {
    for (std::size_t i = 0; i < plan.axes.size(); ++i) {
      const SpatialAxis& axis = plan.axes[i];
      if (axis.is_adaptive && core::Wide{axis.length} * (axis.outputs + 1) > INT64_MAX) {
        core::fail<DeviceError>(
            "on a device, an adaptive axis's two lengths must multiply to less than 2^63");
      }
      p_.axes[i] = {divisor_of(axis.length),
                    divisor_of(axis.outputs),
                    axis.kernel,
                    divisor_of(axis.stride),
                    divisor_of(axis.dilation),
                    axis.before,
                    axis.is_adaptive,
                    offsets_of({axis.input_stride, axis.output_stride, axis.origin_weight}),
                    axis.tap_weight,
                    {}};
    }
  }

  void run() {
    Whole whole{plan_, plan_.origin, plan_.planes, {}, 0};
    const core::Loop channels = take_channels(plan_, whole.batch);
    p_.channels = {divisor_of(channels.length), offsets_of(channels.step)};
    whole.within.push_back(channels);
    for (const SpatialAxis& axis : plan_.axes) {
      // Bound the coordinates that the kernels compute, so that 32-bit kernels are used only if
      // those fit. They include the padding, and up to kMostSliding windows beyond the last one.
      const auto outputs = static_cast<double>(axis.outputs + kMostSliding);
      const double reach = axis.is_adaptive ? outputs * static_cast<double>(axis.length)
                                            : outputs * static_cast<double>(axis.stride) +
                                                  static_cast<double>(axis.span()) +
                                                  static_cast<double>(axis.length);
      whole.largest_count += reach * static_cast<double>(std::abs(axis.tap_weight) + 1);
      whole.within.push_back({axis.length, {axis.input_stride, {}, axis.origin_weight}});
      whole.within.push_back({axis.outputs, {0, axis.output_stride, 0}});
    }
    for_each_piece(launcher_, whole, [&](const Piece& piece) { launch(piece); });
  }

 private:
  void launch(const Piece& piece) {
    const Program program{family_, static_cast<int>(plan_.input.width), piece.bits};
    const Limits limits = launcher_.limits(program);
    const bool is_forward = family_ == FAMILY_POOL;
    std::array<std::int64_t, 3> items{};
    p_.items = core::iteration_count(piece.batch) * p_.channels.length.value;
    for (std::size_t i = 0; i < items.size(); ++i) {
      items[i] = is_forward ? plan_.axes[i].outputs : plan_.axes[i].length;
      if (i != kY) p_.items *= items[i];
    }

    const char* name = is_forward ? "pool_windows" : "unpool_elements";
    p_.strip = 1;
    if (const Unrolled* unrolled = unrolled_for(plan_, piece)) {
      name = is_forward ? unrolled->pool : unrolled->unpool;
      if (!is_forward)
        items[kY] = core::divide_up(items[kY] + plan_.axes[kY].before, unrolled->stride);
      // The most windows in one item's strip. A longer strip spreads the cost of computing the
      // item's offsets over more windows, but leaves fewer items to keep the device busy.
      constexpr std::int64_t kStrip = 16;
      p_.strip = core::even_piece(items[kY], kStrip);
    } else if (is_forward && sliding_windows(plan_) >= kFewestSliding) {
      name = "pool_sliding";
      p_.strip = sliding_windows(plan_);
    }
    items[kY] = core::divide_up(items[kY], p_.strip);
    p_.items *= items[kY];
    for (std::size_t i = 0; i < items.size(); ++i) p_.axes[i].items = divisor_of(items[i]);
    p_.grid = piece.grid;
    set_loops(p_.grid, piece.batch);
    launcher_.launch_groups({name, program}, core::divide_up(p_.items, limits.group_size),
                            limits.group_size, p_, handles_of(plan_));
  }

  Launcher& launcher_;
  const core::WindowPlan& plan_;
  int family_;
  PoolParameters p_;
};

}  // namespace

void Launcher::run(const core::PoolPlan& given) {
  if (const auto reduction = as_reduction(given)) return run(*reduction);
  core::PoolPlan plan = given;
  if (plan.ties == Ties::last) mirror(plan);
  // pool_sliding saves work only where windows overlap along kY. So if windows are one row high and
  // more than kWideWindowStrides strides wide, which means that neighbours share most of their
  // elements, the axes are rotated to put the width at kY.
  constexpr std::int64_t kWideWindowStrides = 4;
  auto& [z, y, x] = plan.axes;
  if (is_absent(z) && y.kernel == 1 && x.kernel > kWideWindowStrides * x.stride)
    std::rotate(plan.axes.begin(), plan.axes.begin() + 1, plan.axes.end());
  PoolParameters p{};
  p.key = encoding_of(*plan.key);
  p.reporting = reporting_of(*plan.key, plan, plan.key->zeros_tie);
  p.reporting.nothing = device::in_top_bits(plan.key->worst, plan.key->width);
  Pooling(*this, plan, FAMILY_POOL, p).run();
}

void Launcher::run(const core::UnpoolPlan& plan) {
  const DType dtype = plan.input.dtype;
  PoolParameters p{};
  p.reporting.index_width[1] = plan.index_width();
  if (plan.overlap == core::Overlap::add) {
    if (dtype == DType::float64 && !limits().has_float64) {
      core::fail<DeviceError>("device '", device().name(),
                              "' cannot add float64 gradients: use float32");
    }
    p.overlap = dtype == DType::float16    ? kAddFloat16
                : dtype == DType::bfloat16 ? kAddBFloat16
                                           : kAddFloat;
  }
  Pooling(*this, plan, FAMILY_UNPOOL, p).run();
}

}  // namespace argpeak::gpu
