// Walks the output a row at a time, and hands runs of windows that have one shape to the kernel.
#include "cpu/pool/in_place.h"

namespace argpeak::cpu {
namespace {

constexpr double kMostTaps = 4096;

bool suits(const PoolJob& job) {
  const core::Loop& channels = job.planes.channels;
  const core::Offsets adjacent{
      job.width, {job.width, job.plan.index_width()}, channels.step.ordinal};
  double stride = 1;
  bool is_adaptive = false;
  for (const core::SpatialAxis& axis : job.plan.axes) {
    stride *= static_cast<double>(axis.outputs == 1 ? axis.kernel : axis.stride);
    is_adaptive |= axis.is_adaptive;
  }
  // Where windows overlap much, folding axis by axis reads less.
  const double taps = job.window_elements();
  return channels.step == adjacent && channels.length >= vector_lanes(job.target, job.width) &&
         positions_fit(job) && taps <= kMostTaps &&
         (is_adaptive || taps <= std::max(16.0, 6 * stride));
}

class ChannelWalker : public InPlace<ChannelRun> {
 public:
  ChannelWalker(const PoolJob& given, const BoxSize& size)
      : InPlace(given, channel_kernel(given.target, given.rule, false, given.with_indices()),
                channel_kernel(given.target, given.rule, true, given.with_indices()),
                size.sides[kX] * size.channels, size.channels, given.planes.channels.step.ordinal),
        inner_(x().is_adaptive ? Range{0, 0} : x().inner_outputs()) {}

  void visit(Box box) {
    const std::int64_t lanes = vector_lanes(job.target, job.width);
    if (box.channels < lanes) {  // Doing some channels twice writes the same results again.
      box.first.add(job.planes.channels.step, box.channels - lanes);
      box.channels = lanes;
    }
    for_each_alike(box.ranges[kX], inner_, [&](Range windows) {
      run(box, {box.ranges[kZ].begin, box.ranges[kY].begin, windows.begin}, windows.size());
    });
  }

 private:
  static constexpr std::int64_t kLookahead = 2048;

  const core::SpatialAxis& x() const { return job.plan.axes[kX]; }

  void run(const Box& box, const Spatial<std::int64_t>& window, std::int64_t windows) {
    const Spatial<core::Taps> taps = taps_of(job.plan, window);
    const core::Offsets first = at_tap(job.plan, at_window(job.plan, box.first, window), taps,
                                       {taps[kZ].begin, taps[kY].begin, taps[kX].begin});
    const std::int64_t stride = windows > 1 ? x().stride : 0;
    const ChannelRun run{.input = job.input + first.input,
                         .input_stride = stride * x().input_stride,
                         .windows = windows,
                         .channels = box.channels,
                         .taps = list_taps({taps[kZ].count(), taps[kY].count(), taps[kX].count()}),
                         .values = job.outputs[0] + first.output[0],
                         .values_stride = x().output_stride[0],
                         .positions = nullptr,
                         .lookahead = kLookahead};
    pool(run, first.output[1], {nullptr, 0, nullptr, x().output_stride[1], windows, box.channels},
         {first.ordinal, stride * x().origin_weight, nullptr});
  }

  Range inner_;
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
  walk_boxes<ChannelWalker>(job, size, core::divide_up(all, channels));
  return true;
}

}  // namespace argpeak::cpu
