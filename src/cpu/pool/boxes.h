// Cuts a pooling or an unpooling into boxes, and shares the boxes among threads. A box is a block
// of either windows or input elements: a range along each spatial axis, for some channels of some
// planes.
//
// A plane is one image (or line, or volume) that is pooled on its own. Planes that are interleaved
// in memory, as in a channels-last tensor, are called channels. A tap is one position within a
// window, so a 3 x 3 window has 9 taps. A core::Offsets holds byte offsets into the input and into
// the two outputs (values and indices), and an `ordinal`, which is the index that would be reported
// for that input element.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <utility>
#include <vector>

#include "core/odometer.h"
#include "core/pool_plan.h"
#include "cpu/threads/threads.h"

namespace argpeak::cpu {

/// One T for each spatial axis: depth, height and width, which are indexed by kZ, kY and kX.
template <typename T>
using Spatial = std::array<T, core::kMaxSpatial>;
inline constexpr std::size_t kZ = 0;
inline constexpr std::size_t kY = 1;
inline constexpr std::size_t kX = 2;

/// Splits a plan's loops over its batch and channel axes into `channels` and the others. The
/// innermost loop counts as channels only if its step through the input is smaller than that of
/// every spatial axis, as in a channels-last tensor. Otherwise `channels` has length 1.
struct Planes {
  explicit Planes(const core::WindowPlan& plan) {
    const auto is_inside = [&](const core::SpatialAxis& axis) {
      return axis.input_stride == 0 || plan.planes[0].step.input < std::abs(axis.input_stride);
    };
    const bool has_channels = !plan.planes.empty() && plan.planes[0].step.input != 0 &&
                              std::all_of(plan.axes.begin(), plan.axes.end(), is_inside);
    if (has_channels) channels = plan.planes[0];
    for (std::size_t i = has_channels ? 1 : 0; i < plan.planes.size(); ++i)
      others.push_back(plan.planes[i]);
    if (others.empty()) others.push_back({1, {}});
  }

  core::Loop channels{1, {}};
  /// The remaining loops. There is always at least one, which may have length 1.
  core::Loops others;
};

struct BoxSize {
  Spatial<std::int64_t> sides;
  std::int64_t channels = 1;
  /// The number of planes in a box. They are consecutive iterations of the loop Planes::others[0].
  std::int64_t planes = 1;
};

struct Box {
  /// The offsets of the point (0, 0, 0) in the box's first plane and channel. They do not include
  /// the start of `ranges`, which at_corner() adds.
  core::Offsets first;
  Spatial<Range> ranges;
  std::int64_t channels;
  std::int64_t planes;
};

inline Spatial<Range> all_windows(const core::WindowPlan& plan) {
  return {{{0, plan.axes[kZ].outputs}, {0, plan.axes[kY].outputs}, {0, plan.axes[kX].outputs}}};
}

inline Spatial<Range> all_elements(const core::WindowPlan& plan) {
  return {{{0, plan.axes[kZ].length}, {0, plan.axes[kY].length}, {0, plan.axes[kX].length}}};
}

/// Returns the number of points in these ranges, times the plan's number of planes and channels.
inline double count_of(const core::WindowPlan& plan, const Spatial<Range>& ranges) {
  auto count = static_cast<double>(core::iteration_count(plan.planes));
  for (const Range& range : ranges) count *= static_cast<double>(range.size());
  return count;
}

/// The boxes of at most `size` that cover the ranges `whole` in every plane and channel. They are
/// numbered with the channels changing fastest, then width, height, depth and planes.
class Boxes {
 public:
  Boxes(const core::Offsets& origin, const Planes& planes, const Spatial<Range>& whole,
        const BoxSize& size)
      : origin_(origin),
        whole_(whole),
        size_(size),
        channels_(planes.channels.length),
        planes_(planes.others[0].length) {
    add_pieces(planes.channels, size.channels);
    for (const std::size_t axis : {kX, kY, kZ})
      add_pieces({whole[axis].size(), {}}, size.sides[axis]);
    add_pieces(planes.others[0], size.planes);
    for (std::size_t i = 1; i < planes.others.size(); ++i) loops_.push_back(planes.others[i]);
  }

