#include "cpu/pool/tile_layout.h"

#include <cmath>
#include <utility>

namespace argpeak::cpu {
namespace {

/// About the first-level cache. Smaller tiles lose more to their halos than they gain.
constexpr double kTileBytes = 32 * 1024;
constexpr std::int64_t kMostChannelBytes = 128;
/// Small windows cost less in one fold than axis by axis.
constexpr std::int64_t kMostTapsAtOnce = 9;
/// Doubling pays from this many strides in a window.
constexpr std::int64_t kFewestStridesToDouble = 6;
constexpr double kMostTapsInFold = 4;

std::int64_t halo(const core::WindowAxis& axis) { return (axis.span() - 1) / axis.stride; }

/// The fewest windows in a tile that are worth its halo.
std::int64_t least_side(const core::WindowAxis& axis) {
  constexpr std::int64_t kEnough = 32;
  return halo(axis) < kEnough / 4 ? 4 * halo(axis) : std::max(kEnough, halo(axis));
}

}  // namespace

std::optional<TileLayout> TileLayout::of(const PoolJob& job) {
  const auto& axes = job.plan.axes;
  const core::Wide position = job.largest_position();
  const auto is_adaptive = [](const core::WindowAxis& axis) { return axis.is_adaptive; };
  if (position >= core::Wide{1} << 61 || std::any_of(axes.begin(), axes.end(), is_adaptive))
    return std::nullopt;

  TileLayout layout{};
  layout.width = job.width;
  while (position >> (8 * layout.width) != 0) layout.width *= 2;
  BoxSize& size = layout.size;
  size.sides = pooled_lengths(job.plan);
  const std::int64_t channels = job.planes.channels.length;
  size.channels =
      channels * job.width < 2 * kMostChannelBytes ? channels : kMostChannelBytes / job.width;
  for (std::size_t i = 0; i < axes.size(); ++i)
    layout.phases[i] = std::min(axes[i].stride, axes[i].span());

  const auto keys = [&] {
    auto count = static_cast<double>(size.channels);
    for (std::size_t i = 0; i < axes.size(); ++i) {
      count *= static_cast<double>(layout.phases[i]) *
               static_cast<double>(size.sides[i] + halo(axes[i]));
    }
    return count;
  };
  const double budget = kTileBytes / static_cast<double>(layout.width);
  double tiles = job.output_count() / static_cast<double>(size.channels);
  for (std::size_t i = 0; i < axes.size(); ++i) {
    const auto slots =
        static_cast<double>(size.sides[i] + halo(axes[i])) * std::min(budget / keys(), 1.0);
    // Rows shorter than a few vectors would be mostly ends.
    const std::int64_t least = std::max(
        least_side(axes[i]), i == kX ? 4 * kMaxVectorBytes / (size.channels * job.width) : 1);
    size.sides[i] = even_piece(size.sides[i],
                               std::max(static_cast<std::int64_t>(slots) - halo(axes[i]), least));
    tiles /= static_cast<double>(size.sides[i]);
  }

  // Sparse taps and windows that are mostly padding go faster element by element.
  constexpr double kKeysPerElement = 8;
  constexpr double kWideWindow = 64;
  const bool is_large = keys() > 64 * budget;
  if (tiles * keys() > kKeysPerElement * job.output_count() * job.window_elements() ||
      (is_large && job.window_elements() < kWideWindow)) {
    return std::nullopt;
  }
  if (!job.planes.others.empty()) {
    size.planes =
        even_piece(job.planes.others[0].length, static_cast<std::int64_t>(budget / keys()));
  }

  std::int64_t stride = size.channels;
  for (const std::size_t i : {kX, kY, kZ}) {
    layout.slots[i] = size.sides[i] + halo(axes[i]);
    layout.slot_stride[i] = std::exchange(stride, stride * layout.slots[i]);
    // Loads that span two cache lines take twice as long, which outweighs a little waste.
    const std::int64_t aligned = core::round_up(stride, vector_lanes(job.target, layout.width));
    if (i == kX && aligned * 5 <= stride * 6) stride = aligned;
  }
  layout.plane_stride = stride;
  // Whole vectors in a phase keep the loads of unshifted taps aligned.
  stride = layout.folded = core::round_up(stride * size.planes, kMaxVectorBytes / job.width);
  for (const std::size_t i : {kZ, kY, kX}) {
    // The x phases are staged side by side, so each needs room to overrun.
    if (i == kX && layout.phases[kX] > 1) stride += kMaxVectorBytes / job.width;
    layout.phase_stride[i] = std::exchange(stride, stride * layout.phases[i]);
  }
  layout.staged = stride;
  return layout;
}

FoldProgram::FoldProgram(const PoolJob& job, const TileLayout& layout)
    : job_(job), layout_(layout), reach_(layout.staged * layout.width) {
  const auto& axes = job.plan.axes;
  if (axes[kZ].kernel * axes[kY].kernel * axes[kX].kernel <= kMostTapsAtOnce &&
      layout.staged != layout.folded) {
    fold_at_once();
    return;
  }
  // Rows first, so that ties go by C order.
  for (const std::size_t axis : {kX, kY, kZ}) {
    const core::WindowAxis& along = axes[axis];
    if ((along.dilation == 1 || along.stride == 1) &&
        along.kernel / along.stride >= kFewestStridesToDouble) {
      fold_by_doubling(axis);
    } else if (axes[axis].kernel > 1) {
      fold_axis(axis);
    }
  }
  if (folds_.empty()) fold_axis(kX);
}

Tap FoldProgram::tap_along(std::size_t axis, std::int64_t tap) const {
  const core::SpatialAxis& along = job_.plan.axes[axis];
  const std::int64_t distance = tap * along.dilation;
  const std::int64_t keys = distance % along.stride * layout_.phase_stride[axis] +
                            distance / along.stride * layout_.slot_stride[axis];
  return {keys * layout_.width, along.index_of({}, tap), !folds_.empty()};
}

void FoldProgram::fold_at_once() {
  const auto& axes = job_.plan.axes;
  std::vector<Tap> taps;
  for_each_point({{{0, axes[kZ].kernel}, {0, axes[kY].kernel}, {0, axes[kX].kernel}}},
                 [&](const Spatial<std::int64_t>& tap) {
                   Tap& sum = taps.emplace_back();
                   for (std::size_t axis = 0; axis < tap.size(); ++axis) {
                     const Tap part = tap_along(axis, tap[axis]);
                     sum.offset += part.offset;
                     sum.position += part.position;
                   }
                 });
  add(0, layout_.folded, std::move(taps));
}

void FoldProgram::fold_axis(std::size_t axis) {
  std::vector<Tap> taps;
  taps.reserve(static_cast<std::size_t>(job_.plan.axes[axis].kernel));
  for (std::int64_t tap = 0; tap < job_.plan.axes[axis].kernel; ++tap)
    taps.push_back(tap_along(axis, tap));
  add(0, layout_.phase_stride[axis], std::move(taps));
}

/// Folds each stride's taps into a block, then blocks into ever longer, overlapping runs of them.
/// That happens in the last phase, because the taps after the last block need the others.
void FoldProgram::fold_by_doubling(std::size_t axis) {
  const core::SpatialAxis& along = job_.plan.axes[axis];
  const std::int64_t count = layout_.phase_stride[axis];
  const std::int64_t last_phase = (along.stride - 1) * count * layout_.width;
  const std::int64_t blocks = along.kernel / along.stride;
  std::vector<Tap> block;
  std::vector<Tap> rest;
  for (std::int64_t tap = 0; tap < along.stride; ++tap) {
    block.push_back(tap_along(axis, tap));
    if (blocks * along.stride + tap < along.kernel)
      rest.push_back(tap_along(axis, blocks * along.stride + tap));
  }
  if (along.stride > 1) add(last_phase, count, std::move(block));

  const double rounds =
      std::ceil(std::log(static_cast<double>(blocks)) / std::log(kMostTapsInFold));
  const auto growth = static_cast<std::int64_t>(
      std::ceil(std::pow(static_cast<double>(blocks), 1 / rounds) - 1e-9));
  for (std::int64_t run = 1; run < blocks; run *= growth) {
    const std::int64_t longer = std::min(run * growth, blocks);
    std::vector<Tap> taps;
    for (std::int64_t start = 0; start < longer; start += run) {
      taps.push_back(tap_along(axis, std::min(start, longer - run) * along.stride));
      taps.back().offset += last_phase;
    }
    if (longer == blocks) taps.insert(taps.end(), rest.begin(), rest.end());
    add(longer == blocks ? 0 : last_phase, count, std::move(taps));
  }
}

void FoldProgram::add(std::int64_t to, std::int64_t count, std::vector<Tap> taps) {
  if (job_.prefers_last) std::reverse(taps.begin(), taps.end());
  for (const Tap& tap : taps) reach_ = std::max(reach_, tap.offset + count * layout_.width);
  folds_.push_back({to, count * layout_.width, taps_.emplace_back(std::move(taps))});
}

}  // namespace argpeak::cpu
