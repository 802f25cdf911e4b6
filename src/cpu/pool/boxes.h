// Cuts planes into boxes, and walks a worker's share of them.
#pragma once

#include <algorithm>
#include <cstdint>

#include "core/odometer.h"
#include "cpu/pool/job.h"
#include "cpu/threads.h"

namespace argpeak::cpu {

struct BoxSize {
  Spatial<std::int64_t> sides;
  std::int64_t channels = 1;
  /// Along the innermost of the other loops.
  std::int64_t planes = 1;
};

struct Box {
  /// Of the box's first plane and channel, at coordinates 0.
  core::Offsets first;
  Spatial<Range> ranges;
  std::int64_t channels;
  std::int64_t planes;
};

inline Spatial<std::int64_t> pooled_lengths(const core::WindowPlan& plan) {
  return {plan.axes[kZ].outputs, plan.axes[kY].outputs, plan.axes[kX].outputs};
}

/// The size of nearly equal pieces of at most `most`.
inline std::int64_t even_piece(std::int64_t length, std::int64_t most) {
  return core::divide_up(length, core::divide_up(length, std::max<std::int64_t>(most, 1)));
}

class Boxes {
 public:
  Boxes(const core::WindowPlan& plan, const Planes& planes, const Spatial<std::int64_t>& lengths,
        const BoxSize& size)
      : origin_(plan.origin),
        lengths_(lengths),
        size_(size),
        channels_(planes.channels.length),
        plane_(planes.others.empty() ? core::Loop{1, {}} : planes.others[0]) {
    add_pieces(planes.channels, size.channels);
    for (const std::size_t axis : {kX, kY, kZ}) add_pieces({lengths[axis], {}}, size.sides[axis]);
    add_pieces(plane_, size.planes);
    for (std::size_t i = 1; i < planes.others.size(); ++i) loops_.push_back(planes.others[i]);
  }

  std::int64_t count() const { return core::iteration_count(loops_); }
  const core::Offsets& plane_step() const { return plane_.step; }

  template <typename Visit>
  void for_each(Range share, const Visit& visit) const {
    core::Odometer odometer(loops_, origin_, share.begin);
    const auto piece = [&](std::size_t loop, std::int64_t side, std::int64_t length) {
      const std::int64_t begin = odometer.counter(loop) * side;
      return Range{begin, std::min(begin + side, length)};
    };
    for (std::int64_t i = share.begin; i < share.end; ++i, odometer.advance()) {
      Box box{odometer.offsets(),
              {},
              piece(0, size_.channels, channels_).size(),
              piece(4, size_.planes, plane_.length).size()};
      for (const std::size_t axis : {kX, kY, kZ})
        box.ranges[axis] = piece(3 - axis, size_.sides[axis], lengths_[axis]);
      visit(box);
    }
  }

 private:
  void add_pieces(const core::Loop& loop, std::int64_t piece) {
    const std::int64_t count = core::divide_up(loop.length, piece);
    loops_.push_back({count, loop.step.times(count > 1 ? piece : 0)});
  }

  core::Offsets origin_;
  Spatial<std::int64_t> lengths_;
  BoxSize size_;
  std::int64_t channels_;
  core::Loop plane_;
  core::Loops loops_;
};

/// Calls visit(coordinates) in C order.
template <typename Visit>
void for_each_point(const Spatial<Range>& ranges, const Visit& visit) {
  for (std::int64_t z = ranges[kZ].begin; z < ranges[kZ].end; ++z) {
    for (std::int64_t y = ranges[kY].begin; y < ranges[kY].end; ++y) {
      for (std::int64_t x = ranges[kX].begin; x < ranges[kX].end; ++x)
        visit(Spatial<std::int64_t>{z, y, x});
    }
  }
}

/// Moves a plane's output offsets to one window.
inline core::Offsets at_window(const core::WindowPlan& plan, core::Offsets offsets,
                               const Spatial<std::int64_t>& window) {
  for (std::size_t axis = 0; axis < window.size(); ++axis) {
    offsets.output[0] += window[axis] * plan.axes[axis].output_stride[0];
    offsets.output[1] += window[axis] * plan.axes[axis].output_stride[1];
  }
  return offsets;
}

/// Moves a plane's input offset and index to one tap, which is in the input.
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

/// For methods that take one window at a time. Calls
/// visit(offsets at the window, its taps) for each, on all workers.
template <typename Visit>
void for_each_window(const core::WindowPlan& plan, int workers, const Visit& visit) {
  constexpr std::int64_t kWindowsInBox = 64;
  const Planes planes(plan);
  const Boxes boxes(plan, planes, pooled_lengths(plan), {{1, 1, kWindowsInBox}, kWindowsInBox});
  for_each_share(workers, boxes.count(), [&](int /*worker*/, Range share) {
    boxes.for_each(share, [&](const Box& box) {
      for_each_point(box.ranges, [&](const Spatial<std::int64_t>& window) {
        const Spatial<core::Taps> taps = taps_of(plan, window);
        core::Offsets offsets = at_window(plan, box.first, window);
        for (std::int64_t i = 0; i < box.channels; ++i, offsets.add(planes.channels.step, 1))
          visit(offsets, taps);
      });
    });
  });
}

}  // namespace argpeak::cpu
