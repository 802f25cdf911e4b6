// Walks the output a row at a time, and hands runs of windows that have one shape to the kernel.
#include <vector>

#include "cpu/float_unit.h"
#include "cpu/pool/boxes.h"
#include "cpu/pool/job.h"
#include "cpu/pool/kernels.h"

namespace argpeak::cpu {
namespace {

/// A run's positions and index offsets stay in the first-level cache.
constexpr std::int64_t kRunLanes = 1024;
constexpr double kMostTaps = 4096;

bool suits(const PoolJob& job) {
  const core::Loop& channels = job.planes.channels;
  const core::Offsets adjacent{job.width, {job.width, job.plan.index_width}, channels.step.rank};
  double stride = 1;
  bool is_adaptive = false;
  for (const core::SpatialAxis& axis : job.plan.axes) {
    stride *= static_cast<double>(axis.outputs == 1 ? axis.kernel : axis.stride);
    is_adaptive |= axis.is_adaptive;
  }
  // Where windows overlap much, folding axis by axis reads less.
  const double taps = job.window_elements();
  return channels.step == adjacent && channels.length >= vector_lanes(job.target, job.width) &&
         job.largest_position() < (core::Wide{1} << (8 * job.width)) - 1 &&
         job.largest_position() < INT64_MAX && taps <= kMostTaps &&
         (is_adaptive || taps <= std::max(16.0, 6 * stride));
}

class Walker {
 public:
  Walker(const PoolJob& job, const BoxSize& size)
      : job_(job),
        inner_(x().is_adaptive ? Range{0, 0} : x().inner_outputs()),
        exact_(channel_kernel(job.target, job.rule, false, job.with_indices())),
        as_floats_(has_float_keys(job.target, job.rule)
                       ? channel_kernel(job.target, job.rule, true, job.with_indices())
                       : nullptr) {
    taps_.reserve(static_cast<std::size_t>(job.window_elements()));
    if (!job.with_indices()) return;
    number_ = index_kernel(job.target, job.width, job.plan.index_width);
    positions_.resize(static_cast<std::size_t>(size.sides[kX] * size.channels * job.width));
    for (std::int64_t i = 0; i < size.channels; ++i)
      offsets_.push_back(i * job.planes.channels.step.rank);
  }

  void visit(Box box) {
    const std::int64_t lanes = vector_lanes(job_.target, job_.width);
    if (box.channels < lanes) {  // Doing some channels twice writes the same results again.
      box.first.add(job_.planes.channels.step, box.channels - lanes);
      box.channels = lanes;
    }
    const Range row = box.ranges[kX];
    for (std::int64_t at = row.begin; at < row.end;) {
      const bool is_inner = at >= inner_.begin && at < inner_.end;
      const std::int64_t windows = is_inner ? std::min(inner_.end, row.end) - at : 1;
      run(box, {box.ranges[kZ].begin, box.ranges[kY].begin, at}, windows);
      at += windows;
    }
  }

 private:
  const core::SpatialAxis& x() const { return job_.plan.axes[kX]; }

  /// Offsets and positions count from the window's first tap in the input.
  void list_taps(const Spatial<core::Taps>& taps) {
    Spatial<Range> counts;
    for (std::size_t i = 0; i < counts.size(); ++i) counts[i] = {0, taps[i].end - taps[i].begin};
    if (counts == listed_) return;
    listed_ = counts;
    taps_.clear();
    for_each_point(counts, [&](const Spatial<std::int64_t>& tap) {
      const core::Offsets offsets = at_tap(job_.plan, {}, {}, tap);
      bool is_new = true;
      for (std::size_t i = 0; i < tap.size(); ++i)
        is_new &= counts[i].end - tap[i] <= job_.plan.axes[i].stride;
      taps_.push_back({.offset = offsets.input, .position = offsets.rank, .is_new = is_new});
    });
    if (job_.prefers_last) std::reverse(taps_.begin(), taps_.end());
  }