  std::int64_t count() const { return core::iteration_count(loops_); }

  template <typename Visit>
  void for_each(Range share, const Visit& visit) const {
    core::Odometer odometer(loops_, origin_, share.begin);
    const auto piece = [&](std::size_t loop, std::int64_t side, Range whole) {
      const std::int64_t begin = whole.begin + odometer.counter(loop) * side;
      return Range{begin, std::min(begin + side, whole.end)};
    };
    for (std::int64_t i = share.begin; i < share.end; ++i, odometer.advance()) {
      Box box{odometer.offsets(),
              {},
              piece(0, size_.channels, {0, channels_}).size(),
              piece(4, size_.planes, {0, planes_}).size()};
      for (const std::size_t axis : {kX, kY, kZ})
        box.ranges[axis] = piece(3 - axis, size_.sides[axis], whole_[axis]);
      visit(box);
    }
  }

  /// Divides the boxes among the workers. Each worker calls make_visitor() once, and then calls
  /// that visitor with each of its boxes.
  template <typename MakeVisitor>
  void share_among(int workers, const MakeVisitor& make_visitor) const {
    for_each_share(static_cast<int>(std::min<std::int64_t>(workers, count())), count(),
                   [&](int /*worker*/, Range share) {
                     auto visitor = make_visitor();
                     // Each worker iterates over its own copy of this object. The original lies on
                     // the calling thread's stack, in cache lines which that thread keeps writing
                     // to, so other cores would keep missing the cache when they read it.
                     Boxes(*this).for_each(share, [&](const Box& box) { visitor(box); });
                   });
  }

 private:
  void add_pieces(const core::Loop& loop, std::int64_t piece) {
    const std::int64_t count = core::divide_up(loop.length, piece);
    loops_.push_back({count, loop.step.times(count > 1 ? piece : 0)});
  }

  core::Offsets origin_;
  Spatial<Range> whole_;
  BoxSize size_;
  std::int64_t channels_;
  std::int64_t planes_;
  core::Loops loops_;
};

/// Returns the ranges of input coordinates that a box of windows spans.
inline Spatial<Range> reach_of(const Spatial<core::SpatialAxis>& axes,
                               const Spatial<Range>& windows) {
  return {axes[kZ].reach(windows[kZ]), axes[kY].reach(windows[kY]), axes[kX].reach(windows[kX])};
}

/// A cache for tables that depend only on the shape of a box of windows. Boxes of one size that
/// touch no padding share an entry, wherever they lie. Along an axis where a box does touch
/// padding, or has windows of uneven lengths, the table depends on where the box starts, so the
/// start is made part of the cache key.
template <typename Value>
class ByShape {
 public:
  /// Returns the entry for this box, and calls make() if there is none yet. The reference is valid
  /// until the next call. Boxes with a different `variant` get different entries.
  template <typename Make>
  const Value& find(const Spatial<core::SpatialAxis>& axes, const Box& box, int variant,
                    const Make& make) {
    Shape shape{0, 0, 0, 0, 0, 0, box.channels, box.planes, variant};
    for (std::size_t i = 0; i < axes.size(); ++i) {
      shape[2 * i] = box.ranges[i].size();
      shape[2 * i + 1] = axes[i].are_whole(box.ranges[i]) ? -1 : box.ranges[i].begin;
    }
    for (const auto& [known, value] : known_) {
      if (known == shape) return value;
    }
    if (known_.size() == kMostShapes) known_.clear();
    return known_.emplace_back(shape, make()).second;
  }

 private:
  using Shape = std::array<std::int64_t, 9>;
  static constexpr std::size_t kMostShapes = 32;

