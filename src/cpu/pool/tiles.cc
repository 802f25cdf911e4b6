// Runs each tile: stages its keys, folds them, and has the results written.
#include <deque>

#include "cpu/float_unit.h"
#include "cpu/pool/tile_layout.h"
#include "cpu/pool/tile_stager.h"
#include "cpu/pool/tile_writer.h"
#include "cpu/scratch.h"

namespace argpeak::cpu {
namespace {

class alignas(kCacheLine) TileRunner {
 public:
  TileRunner(const PoolJob& job, const TileLayout& layout, const FoldProgram& program,
             const core::Offsets& plane_step)
      : job_(job),
        layout_(layout),
        program_(program),
        plane_step_(plane_step),
        is_widened_(layout.width != job.width),
        buffer_bytes_(core::round_up(program.reach() + kOverrun, kCacheLine)),
        scratch_(buffer_bytes_ * (is_widened_          ? 3
                                  : job.with_indices() ? 2
                                                       : 1)),
        stager_(job_, layout_, plane_step),
        writer_(job_, layout_, plane_step) {
    plan_prefetches();
    // With one tap nothing is compared, so no NaN would be noticed.
    use_keys(has_float_keys(job.target, job.rule) && !is_widened_ &&
             program.folds()[0].taps.size() > 1);
  }

  /// The folds read the slack between phases, which must hold no NaN.
  void clear() {
    std::fill_n(scratch_.data(), buffer_bytes_ * (job_.with_indices() ? 2 : 1), std::byte{0});
  }

  void run(const Box& box) {
    if (as_floats_) {
      const FloatUnit unit;
      const bool is_doubtful = run_once(box).negative_zero && !job_.with_indices();
      if (!is_doubtful && !unit.saw_nan()) return;
      use_keys(false);
    }
    run_once(box);
  }

 private:
  void use_keys(bool as_floats) {
    as_floats_ = as_floats;
    kernels_ = tile_kernels(job_.target, job_.rule, as_floats);
    fold_ = fold_kernel(job_.target, layout_.width, as_floats, job_.with_indices());
  }

  Surprises run_once(const Box& box) {
    std::byte* wide = scratch_.data();
    std::byte* positions = job_.with_indices() ? wide + buffer_bytes_ : nullptr;
    std::byte* keys = is_widened_ ? wide + 2 * buffer_bytes_ : wide;
    const bool lost_zero_sign = stager_.stage(box, keys, kernels_, lines_[0] == 0 ? kLookahead : 0);
    if (is_widened_)
      resize_kernel(job_.target, job_.width, layout_.width)(keys, wide, layout_.staged);
    Prefetches prefetches = upcoming(box);
    for (const Fold& fold : program_.folds()) fold_(fold, wide, positions, prefetches);
    if (is_widened_)
      resize_kernel(job_.target, layout_.width, job_.width)(wide, keys, layout_.folded);
    return writer_.write(box, {keys, positions, as_floats_, lost_zero_sign}, kernels_);
  }

  /// Plans to prefetch each of the input and the outputs if the tile has one stretch of it.
  void plan_prefetches() {
    const BoxSize& size = layout_.size;
    std::int64_t rounds = 0;
    for (const Fold& fold : program_.folds()) rounds += core::divide_up(fold.bytes, kOverrun);
    for (std::size_t i = 0; i < lines_.size(); ++i) {
      const auto step = [&](const core::Offsets& offsets) {
        return i == 0 ? offsets.input : offsets.output[i - 1];
      };
      std::int64_t bytes = size.channels * (i == 2 ? job_.plan.index_width() : job_.width);
      bool is_stretch =
          size.channels == 1 || step(job_.planes.channels.step) * size.channels == bytes;
      const auto extend = [&](std::int64_t count, std::int64_t stride) {
        is_stretch = is_stretch && (count == 1 || stride == bytes);
        bytes *= count;
      };
      for (const std::size_t a : {kX, kY, kZ}) {
        const core::SpatialAxis& axis = job_.plan.axes[a];
        const std::int64_t covered =
            size.sides[a] == axis.outputs ? axis.length : size.sides[a] * axis.stride;
        extend(i == 0 ? covered : size.sides[a], step({axis.input_stride, axis.output_stride, 0}));
      }
      extend(size.planes, step(plane_step_));
      // More than the caches hold would only push the tile out.
      if (is_stretch && bytes <= 4 * buffer_bytes_)
        lines_[i] = core::divide_up(bytes / kCacheLine, rounds);
      if (i == 0) input_bytes_ = bytes;
    }
  }

  Prefetches upcoming(const Box& box) const {
    const Spatial<std::int64_t> window{box.ranges[kZ].begin, box.ranges[kY].begin,
                                       box.ranges[kX].begin};
    core::Offsets first = at_window(job_.plan, box.first, window);
    for (std::size_t i = 0; i < window.size(); ++i) {
      first.input += std::min(window[i] * job_.plan.axes[i].stride, job_.plan.axes[i].length - 1) *
                     job_.plan.axes[i].input_stride;
    }
    return {{{job_.input + first.input, input_bytes_, lines_[0]},
             {job_.outputs[0], first.output[0], lines_[1]},
             {job_.outputs[1], first.output[1], lines_[2]}}};
  }

  static constexpr std::int64_t kLookahead = 4096;

  // Copies, because the originals share cache lines with the calling thread's stack.
  PoolJob job_;
  TileLayout layout_;
  const FoldProgram& program_;
  core::Offsets plane_step_;
  bool is_widened_;
  bool as_floats_ = false;
  TileKernels kernels_{};
  FoldKernel fold_ = nullptr;
  std::int64_t buffer_bytes_;
  std::int64_t input_bytes_ = 0;
  std::array<std::int64_t, 3> lines_{};
  Scratch scratch_;
  TileStager stager_;
  TileWriter writer_;
};

}  // namespace

bool pool_tiles(const PoolJob& job) {
  const std::optional<TileLayout> layout = TileLayout::of(job);
  if (!layout) return false;
  const FoldProgram program(job, *layout);
  const Boxes boxes(job.plan, job.planes, pooled_lengths(job.plan), layout->size);
  // Staging, folding and writing take a few times as long as reading.
  const std::int64_t work = 4 * layout->staged / layout->folded * layout->width;
  const int workers = static_cast<int>(
      std::min<std::int64_t>(job.workers(static_cast<double>(work)), boxes.count()));
  std::deque<TileRunner> runners;
  for (int i = 0; i < workers; ++i) runners.emplace_back(job, *layout, program, boxes.plane_step());
  for_each_share(workers, boxes.count(), [&](int worker, Range share) {
    TileRunner& runner = runners[worker];
    runner.clear();
    Boxes(boxes).for_each(share, [&](const Box& box) { runner.run(box); });
  });
  return true;
}

}  // namespace argpeak::cpu
