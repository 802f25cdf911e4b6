#include "cpu/pool/tile_writer.h"

#include <limits>

#include "core/dtype.h"

namespace argpeak::cpu {

TileWriter::TileWriter(const PoolJob& job, const TileLayout& layout,
                       const core::Offsets& plane_step)
    : job_(job),
      layout_(layout),
      plane_step_(plane_step),
      row_(static_cast<std::size_t>(layout.size.sides[kX] * layout.size.channels)) {
  if (!job.with_indices()) return;
  const core::SpatialAxis& x = job.plan.axes[kX];
  for (std::size_t i = 0; i < inner_.size(); ++i) inner_[i] = job.plan.axes[i].inner_outputs();
  number_ = index_kernel(job.target, layout.width, job.plan.index_width());
  offsets_.reserve(row_.size());
  for (std::int64_t window = 0; window < layout.size.sides[kX]; ++window) {
    for (std::int64_t channel = 0; channel < layout.size.channels; ++channel) {
      offsets_.push_back(window * x.stride * x.origin_weight +
                         channel * job.planes.channels.step.ordinal);
    }
  }
}

/// Calls write(runs, first row, whether each run is a row or else a window's channels).
template <typename Write>
void TileWriter::write_sheet(const Box& box, const Sheet& sheet, std::size_t output,
                             const std::byte* from, std::int64_t from_width, const Write& write) {
  const std::int64_t width = output == 0 ? job_.width : job_.plan.index_width();
  const std::int64_t rows = box.ranges[kY].size();
  const std::int64_t windows = box.ranges[kX].size();
  const std::int64_t slot = layout_.size.channels;
  const std::int64_t window_stride = job_.plan.axes[kX].output_stride[output];
  const std::int64_t channel_stride = job_.planes.channels.step.output[output];
  const Runs whole{from + sheet.key * from_width,
                   layout_.slot_stride[kY] * from_width,
                   job_.outputs[output] + sheet.first.output[output],
                   job_.plan.axes[kY].output_stride[output],
                   rows,
                   (windows - 1) * slot + box.channels};
  const bool are_channels_adjacent = slot == 1 || channel_stride == width;
  if (are_channels_adjacent &&
      (windows == 1 || (box.channels == slot && window_stride == slot * width))) {
    write(whole, 0, true);
    return;
  }
  for (std::int64_t row = 0; row < rows; ++row) {
    const std::byte* keys = whole.from + row * whole.from_stride;
    std::byte* out = whole.to + row * whole.to_stride;
    if (are_channels_adjacent && slot > 1) {
      write({keys, slot * from_width, out, window_stride, windows, box.channels}, row, false);
      continue;
    }
    auto* dense = reinterpret_cast<std::byte*>(row_.data());
    write({keys, 0, dense, 0, 1, whole.length}, row, true);
    core::with_width(width, [&](auto zero) {
      for (std::int64_t window = 0; window < windows; ++window) {
        for (std::int64_t channel = 0; channel < box.channels; ++channel) {
          core::store(out + window * window_stride + channel * channel_stride,
                      core::load<decltype(zero)>(dense + (window * slot + channel) * width));
        }
      }
    });
  }
}

Surprises TileWriter::write(const Box& box, const FoldedTile& tile, const TileKernels& kernels) {
  const auto& axes = job_.plan.axes;
  const auto origin_step = [&](std::size_t i) { return axes[i].stride * axes[i].origin_weight; };
  Surprises surprises;
  for (std::int64_t plane = 0; plane < box.planes; ++plane) {
    for (std::int64_t z = 0; z < box.ranges[kZ].size(); ++z) {
      const Spatial<std::int64_t> window{box.ranges[kZ].begin + z, box.ranges[kY].begin,
                                         box.ranges[kX].begin};
      Sheet sheet{plane * layout_.plane_stride + z * layout_.slot_stride[kZ],
                  at_window(job_.plan, box.first, window)};
      sheet.first.add(plane_step_, plane);
      write_sheet(box, sheet, 0, tile.keys, job_.width, [&](const Runs& runs, std::int64_t, bool) {
        const Surprises more = kernels.decode(runs, job_.rule);
        surprises = {surprises.nan || more.nan, surprises.negative_zero || more.negative_zero,
                     surprises.lowest || more.lowest};
      });
      if (!job_.with_indices()) continue;
      std::int64_t base = sheet.first.ordinal;
      for (std::size_t i = 0; i < window.size(); ++i)
        base += (window[i] * axes[i].stride - axes[i].before) * axes[i].origin_weight;
      write_sheet(box, sheet, 1, tile.positions, layout_.width,
                  [&](const Runs& runs, std::int64_t row, bool are_rows) {
                    number_(runs, {base + row * origin_step(kY), origin_step(are_rows ? kY : kX),
                                   offsets_.data()});
                  });
    }
  }
  if (job_.with_indices()) {
    core::with_width(job_.width, [&](auto zero) {
      const bool visits_all = surprises.nan || tile.lost_zero_sign;
      if (visits_all || surprises.lowest) write_exceptions<decltype(zero)>(box, tile, visits_all);
    });
  }
  return surprises;
}

/// The offset in its plane of the element at a position in the window.
std::int64_t TileWriter::input_offset(const Spatial<core::Taps>& taps,
                                      std::int64_t position) const {
  const core::PoolPlan& plan = job_.plan;
  // The index within the plane, whose digits are coordinates, or else taps.
  std::int64_t rest = position;
  for (std::size_t i = 0; i < taps.size(); ++i) rest += taps[i].origin * plan.axes[i].origin_weight;
  std::int64_t offset = 0;
  for (std::size_t i = 0; i < taps.size(); ++i) {
    const core::SpatialAxis& axis = plan.axes[i];
    const std::int64_t weight = axis.origin_weight + axis.tap_weight;
    if (weight == 0) continue;
    const std::int64_t digit = rest / weight;
    rest %= weight;
    offset +=
        (plan.counts_taps ? taps[i].origin + digit * axis.dilation : digit) * axis.input_stride;
  }
  return offset;
}

/// Writes what keys cannot tell: the index -1, a zero's sign, a NaN's payload, and the winner of a
/// window whose elements are all as low as its padding.
template <typename T>
void TileWriter::write_exceptions(const Box& box, const FoldedTile& tile, bool visits_all) const {
  const core::PoolPlan& plan = job_.plan;
  const core::ScalarKey<T> key(job_.rule);
  const bool is_float = job_.rule.kind == core::KeyKind::floating;
  const T padding = tile.has_float_keys ? static_cast<T>(job_.rule.worst ^ job_.rule.flip)
                                        : std::numeric_limits<T>::min();

  const auto mend = [&](const Spatial<std::int64_t>& window, std::int64_t plane,
                        std::int64_t channel, std::int64_t place) {
    const T best = core::load<T>(tile.keys + place * job_.width);
    const bool is_special =
        visits_all && (key.is_nan(best) || (tile.lost_zero_sign && key.is_zero(best)));
    if (!is_special && best != padding) return;
    core::Offsets at = at_window(plan, box.first, window);
    at.add(plane_step_, plane);
    at.add(job_.planes.channels.step, channel);
    std::byte* index = job_.outputs[1] + at.output[1];
    if (is_float && is_special && key.is_omitted(best))
      return core::store_index(index, plan.index_width(), -1);
    const Spatial<core::Taps> taps = taps_of(plan, window);
    if (best == padding) {
      Spatial<std::int64_t> tap;
      for (std::size_t i = 0; i < tap.size(); ++i)
        tap[i] = job_.prefers_last ? taps[i].end - 1 : taps[i].begin;
      return core::store_index(index, plan.index_width(), at_tap(plan, at, taps, tap).ordinal);
    }
    const std::int64_t position =
        core::load_index(tile.positions + place * layout_.width, layout_.width, false);
    core::store(job_.outputs[0] + at.output[0],
                core::load<T>(job_.input + (at.input + input_offset(taps, position))));
  };

  const auto is_inner = [&](std::size_t i, std::int64_t at) {
    return at >= inner_[i].begin && at < inner_[i].end;
  };
  for_each_point(
      {box.ranges[kZ], box.ranges[kY], {0, box.planes}}, [&](const Spatial<std::int64_t>& row) {
        const auto [z, y, plane] = row;
        const bool skips_inner = !visits_all && is_inner(kZ, z) && is_inner(kY, y);
        const std::int64_t first = plane * layout_.plane_stride +
                                   (z - box.ranges[kZ].begin) * layout_.slot_stride[kZ] +
                                   (y - box.ranges[kY].begin) * layout_.slot_stride[kY];
        for (std::int64_t x = box.ranges[kX].begin; x < box.ranges[kX].end; ++x) {
          if (skips_inner && is_inner(kX, x)) {
            x = inner_[kX].end - 1;
            continue;
          }
          const std::int64_t place = first + (x - box.ranges[kX].begin) * layout_.slot_stride[kX];
          for (std::int64_t channel = 0; channel < box.channels; ++channel)
            mend({z, y, x}, plane, channel, place + channel);
        }
      });
}

}  // namespace argpeak::cpu