  std::vector<std::pair<Shape, Value>> known_;
};

/// Calls visit(coordinates) for every point in the ranges, in C order (with x changing fastest).
template <typename Visit>
void for_each_point(const Spatial<Range>& ranges, const Visit& visit) {
  for (std::int64_t z = ranges[kZ].begin; z < ranges[kZ].end; ++z) {
    for (std::int64_t y = ranges[kY].begin; y < ranges[kY].end; ++y) {
      for (std::int64_t x = ranges[kX].begin; x < ranges[kX].end; ++x)
        visit(Spatial<std::int64_t>{z, y, x});
    }
  }
}

/// Given the offsets of a plane's start, returns them with the two output offsets advanced to the
/// results of `window`. The input offset stays at the plane's start.
inline core::Offsets at_window(const core::WindowPlan& plan, core::Offsets offsets,
                               const Spatial<std::int64_t>& window) {
  for (std::size_t axis = 0; axis < window.size(); ++axis) {
    offsets.output[0] += window[axis] * plan.axes[axis].output_stride[0];
    offsets.output[1] += window[axis] * plan.axes[axis].output_stride[1];
  }
  return offsets;
}

/// Returns offsets whose output part leads to the results of the box's first window, and whose
/// input part and ordinal lead to the first input element that the box spans. `reach` is the result
/// of reach_of() for the box.
inline core::Offsets at_corner(const core::WindowPlan& plan, const Box& box,
                               const Spatial<Range>& reach) {
  core::Offsets offsets = at_window(
      plan, box.first, {box.ranges[kZ].begin, box.ranges[kY].begin, box.ranges[kX].begin});
  for (std::size_t i = 0; i < reach.size(); ++i) {
    offsets.input += reach[i].begin * plan.axes[i].input_stride;
    offsets.ordinal += reach[i].begin * plan.axes[i].origin_weight;
  }
  return offsets;
}

/// Given the offsets of a plane's start, returns them with the input offset and the ordinal
/// advanced to one tap of the window that `taps` describes. That tap must not lie in the padding.
inline core::Offsets at_tap(const core::WindowPlan& plan, core::Offsets offsets,
                            const Spatial<core::Taps>& taps, const Spatial<std::int64_t>& tap) {
  for (std::size_t i = 0; i < tap.size(); ++i) {
    const core::SpatialAxis& axis = plan.axes[i];
    offsets.input += (taps[i].origin + tap[i] * axis.dilation) * axis.input_stride;
    offsets.ordinal += axis.index_of(taps[i], tap[i]);
  }
  return offsets;
}

inline Spatial<core::Taps> taps_of(const core::WindowPlan& plan,
                                   const Spatial<std::int64_t>& window) {
  return {plan.axes[kZ].taps(window[kZ]), plan.axes[kY].taps(window[kY]),
          plan.axes[kX].taps(window[kX])};
}

/// Calls visit(offsets, taps) for each window of each plane and channel, using `workers` threads.
/// In `offsets`, the output part leads to the window's results, but the input part leads to the
/// start of the window's plane. This is for methods that take one window at a time.
template <typename Visit>
void for_each_window(const core::WindowPlan& plan, const Spatial<Range>& windows, int workers,
                     const Visit& visit) {
  constexpr std::int64_t kWindowsInBox = 64;
  const Planes planes(plan);
  Boxes(plan.origin, planes, windows, {{1, 1, kWindowsInBox}, kWindowsInBox, kWindowsInBox})
      .share_among(workers, [&] {
        return [&](const Box& box) {
          for_each_point(box.ranges, [&](const Spatial<std::int64_t>& window) {
            const Spatial<core::Taps> taps = taps_of(plan, window);
            core::Offsets plane = at_window(plan, box.first, window);
            for (std::int64_t p = 0; p < box.planes; ++p, plane.add(planes.others[0].step, 1)) {
              core::Offsets offsets = plane;
              for (std::int64_t i = 0; i < box.channels; ++i, offsets.add(planes.channels.step, 1))
                visit(offsets, taps);
            }
          });
        };
      });
}

}  // namespace argpeak::cpu