  void run(const Box& box, const Spatial<std::int64_t>& window, std::int64_t windows) {
    const core::PoolPlan& plan = job_.plan;
    const Spatial<core::Taps> taps = taps_of(plan, window);
    list_taps(taps);
    const core::Offsets first = at_tap(plan, at_window(plan, box.first, window), taps,
                                       {taps[kZ].begin, taps[kY].begin, taps[kX].begin});
    const std::int64_t stride = windows > 1 ? x().stride : 0;
    const ChannelRun run{.input = job_.input + first.input,
                         .input_stride = stride * x().input_stride,
                         .windows = windows,
                         .channels = box.channels,
                         .taps = taps_,
                         .values = job_.outputs[0] + first.output[0],
                         .values_stride = x().output_stride[0],
                         .positions = positions_.data(),
                         .lookahead = kLookahead};
    const bool has_omitted =
        !fold_as_floats(run) && exact_(run, job_.rule).nan && job_.rule.omits_nan;
    if (!job_.with_indices()) return;

    const Runs indices{positions_.data(),
                       box.channels * job_.width,
                       job_.outputs[1] + first.output[1],
                       x().output_stride[1],
                       windows,
                       box.channels};
    number_(indices, {first.rank, stride * x().origin_weight, offsets_.data()});
    if (has_omitted) mark_missing(indices);
  }

  bool fold_as_floats(const ChannelRun& run) {
    if (as_floats_ == nullptr) return false;
    const FloatUnit unit;
    const bool is_doubtful = as_floats_(run, job_.rule).negative_zero && !job_.with_indices();
    if (is_doubtful || unit.saw_nan()) as_floats_ = nullptr;
    return as_floats_ != nullptr;
  }

  void mark_missing(const Runs& indices) const {
    for (std::int64_t run = 0; run < indices.count; ++run) {
      for (std::int64_t i = 0; i < indices.length; ++i) {
        if (core::load_index(indices.from + run * indices.from_stride + i * job_.width, job_.width,
                             true) != -1)
          continue;
        core::store_index(indices.to + run * indices.to_stride + i * job_.plan.index_width,
                          job_.plan.index_width, -1);
      }
    }
  }

  static constexpr std::int64_t kLookahead = 2048;

  PoolJob job_;
  Range inner_;
  ChannelKernel exact_;
  /// Null once it has failed.
  ChannelKernel as_floats_;
  IndexKernel number_ = nullptr;
  Spatial<Range> listed_{};
  std::vector<Tap> taps_;
  std::vector<std::byte> positions_;
  std::vector<std::int64_t> offsets_;
};

}  // namespace

bool pool_channels(const PoolJob& job) {
  if (!suits(job)) return false;
  const std::int64_t lanes = vector_lanes(job.target, job.width);
  // A last piece under a vector overlaps the one before, so only one worker may have the two.
  const std::int64_t all = job.planes.channels.length;
  const std::int64_t channels =
      all <= kRunLanes ? all : core::round_up(even_piece(all, kRunLanes), lanes);
  const std::int64_t row = job.plan.axes[kX].outputs;
  const std::int64_t most = job.with_indices() ? kRunLanes : 16 * kRunLanes;
  const BoxSize size{{1, 1, even_piece(row, most / channels)}, channels};
  const Boxes boxes(job.plan, job.planes, pooled_lengths(job.plan), size);
  const std::int64_t pieces = core::divide_up(all, channels);

  const int workers = job.workers();
  std::vector<Walker> walkers;
  walkers.reserve(static_cast<std::size_t>(workers));
  for (int i = 0; i < workers; ++i) walkers.emplace_back(job, size);
  for_each_share(workers, boxes.count() / pieces, [&](int worker, Range share) {
    boxes.for_each({share.begin * pieces, share.end * pieces},
                   [&](const Box& box) { walkers[worker].visit(box); });
  });
  return true;
}

}  // namespace argpeak::cpu
