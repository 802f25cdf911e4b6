// Measures the prominences and widths of a signal's peaks, as SciPy does. A peak's "base" on each
// side is the lowest sample before the signal rises above the peak. Its prominence is its height
// above the higher base. Its width is measured where the signal crosses a given level below the
// peak.
//
// Both need a "walk" outwards from the peak until a sample is too high or too low, which may be far
// away. So the signal is first summarised in a "pyramid": the lowest and the highest sample of each
// block of 16 samples, of 256, and so on. A walk skips every block in which it cannot end, and so
// takes only a few steps on each level of the pyramid, however far it goes.
#include <algorithm>
#include <bit>
#include <cmath>
#include <vector>

#include "cpu/extrema/extrema.h"
#include "cpu/reduce/reduce.h"
#include "cpu/threads/threads.h"
#include "system/float_unit.h"

namespace argpeak::cpu {
namespace {

/// A block holds 2^kLevelBits blocks of the level below. Level 0 is the samples themselves.
constexpr int kLevelBits = 4;

/// The lowest and the highest sample of each block, on every level. The search for a peak's base
/// must stop at a NaN, just as it stops at a higher sample. So a block that holds a NaN has NaN as
/// its highest sample, which keeps that search from skipping it. A block's lowest sample ignores
/// NaNs.
class Pyramid {
 public:
  explicit Pyramid(std::span<const double> signal)
      : lowest_{signal.data()}, highest_{signal.data()} {
    for (std::int64_t count = std::ssize(signal) >> kLevelBits; count > 0; count >>= kLevelBits) {
      lowest_.push_back(blocks_of(lowest_.back(), count, Order::min, Nan::omit));
      highest_.push_back(blocks_of(highest_.back(), count, Order::max, Nan::propagate));
    }
  }

  /// Walks from `from` towards `end`, with a `direction` of 1 or -1. Returns the position of the
  /// first sample that `passes` rejects, or `end` if it rejects none before that. passes(lowest,
  /// highest, position) is given the extremes of a block that the walk enters at `position`, and
  /// returns whether the walk may skip that whole block. A single sample counts as a block of one.
  template <typename Passes>
  std::int64_t walk(std::int64_t from, std::int64_t end, std::int64_t direction,
                    const Passes& passes) const {
    while (from != end) {
      const auto boundary = static_cast<std::uint64_t>(direction > 0 ? from : from + 1);
      const auto room = static_cast<std::uint64_t>((end - from) * direction);
      // Try the largest block that starts here and fits before `end`, and then ever smaller ones.
      int level = std::min(std::countr_zero(boundary), 63 - std::countl_zero(room)) / kLevelBits;
      for (; !passes(at(lowest_, level, from), at(highest_, level, from), from); --level) {
        if (level == 0) return from;
      }
      from += direction * (std::int64_t{1} << level * kLevelBits);
    }
    return end;
  }

 private:
  static double at(const std::vector<const double*>& levels, int level, std::int64_t position) {
    return levels[level][position >> level * kLevelBits];
  }

  const double* blocks_of(const double* samples, std::int64_t count, Order order, Nan nan) {
    const Tensor& results = memory_.emplace_back(DType::float64, Dims(count));
    constexpr std::int64_t kBlock = 1 << kLevelBits;
    core::Loops blocks;
    core::Loops elements;
    blocks.push_back({count, {8 * kBlock, {8, 0}}});
    elements.push_back({kBlock, {8}});
    run(core::ReducePlan(
        {View(samples, Dims(count, kBlock)), results, nullptr}, core::Returns::values,
        {&core::key_rule(DType::float64, order, nan, false)}, Ties::first, blocks, elements));
    return results.data<double>();
  }

  std::vector<Tensor> memory_;
  std::vector<const double*> lowest_;
  std::vector<const double*> highest_;
};

/// Returns the position of a peak's base on one side. Going outward until a NaN, a higher sample or
/// `end`, the base is the lowest sample passed. Among equals it is the one nearest the peak. The
/// first walk finds the block that holds it, and the second finds it in that block.
std::int64_t base_of(const Pyramid& pyramid, std::int64_t peak, double height, std::int64_t end,
                     std::int64_t direction) {
  double least = height;
  std::int64_t block = peak;
  pyramid.walk(peak, end, direction, [&](double lowest, double highest, std::int64_t position) {
    if (!(highest <= height)) return false;
    if (lowest < least) block = position;
    least = lowest < least ? lowest : least;
    return true;
  });
  return pyramid.walk(block, end - direction, direction,
                      [&](double lowest, double, std::int64_t) { return !(lowest <= least); });
}

/// Returns where the signal first falls to `level` on the way from the peak to its base. The
/// position is interpolated between two samples.
double crossing_of(const Pyramid& pyramid, const double* signal, std::int64_t peak, double level,
                   std::int64_t base, std::int64_t direction) {
  // For an infinite peak, `level` can be inf - inf, which is NaN. Both crossings are then put at
  // the peak itself, so its width is 0.
  if (std::isnan(level)) return static_cast<double>(peak);
  const std::int64_t i =
      pyramid.walk(peak, base, direction,
                   [&](double lowest, double, std::int64_t) { return !(lowest <= level); });
  const bool is_between = i != peak && signal[i] < level;
  const double back = is_between ? (level - signal[i]) / (signal[i - direction] - signal[i]) : 0;
  return static_cast<double>(i) - static_cast<double>(direction) * back;
}

}  // namespace

void measure_peaks(const core::PeakMeasures& job) {
  const Pyramid pyramid(job.signal);
  const double* signal = job.signal.data();
  const std::int64_t count = std::ssize(job.peaks);
  // worker_count() chooses the number of threads from a job's size in bytes. Measuring one peak is
  // counted as reading this many bytes.
  constexpr double kBytesPerPeak = 2048;
  const int workers = worker_count(kBytesPerPeak * static_cast<double>(count));
  for_each_share(workers, count, [&](int, Range share) {
    const system::FloatUnit exact;
    for (std::int64_t i = share.begin; i < share.end; ++i) {
      const std::int64_t peak = job.peaks[i];
      const double height = signal[peak];
      const std::int64_t before = peak - std::min(job.reach, peak) - 1;
      const std::int64_t after = peak + std::min(job.reach, std::ssize(job.signal) - 1 - peak) + 1;
      const std::int64_t left = base_of(pyramid, peak, height, before, -1);
      const std::int64_t right = base_of(pyramid, peak, height, after, 1);
      job.bases[0][i] = left;
      job.bases[1][i] = right;
      job.prominences[i] = height - std::max(signal[left], signal[right]);
      if (job.levels == nullptr) continue;
      const double level = height - job.prominences[i] * job.relative_height;
      job.levels[i] = level;
      job.crossings[0][i] = crossing_of(pyramid, signal, peak, level, left, -1);
      job.crossings[1][i] = crossing_of(pyramid, signal, peak, level, right, 1);
    }
  });
}

}  // namespace argpeak::cpu
