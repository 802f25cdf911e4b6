// Decides which passes pool a tile, which is a block of neighbouring windows. A pass pools along
// one or more axes. A small window takes one pass over all its elements (taps). Where the TileShape
// says so, an axis gets a pass of its own.
//
// Two kinds of window take several passes along one axis. A window of even length at an even stride
// above 2 is halved: a first pass pools pairs of elements, which turns a window of 8 at stride 4
// into one of 4 at stride 2. A wide window is doubled: each pass finds the best of every run of
// elements that is a few times as long as the previous pass's runs, until a few runs cover the
// window.
//
// A slot is one item that a pass reads: an input element in the first pass, and a result of the
// previous pass in a later one. The index of a window's best element (its winner) is the sum of an
// origin, which depends on the window, and a position, which depends on the tap. A Step
// (pass_list.h) describes one pass along one axis.
#include "cpu/pool/tile/pass_list.h"

#include <cmath>
#include <optional>

namespace argpeak::cpu {
namespace {

/// Describes evenly spaced windows along one axis, with the padding counted as ordinary slots.
/// `spacing` is the number of slots from one tap of a window to the next.
struct Sliding {
  std::int64_t kernel;
  std::int64_t stride;
  std::int64_t spacing;
  /// How much the position grows from one tap to the next.
  std::int64_t weight;
};

class Planner {
 public:
  Planner(const TileShape& tile_shape, const Box& box, const TileAreas& areas, PassList& pass_list)
      : tile_shape_(tile_shape),
        windows_(box.ranges),
        reach_(reach_of(tile_shape.axes, box.ranges)),
        arena_(pass_list.arena),
        writer_(tile_shape, sides_of(box, reach_), areas, pass_list) {}

  void plan() {
    for (const std::size_t axis : {kX, kY, kZ}) {
      const core::SpatialAxis& along = tile_shape_.axes[axis];
      const bool takes_passes = halves(axis, {along.kernel, along.stride, along.dilation, 0}) ||
                                tile_shape_.doubles(axis, along.kernel, along.stride);
      if (tile_shape_.starts_pass[axis] || takes_passes) flush();
      Step& step = pending_[axis].emplace(takes_passes   ? narrowed(axis)
                                          : is_row(axis) ? masked(axis)
                                                         : clipped(axis));
      origins_[axis] = step.origins;
    }
    if (const std::optional<Step>& x = pending_[kX]; x && writer_.needs_picking(*x)) flush();
    add(Sink::outputs);
  }

 private:
  bool is_row(std::size_t axis) const { return axis == kX && tile_shape_.is_along_rows; }

  /// Whether to halve the windows, by first pooling each pair of neighbouring elements into one
  /// slot. Vectors that run along a row can do that cheaply. It is valid only if the window's
  /// length and its stride are both even, so that every window consists of whole pairs.
  bool halves(std::size_t axis, const Sliding& sliding) const {
    return is_row(axis) && tile_shape_.size.channels == 1 && sliding.spacing == 1 &&
           sliding.stride > 2 && sliding.stride % 2 == 0 && sliding.kernel % 2 == 0;
  }

  /// Returns the slot of the first window's first tap, counted from the first input element that
  /// the tile spans. It is negative if that tap lies in the padding.
  std::int64_t first_slot(std::size_t axis) const {
    return windows_[axis].begin * tile_shape_.axes[axis].stride - tile_shape_.axes[axis].before -
           reach_[axis].begin;
  }

  template <typename T, typename Make>
  std::span<const T> list(std::int64_t count, const Make& make) {
    const std::span<T> items = arena_.list<T>(count);
    for (std::int64_t i = 0; i < count; ++i) items[i] = make(i);
    return items;
  }

  template <typename Make>
  std::span<const std::int64_t> origins(std::int64_t count, const Make& make) {
    return list<std::int64_t>(tile_shape_.with_indices ? count : 0, make);
  }

  /// Returns the taps that cover the first `covered` elements of a window, given that each slot
  /// already holds the best of the `run` elements that start there. The last run is moved back so
  /// as not to pass the end: for `covered` = 10 and `run` = 4, the taps are at 0, 4 and 6.
  std::span<const Step::Shift> taps(const Sliding& sliding, std::int64_t covered,
                                    std::int64_t run = 1) {
    return list<Step::Shift>(core::divide_up(covered, run), [&](std::int64_t i) {
      const std::int64_t tap = std::min(i * run, covered - run);
      return Step::Shift{tap * sliding.spacing, tap * sliding.weight};
    });
  }

  Sliding sliding_of(std::size_t axis) const {
    const core::SpatialAxis& along = tile_shape_.axes[axis];
    return {along.kernel, along.stride, along.dilation, along.tap_step()};
  }

  /// Returns a step in which every window keeps all its taps, even those in the padding. A window's
  /// origin is the index that its first tap has, or would have if it were not padding.
  Step padded_step(std::size_t axis, std::span<const Step::Shift> own_taps, std::int64_t stride,
                   std::int64_t first) {
    const core::SpatialAxis& along = tile_shape_.axes[axis];
    const std::int64_t start = first_slot(axis);
    const std::int64_t count = windows_[axis].size();
    return {count,
            own_taps,
            stride,
            first,
            {},
            origins(along.origin_weight != 0 ? count : 0, [&](std::int64_t i) {
              return (start + i * along.stride) * along.origin_weight;
            })};
  }

  Step masked(std::size_t axis) {
    const Sliding sliding = sliding_of(axis);
    return padded_step(axis, taps(sliding, sliding.kernel), sliding.stride, first_slot(axis));
  }

