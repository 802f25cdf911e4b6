// What the methods that read windows in place share: lists of taps, the choice of keys, and
// indices.
#pragma once

#include <cstdint>
#include <vector>

#include "cpu/float_unit.h"
#include "cpu/pool/boxes.h"
#include "cpu/pool/kernels.h"

namespace argpeak::cpu {

/// A run's positions and index offsets stay in the first-level cache.
inline constexpr std::int64_t kRunLanes = 2048;

/// Positions are as wide as the elements, and all ones means none.
inline bool positions_fit(const PoolJob& job) {
  return job.largest_position() <
         std::min<core::Wide>((core::Wide{1} << (8 * job.width)) - 1, INT64_MAX);
}

template <typename Run>
class alignas(kCacheLine) InPlace {
 public:
  using Kernel = Surprises (*)(const Run&, const core::KeyRule&);

  /// A run has up to `lanes` results, in rows of `length` whose indices are `index_step` apart.
  InPlace(const PoolJob& given, Kernel exact, Kernel as_floats, std::int64_t lanes,
          std::int64_t length, std::int64_t index_step)
      : job(given),
        exact_(exact),
        as_floats_(has_float_keys(job.target, job.rule) ? as_floats : nullptr) {
    taps_.reserve(static_cast<std::size_t>(job.window_elements()));
    if (!job.with_indices()) return;
    number_ = index_kernel(job.target, job.width, job.plan.index_width());
    positions_.resize(static_cast<std::size_t>(lanes * job.width));
    offsets_.reserve(static_cast<std::size_t>(length));
    for (std::int64_t i = 0; i < length; ++i) offsets_.push_back(i * index_step);
  }

 protected:
  /// Offsets and positions count from the first of these taps.
  std::span<const Tap> list_taps(const Spatial<std::int64_t>& counts) {
    if (counts == listed_) return taps_;
    listed_ = counts;
    taps_.clear();
    for_each_point(
        {{{0, counts[kZ]}, {0, counts[kY]}, {0, counts[kX]}}},
        [&](const Spatial<std::int64_t>& tap) {
          const core::Offsets offsets = at_tap(job.plan, {}, {}, tap);
          bool is_new = true;
          for (std::size_t i = 0; i < tap.size(); ++i)
            is_new &= counts[i] - tap[i] <= job.plan.axes[i].stride;
          taps_.push_back({.offset = offsets.input, .position = offsets.ordinal, .is_new = is_new});
        });
    if (job.prefers_last) std::reverse(taps_.begin(), taps_.end());
    return taps_;
  }

  /// `indices` needs only its destination and sizes, and `numbering` its bases.
  void pool(Run run, std::int64_t index_offset, Runs indices, Numbering numbering) {
    run.positions = positions_.data();
    const bool has_omitted =
        !pool_as_floats(run) && exact_(run, job.rule).nan && job.rule.omits_nan;
    if (!job.with_indices()) return;
    indices.from = positions_.data();
    indices.from_stride = indices.length * job.width;
    indices.to = job.outputs[1] + index_offset;
    numbering.offsets = offsets_.data();
    number_(indices, numbering);
    if (has_omitted) mark_missing(indices);
  }

  /// A copy, because the original shares cache lines with the calling thread's stack.
  PoolJob job;

 private:
  bool pool_as_floats(const Run& run) {
    if (as_floats_ == nullptr) return false;
    const FloatUnit unit;
    if (as_floats_(run, job.rule).negative_zero || unit.saw_nan()) as_floats_ = nullptr;
    return as_floats_ != nullptr;
  }

  void mark_missing(const Runs& indices) const {
    for (std::int64_t run = 0; run < indices.count; ++run) {
      for (std::int64_t i = 0; i < indices.length; ++i) {
        if (core::load_index(indices.from + run * indices.from_stride + i * job.width, job.width,
                             true) != -1)
          continue;
        core::store_index(indices.to + run * indices.to_stride + i * job.plan.index_width(),
                          job.plan.index_width(), -1);
      }
    }
  }

  Kernel exact_;
  /// Null once it has failed.
  Kernel as_floats_;
  IndexKernel number_ = nullptr;
  Spatial<std::int64_t> listed_{};
  std::vector<Tap> taps_;
  std::vector<std::byte> positions_;
  std::vector<std::int64_t> offsets_;
};

/// Gives each worker a Walker, which visits its share of the boxes, `together` at a time.
template <typename Walker>
void walk_boxes(const PoolJob& job, const BoxSize& size, std::int64_t together) {
  const Boxes boxes(job.plan, job.planes, pooled_lengths(job.plan), size);
  const int workers = job.workers();
  std::vector<Walker> walkers;
  walkers.reserve(static_cast<std::size_t>(workers));
  for (int i = 0; i < workers; ++i) walkers.emplace_back(job, size);
  for_each_share(workers, boxes.count() / together, [&](int worker, Range share) {
    Boxes(boxes).for_each({share.begin * together, share.end * together},
                          [&](const Box& box) { walkers[worker].visit(box); });
  });
}

/// Cuts the range into the inner windows, together, and each other one alone.
template <typename Visit>
void for_each_alike(Range range, Range inner, const Visit& visit) {
  for (std::int64_t at = range.begin; at < range.end;) {
    const std::int64_t end =
        at >= inner.begin && at < inner.end ? std::min(inner.end, range.end) : at + 1;
    visit(Range{at, end});
    at = end;
  }
}

}  // namespace argpeak::cpu
