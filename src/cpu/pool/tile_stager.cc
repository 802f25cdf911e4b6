#include "cpu/pool/tile_stager.h"

namespace argpeak::cpu {

TileStager::TileStager(const PoolJob& job, const TileLayout& layout,
                       const core::Offsets& plane_step)
    : job_(job),
      layout_(layout),
      plane_stride_(plane_step.input),
      phase_bytes_(layout.phase_stride[kX] * job.width),
      x_phases_(static_cast<std::size_t>(layout.phases[kX])) {}

TileStager::Inside TileStager::inside(const Box& box, std::size_t axis, std::int64_t phase) const {
  const core::SpatialAxis& along = job_.plan.axes[axis];
  const std::int64_t first = box.ranges[axis].begin * along.stride - along.before + phase;
  const auto slots_before = [&](std::int64_t coordinate) {
    const std::int64_t distance = std::max<std::int64_t>(coordinate - first, 0);
    const std::int64_t slots = along.stride <= 2
                                   ? (distance + along.stride - 1) >> (along.stride - 1)
                                   : core::divide_up(distance, along.stride);
    return std::min(slots, layout_.slots[axis]);
  };
  const Range slots{slots_before(0), slots_before(along.length)};
  return {slots, slots.size() > 0 ? (first + slots.begin * along.stride) * along.input_stride : 0,
          slots.size() > 1 ? along.stride * along.input_stride : 0};
}

void TileStager::prepare_rows(const Box& box, std::int64_t lookahead) {
  const core::SpatialAxis& x = job_.plan.axes[kX];
  const std::int64_t slot_keys = layout_.size.channels;
  const std::int64_t channel_stride = job_.planes.channels.step.input;
  for (std::size_t p = 0; p < x_phases_.size(); ++p)
    x_phases_[p] = inside(box, kX, static_cast<std::int64_t>(p));
  staging_.channels = box.channels;
  staging_.slot_keys = slot_keys;
  staging_.channel_stride = channel_stride;
  staging_.input_end = job_.input_end;
  staging_.lookahead = lookahead;

  splitting_.reset();
  const bool is_dense =
      x.input_stride == slot_keys * job_.width && (slot_keys == 1 || channel_stride == job_.width);
  const bool is_splittable = x.stride == 1 || (slot_keys == 1 && (x.stride == 2 || x.stride == 4));
  if (!is_dense || !is_splittable || layout_.phases[kX] != x.stride) return;
  const std::int64_t lanes = vector_lanes(job_.target, job_.width);
  const std::int64_t read = core::round_up(layout_.slots[kX] * slot_keys, lanes);
  Splitting splitting{{}, x.stride, phase_bytes_, {}, lookahead};
  for (std::size_t p = 0; p < x_phases_.size(); ++p) {
    const Range keys{x_phases_[p].slots.begin * slot_keys, x_phases_[p].slots.end * slot_keys};
    if (keys.begin > lanes || keys.end < read - 2 * lanes) return;
    splitting.inside[p] = keys;
  }
  splitting_ = splitting;
  split_bytes_.begin = (box.ranges[kX].begin * x.stride - x.before) * x.input_stride;
  split_bytes_.end = split_bytes_.begin + read * x.stride * job_.width;
}

/// `rows` is at coordinate 0 in the input, and in the first x phase.
bool TileStager::stage_rows(const Runs& rows, const TileKernels& kernels) {
  const std::int64_t reach = (rows.count - 1) * rows.from_stride;
  if (splitting_ &&
      std::min<std::int64_t>(reach, 0) + split_bytes_.begin >= job_.input_begin - rows.from &&
      std::max<std::int64_t>(reach, 0) + split_bytes_.end <= job_.input_end - rows.from) {
    splitting_->rows = rows;
    splitting_->rows.from += split_bytes_.begin;
    splitting_->rows.length = layout_.slots[kX] * layout_.size.channels;
    return kernels.split(*splitting_, job_.rule);
  }
  bool lost_zero_sign = false;
  staging_.rows = rows;
  for (const Inside& x : x_phases_) {
    staging_.rows.from = rows.from + x.offset;
    staging_.rows.length = x.slots.size();
    staging_.slot_stride = x.step;
    staging_.padding_before = x.slots.begin * layout_.slot_stride[kX] * job_.width;
    if (x.slots.size() > 0) {
      lost_zero_sign |= kernels.stage(staging_, job_.rule);
    } else {
      kernels.pad(staging_.rows.to, rows.count * rows.to_stride);
    }
    staging_.rows.to += phase_bytes_;
  }
  return lost_zero_sign;
}

void TileStager::pad(std::byte* from, const std::byte* to, const TileKernels& kernels) const {
  for (std::int64_t p = 0; p < layout_.phases[kX] && from != to; ++p)
    kernels.pad(from + p * phase_bytes_, to - from);
}

/// Goes through each x phase in ascending order, because the kernels write past their ends.
bool TileStager::stage(const Box& box, std::byte* keys, const TileKernels& kernels,
                       std::int64_t lookahead) {
  prepare_rows(box, lookahead);
  const std::int64_t row_bytes = layout_.slot_stride[kY] * job_.width;
  bool lost_zero_sign = false;
  std::byte* staged_to = keys;
  for (std::int64_t py = 0; py < layout_.phases[kY]; ++py) {
    const Inside y = inside(box, kY, py);
    for (std::int64_t pz = 0; pz < layout_.phases[kZ] && y.slots.size() > 0; ++pz) {
      const Inside z = inside(box, kZ, pz);
      const std::int64_t phase = py * layout_.phase_stride[kY] + pz * layout_.phase_stride[kZ];
      for (std::int64_t plane = 0; plane < box.planes; ++plane) {
        for (std::int64_t slot = z.slots.begin; slot < z.slots.end; ++slot) {
          const std::int64_t from = box.first.input + plane * plane_stride_ + y.offset + z.offset +
                                    (slot - z.slots.begin) * z.step;
          std::byte* to =
              keys +
              job_.width * (phase + plane * layout_.plane_stride + slot * layout_.slot_stride[kZ]) +
              y.slots.begin * row_bytes;
          pad(staged_to, to, kernels);
          lost_zero_sign |=
              stage_rows({job_.input + from, y.step, to, row_bytes, y.slots.size(), 0}, kernels);
          staged_to = to + y.slots.size() * row_bytes;
        }
      }
    }
  }
  pad(staged_to, keys + layout_.phases[kY] * layout_.phase_stride[kY] * job_.width, kernels);
  return lost_zero_sign;
}

}  // namespace argpeak::cpu