  /// Returns a step in which each window has only those taps that lie in the input. A window's
  /// origin is the index of the first tap that remains.
  Step clipped(std::size_t axis) {
    const core::SpatialAxis& along = tile_shape_.axes[axis];
    const std::int64_t count = windows_[axis].size();
    const std::span<Range> ranges = arena_.list<Range>(count);
    const std::span<std::int64_t> starts = arena_.list<std::int64_t>(count);
    std::int64_t most = 0;
    for (std::int64_t i = 0; i < count; ++i) {
      const core::Taps own = along.taps(windows_[axis].begin + i);
      const std::int64_t slot = own.origin + own.begin * along.dilation - reach_[axis].begin;
      ranges[i] = {slot, slot + own.count()};
      starts[i] = slot * along.origin_weight + own.begin * along.tap_weight;
      most = std::max(most, own.count());
    }
    return {count, taps(sliding_of(axis), most), along.stride, 0, ranges, starts};
  }

  /// Adds a pass that copies the axis to scratch memory with slots for the padding too, so that
  /// later passes need no special case for edges. With `group` = 2, the pass also pools each pair
  /// of elements into one slot.
  ///
  /// A padding slot must never change a result. Along a row it gets a value that beats nothing, and
  /// along other axes it gets a copy of the nearest tap in the input. Either way it has the
  /// position of that nearest tap, so the index is a real one even if the slot wins a tie.
  void add_padding(std::size_t axis, const Sliding& sliding, std::int64_t slots,
                   std::int64_t group) {
    const std::int64_t first = first_slot(axis);
    const std::int64_t last = reach_[axis].size() - 1;
    const auto taps_to_input = [&](std::int64_t i) {
      const std::int64_t slot = first + i * group;
      if (slot + group <= 0) return core::divide_up(-slot, sliding.spacing);
      return slot > last ? -core::divide_up(slot - last, sliding.spacing) : 0;
    };
    Step step{slots / group, taps(sliding, group), group, first};
    if (!tile_shape_.axes[axis].are_whole(windows_[axis]))
      step.origins =
          origins(step.outputs, [&](std::int64_t i) { return taps_to_input(i) * sliding.weight; });
    if (!is_row(axis)) {
      step.clipped = list<Range>(slots, [&](std::int64_t i) {
        const std::int64_t slot = first + i + taps_to_input(i) * sliding.spacing;
        return Range{slot, slot + 1};
      });
    }
    pending_[axis] = step;
    add(Sink::shifted);
  }

  /// Adds the passes that halve or double along an axis (see the top of this file), until each
  /// window has only a few taps left. Returns the step that pools those remaining taps, which the
  /// caller must still add.
  Step narrowed(std::size_t axis) {
    Sliding sliding = sliding_of(axis);
    std::int64_t slots =
        (windows_[axis].size() - 1) * sliding.stride + tile_shape_.axes[axis].span();
    if (!halves(axis, sliding) && !tile_shape_.axes[axis].are_whole(windows_[axis]))
      add_padding(axis, sliding, slots, 1);
    for (bool is_first = true; halves(axis, sliding); is_first = false, slots /= 2) {
      if (is_first) {
        add_padding(axis, sliding, slots, 2);
      } else {
        pending_[axis] = Step{slots / 2, taps(sliding, 2), 2};
        flush();
      }
      sliding = {sliding.kernel / 2, sliding.stride / 2, 1, sliding.weight * 2};
    }

    std::int64_t run = 1;
    if (tile_shape_.doubles(axis, sliding.kernel, sliding.stride)) {
      // Use the fewest passes that have at most this many taps each. `growth` is the smallest
      // factor by which the runs can lengthen in each pass, and still cover the window in that many
      // passes.
      constexpr double kMostTapsInPass = 4;
      const auto kernel = static_cast<double>(sliding.kernel);
      const double passes = std::ceil(std::log(kernel) / std::log(kMostTapsInPass));
      const auto growth = static_cast<std::int64_t>(std::ceil(std::pow(kernel, 1 / passes) - 1e-9));
      for (; run * growth < sliding.kernel; run *= growth) {
        pending_[axis] =
            Step{slots - (run * growth - 1) * sliding.spacing, taps(sliding, run * growth, run)};
        flush();
      }
    }
    return padded_step(axis, taps(sliding, sliding.kernel, run), sliding.stride, 0);
  }

  void flush() {
    if (pending_[kX] || pending_[kY] || pending_[kZ]) add(Sink::scratch);
  }

  /// Writes the steps in `pending_` as one pass, and clears them. Along an axis that has no pending
  /// step, the pass uses windows of one tap, so it pools nothing along that axis.
  void add(Sink sink) {
    static constexpr Step::Shift kItself{0, 0};
    Spatial<Step> steps;
    for (std::size_t axis = 0; axis < steps.size(); ++axis) {
      steps[axis] = std::exchange(pending_[axis], std::nullopt)
                        .value_or(Step{writer_.slots(axis), {&kItself, 1}});
      if (sink == Sink::outputs) steps[axis].origins = origins_[axis];
    }
    writer_.add(steps, sink);
  }

  const TileShape& tile_shape_;
  Spatial<Range> windows_;
  Spatial<Range> reach_;
  Arena& arena_;
  PassWriter writer_;
  Spatial<std::optional<Step>> pending_;
  /// Each window's origin along each axis. They are kept here until the last pass, which adds them
  /// to the winners' positions to form the indices.
  Spatial<std::span<const std::int64_t>> origins_;
};

}  // namespace

PassList pass_list_for(const TileShape& tile_shape, const Box& box, const TileAreas& areas) {
  PassList pass_list;
  Planner(tile_shape, box, areas, pass_list).plan();
  return pass_list;
}

}  // namespace argpeak::cpu
