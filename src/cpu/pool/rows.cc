// Walks the output a few rows at a time, and hands rows whose windows are alike to the kernel.
#include "cpu/pool/in_place.h"

namespace argpeak::cpu {
namespace {

/// Taller windows cost less axis by axis.
constexpr std::int64_t kMostRows = 9;

RowKernel kernel_for(const PoolJob& job, bool as_floats) {
  const core::SpatialAxis& x = job.plan.axes[kX];
  return row_kernel(job.target, job.rule, as_floats, {x.kernel, x.stride, job.with_indices()});
}

bool suits(const PoolJob& job) {
  const auto& [z, y, x] = job.plan.axes;
  const bool is_adjacent = x.input_stride == job.width &&
                           x.output_stride == std::array{job.width, job.plan.index_width()};
  return is_adjacent && job.planes.channels.length == 1 && x.dilation == 1 && !x.is_adaptive &&
         !y.is_adaptive && !z.is_adaptive && x.outputs >= vector_lanes(job.target, job.width) &&
         core::Wide{z.kernel} * y.kernel <= kMostRows &&
         !(job.prefers_last && job.with_indices()) && positions_fit(job) &&
         kernel_for(job, false) != nullptr;
}

class RowWalker : public InPlace<RowRun> {
 public:
  RowWalker(const PoolJob& given, const BoxSize& size)
      : InPlace(given, kernel_for(given, false), kernel_for(given, true),
                size.sides[kY] * size.sides[kX], size.sides[kX],
                given.plan.axes[kX].stride * given.plan.axes[kX].origin_weight),
        lanes_(vector_lanes(job.target, job.width)),
        inner_rows_(y().inner_outputs()) {
    for (std::int64_t column = 0; column < x().kernel; ++column) {
      core::WindowAxis alone = x();
      alone.kernel = 1;
      alone.before -= column;
      inside_.at(column) = alone.outputs_over({0, x().length});
    }
  }

  void visit(const Box& box) {
    for_each_alike(box.ranges[kY], inner_rows_,
                   [&](Range rows) { run(box.first, box.ranges[kZ].begin, rows, box.ranges[kX]); });
  }

 private:
  const core::SpatialAxis& x() const { return job.plan.axes[kX]; }
  const core::SpatialAxis& y() const { return job.plan.axes[kY]; }

  void run(const core::Offsets& plane, std::int64_t z, Range rows, Range windows) {
    const Spatial<std::int64_t> window{z, rows.begin, windows.begin};
    if (windows.size() < lanes_) {
      for_each_point({{{z, z + 1}, rows, windows}}, [&](const Spatial<std::int64_t>& one) {
        pool_window(job, at_window(job.plan, plane, one), taps_of(job.plan, one));
      });
      return;
    }
    const Spatial<core::Taps> taps = taps_of(job.plan, window);
    const core::Offsets first = at_tap(job.plan, at_window(job.plan, plane, window), taps,
                                       {taps[kZ].begin, taps[kY].begin, 0});
    const std::int64_t stride = rows.size() > 1 ? y().stride : 0;
    RowRun run{.input = nullptr,
               .input_stride = stride * y().input_stride,
               .rows = rows.size(),
               .windows = windows.size(),
               .taps = list_taps({taps[kZ].count(), taps[kY].count(), 1}),
               .position_step = x().index_of({}, 1),
               .inside = {},
               .values = job.outputs[0] + first.output[0],
               .values_stride = y().output_stride[0],
               .positions = nullptr};

    // At the ends of the tensor, whole vectors would reach outside it.
    Range reach{0, 0};
    for (const Tap& tap : run.taps)
      reach = {std::min(reach.begin, tap.offset), std::max(reach.end, tap.offset)};
    const std::int64_t last_row = (rows.size() - 1) * run.input_stride;
    const std::int64_t row_bytes =
        (windows.size() + (x().kernel - 1) / x().stride) * x().stride * job.width;
    const bool starts_early = first.input + reach.begin + std::min<std::int64_t>(last_row, 0) <
                              job.input_begin - job.input;
    const bool ends_late =
        first.input + reach.end + std::max<std::int64_t>(last_row, 0) + row_bytes >
        job.input_end - job.input;
    if (starts_early || ends_late) {
      const bool splits_rows = rows.size() > 1;
      const Range whole = splits_rows ? rows : windows;
      const std::int64_t cut = starts_early ? whole.begin + 1 : whole.end - 1;
      for (const Range part : {Range{whole.begin, cut}, Range{cut, whole.end}}) {
        this->run(plane, z, splits_rows ? part : rows, splits_rows ? windows : part);
      }
      return;
    }

    run.input = job.input + first.input;
    for (std::size_t i = 0; i < inside_.size(); ++i)
      run.inside[i] = {inside_[i].begin - windows.begin, inside_[i].end - windows.begin};
    pool(run, first.output[1],
         {nullptr, 0, nullptr, y().output_stride[1], rows.size(), windows.size()},
         {first.ordinal, stride * y().origin_weight, nullptr});
  }

  std::int64_t lanes_;
  Range inner_rows_;
  std::array<Range, 4> inside_{};
};

}  // namespace

bool pool_rows(const PoolJob& job) {
  if (!suits(job)) return false;
  const std::int64_t windows = even_piece(job.plan.axes[kX].outputs, kRunLanes / 2);
  walk_boxes<RowWalker>(
      job, {{1, even_piece(job.plan.axes[kY].outputs, kRunLanes / windows), windows}}, 1);
  return true;
}

}  // namespace argpeak::cpu
