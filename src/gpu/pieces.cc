// Cuts a job into pieces that each fit a kernel launch, by halving one of its batch's loops until
// they do. The batch is the job's independent parts, such as rows, and `within` is the loops inside
// one part. A piece runs with 32-bit offsets if it can, because that is faster than with 64. An
// ordinal is an element's number, from which its index follows.
#include "gpu/pieces.h"

#include <algorithm>
#include <cmath>

namespace argpeak::gpu {
namespace {

using core::Loop;
using core::Loops;

/// Returns the loops' reach: the sum of length * |step| over them, for whichever of the input, the
/// two outputs and the ordinal has the largest sum. It is a double so that it cannot overflow.
double reach_of(std::span<const Loop> loops) {
  std::array<double, 4> sums{};
  for (const auto& [length, step] : loops) {
    const std::array steps{step.input, step.output[0], step.output[1], step.ordinal};
    for (std::size_t i = 0; i < sums.size(); ++i)
      sums[i] += static_cast<double>(length) * std::abs(static_cast<double>(steps[i]));
  }
  return *std::max_element(sums.begin(), sums.end());
}

double reach_of(const Loops& loops) { return reach_of({loops.begin(), loops.size()}); }

bool is_aligned(const Whole& whole, core::Offsets bits) {
  for (const Loops* loops : {&whole.batch, &whole.within}) {
    for (const Loop& loop : *loops) {
      bits.input |= loop.step.input;
      bits.output[0] |= loop.step.output[0];
      bits.output[1] |= loop.step.output[1];
    }
  }
  const auto& [first, second] = whole.buffers.outputs;
  return bits.input % whole.buffers.input.width == 0 && bits.output[0] % first.width == 0 &&
         (second.width == 0 || bits.output[1] % second.width == 0);
}

class Cutter {
 public:
  Cutter(Launcher& launcher, const Whole& whole, const std::function<void(const Piece&)>& run)
      : run_(run),
        most_(static_cast<double>(launcher.limits().most_in_32_bits)),
        within_(reach_of(whole.within)) {
    const core::Buffers& buffers = whole.buffers;
    origin_ = whole.origin;
    origin_.add({buffers.input.offset, {buffers.outputs[0].offset, buffers.outputs[1].offset}, 0},
                1);
    const auto alignment = [&](const core::Buffer& buffer, std::int64_t offset) {
      return buffer.handle != nullptr ? launcher.alignment(buffer.handle, offset) : alignment_of(0);
    };
    const core::Offsets bits{alignment(buffers.input, origin_.input),
                             {alignment(buffers.outputs[0], origin_.output[0]),
                              alignment(buffers.outputs[1], origin_.output[1])}};
    is_aligned_ = is_aligned(whole, bits);

    // Each piece counts its byte offsets from its own start, so cutting makes them smaller.
    // Ordinals still count from the start of the whole job, so the largest must fit 32 bits without
    // any cut.
    double ordinals = std::abs(static_cast<double>(origin_.ordinal));
    for (const Loops* loops : {&whole.batch, &whole.within}) {
      for (const auto& [length, step] : *loops)
        ordinals += static_cast<double>(length) * std::abs(static_cast<double>(step.ordinal));
    }
    // If a single part, such as one row, reaches over half of the 32-bit limit, cutting would leave
    // a launch for every part. Such a job therefore gets 32-bit offsets only if it fits without a
    // cut.
    const bool has_room = within_ <= most_ / 2 || within_ + reach_of(whole.batch) <= most_;
    in_32_bits_ = is_aligned_ && buffers.mask.handle == nullptr && has_room &&
                  std::max(ordinals, whole.largest_count) <= most_ &&
                  whole.batch.size() <= kMostLoopsIn32Bits;
  }

  void run(const Loops& batch) const { cut(batch, origin_); }

 private:
  void cut(const Loops& batch, const core::Offsets& origin) const {
    const bool is_deep = batch.size() > kMostLoops;
    if (!is_deep && !(in_32_bits_ && within_ + reach_of(batch) > most_)) {
      Grid grid{};
      grid.is_aligned = is_aligned_ ? 1 : 0;
      grid.origin = offsets_of(origin);
      return run_({batch, origin, grid, in_32_bits_ ? 32 : 64});
    }
    // If there are too many loops, halve the shortest, because it takes the fewest halvings to
    // reach length 1 and be dropped. If the offsets are too large, halve the loop with the largest
    // reach.
    const Loop* halved =
        std::min_element(batch.begin(), batch.end(), [&](const Loop& a, const Loop& b) {
          return is_deep ? a.length < b.length : reach_of({&a, 1}) > reach_of({&b, 1});
        });
    core::Offsets start = origin;
    for (const std::int64_t length : {halved->length / 2, halved->length - halved->length / 2}) {
      Loops half;
      for (const Loop& loop : batch) {
        if (&loop != halved) half.push_back(loop);
        if (&loop == halved && length > 1) half.push_back({length, loop.step});
      }
      cut(half, start);
      start.add(halved->step, length);
    }
  }

  const std::function<void(const Piece&)>& run_;
  double most_;
  double within_;
  core::Offsets origin_;
  bool is_aligned_;
  bool in_32_bits_;
};

}  // namespace

void for_each_piece(Launcher& launcher, const Whole& whole,
                    const std::function<void(const Piece&)>& run) {
  Cutter(launcher, whole, run).run(whole.batch);
}

}  // namespace argpeak::gpu
