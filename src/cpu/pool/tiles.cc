// Runs each tile: stages its keys, folds them, and has the results written.
#include <deque>

#include "cpu/float_unit.h"
#include "cpu/pool/tile_layout.h"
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
        writer_(job_, layout_, plane_step) {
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
    const bool lost_zero_sign = stage(box, keys);
    if (is_widened_)
      resize_kernel(job_.target, job_.width, layout_.width)(keys, wide, layout_.staged);
    for (const Fold& fold : program_.folds()) fold_(fold, wide, positions);
    if (is_widened_)
      resize_kernel(job_.target, layout_.width, job_.width)(wide, keys, layout_.folded);
    return writer_.write(box, {keys, positions, as_floats_, lost_zero_sign}, kernels_);
  }

  /// A phase's slots that are in the input, and the first one's offset there.
  struct Inside {
    Range slots;
    std::int64_t offset;
  };

  Inside inside(const Box& box, std::size_t i, std::int64_t phase) const {
    const core::SpatialAxis& axis = job_.plan.axes[i];
    const std::int64_t first = box.ranges[i].begin * axis.stride - axis.before + phase;
    const auto slots_before = [&](std::int64_t coordinate) {
      const std::int64_t distance = std::max<std::int64_t>(coordinate - first, 0);
      if (axis.stride <= 2)
        return std::min((distance + axis.stride - 1) >> (axis.stride - 1), layout_.slots[i]);
      return std::min(core::divide_up(distance, axis.stride), layout_.slots[i]);
    };
    const Range slots{slots_before(0), slots_before(axis.length)};
    return {slots, slots.size() > 0 ? (first + slots.begin * axis.stride) * axis.input_stride : 0};
  }

  /// Goes through the keys in ascending order, because the kernels write past their ends.
  bool stage(const Box& box, std::byte* keys) const {
    const auto& axes = job_.plan.axes;
    const std::int64_t width = job_.width;
    const auto input_step = [&](std::size_t i, const Inside& part) {
      return part.slots.size() > 1 ? axes[i].stride * axes[i].input_stride : 0;
    };
    bool lost_zero_sign = false;
    std::byte* staged_to = keys;
    for (std::int64_t px = 0; px < layout_.phases[kX]; ++px) {
      const Inside x = inside(box, kX, px);
      for (std::int64_t py = 0; py < layout_.phases[kY] && x.slots.size() > 0; ++py) {
        const Inside y = inside(box, kY, py);
        Staging staging{{nullptr, input_step(kY, y), nullptr, layout_.slot_stride[kY] * width,
                         y.slots.size(), x.slots.size()},
                        input_step(kX, x),
                        box.channels,
                        layout_.size.channels,
                        job_.planes.channels.step.input,
                        x.slots.begin * layout_.slot_stride[kX] * width,
                        job_.input_end,
                        px == 0 ? kLookahead : 0};
        for (std::int64_t pz = 0; pz < layout_.phases[kZ] && y.slots.size() > 0; ++pz) {
          const Inside z = inside(box, kZ, pz);
          const std::int64_t phase = px * layout_.phase_stride[kX] + py * layout_.phase_stride[kY] +
                                     pz * layout_.phase_stride[kZ];
          for (std::int64_t plane = 0; plane < box.planes; ++plane) {
            const std::byte* from = job_.input + (box.first.input + plane * plane_step_.input +
                                                  x.offset + y.offset + z.offset);
            for (std::int64_t slot = z.slots.begin; slot < z.slots.end; ++slot) {
              staging.rows.from = from + (slot - z.slots.begin) * input_step(kZ, z);
              staging.rows.to = keys + width * (phase + plane * layout_.plane_stride +
                                                slot * layout_.slot_stride[kZ] +
                                                y.slots.begin * layout_.slot_stride[kY]);
              if (staging.rows.to != staged_to)
                kernels_.pad(staged_to, staging.rows.to - staged_to);
              lost_zero_sign |= kernels_.stage(staging, job_.rule);
              staged_to = staging.rows.to + staging.rows.count * staging.rows.to_stride;
            }
          }
        }
      }
    }
    kernels_.pad(staged_to, keys + layout_.staged * width - staged_to);
    return lost_zero_sign;
  }

  static constexpr std::int64_t kLookahead = 16384;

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
  Scratch scratch_;
  TileWriter writer_;
};

}  // namespace

bool pool_tiles(const PoolJob& job) {
  const std::optional<TileLayout> layout = TileLayout::of(job);
  if (!layout) return false;
  const FoldProgram program(job, *layout);
  const Boxes boxes(job.plan, job.planes, pooled_lengths(job.plan), layout->size);
  // Staging, folding and writing take a few times as long as reading.
  const double work = 4.0 * static_cast<double>(layout->staged / layout->folded * layout->width);
  const int workers = static_cast<int>(std::min<std::int64_t>(job.workers(work), boxes.count()));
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
