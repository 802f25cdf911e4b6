// The boxes method of unpooling, which accepts any layout and decodes one index at a time.
// Unpooling puts each window's pooled value back at the element that the window's index names, and
// zeroes all other elements. This file also has the check that reports an invalid index.
//
// The result is cut into rectangular boxes. A thread builds a box in scratch memory, from all the
// windows that overlap it, in C order, and then copies the box into the result. A window that
// straddles several boxes is read once for each, and puts its value only in the box that holds the
// named element. So no two threads ever write the same element.
//
// The plan keeps the names of the forward pooling: `plan.input` is the large result that is
// written, and `plan.outputs` are the values and indices that are read.
#include <atomic>
#include <cassert>
#include <type_traits>
#include <vector>

#include "argpeak/errors.h"
#include "core/half.h"
#include "core/message.h"
#include "cpu/keys/float_shortcut.h"
#include "cpu/pool/boxes.h"
#include "cpu/unpool/unpool.h"

namespace argpeak::cpu {
namespace {

/// A box has at most about this many elements, so that its scratch memory stays in the second-level
/// cache.
constexpr std::int64_t kBoxElements = 16384;
/// A box has at most this many channels, so that many channels do not leave it too few points.
constexpr std::int64_t kBoxChannels = 64;
/// worker_count() measures work in bytes read from memory. Decoding one index takes about as long
/// as reading this many bytes.
constexpr double kBytesPerIndex = 128;

class IndexReader {
 public:
  explicit IndexReader(const core::UnpoolPlan& plan)
      : plan_(plan),
        data_(plan.outputs[1].data()),
        is_signed_(core::is_signed_integer(plan.outputs[1].dtype)),
        missing_(plan.missing_index) {
    for (std::size_t i = 0; i < weights_.size(); ++i) {
      const std::int64_t weight = plan.axes[i].origin_weight + plan.axes[i].tap_weight;
      // An index is the sum of each axis's coordinate times its weight, and locate() recovers the
      // coordinates by dividing by the weights. An axis of weight 0 adds nothing to the index. It
      // gets INT64_MAX as its divisor, which gives the coordinate 0 and avoids a division by zero.
      weights_[i] = core::Divisor(weight == 0 ? INT64_MAX : weight);
    }
  }

  std::int64_t read(const core::Offsets& at) const {
    return core::load_index(data_ + at.output[1], plan_.index_width(), is_signed_);
  }
  bool is_missing(std::int64_t index) const { return index == missing_; }

  /// Works out the coordinates of the element that an index names. Returns false if that element is
  /// not in the window.
  bool locate(std::int64_t index, const core::Offsets& at, const Spatial<core::Taps>& taps,
              Spatial<std::int64_t>& coordinates) const {
    if (index < at.ordinal) return false;
    std::int64_t rest = index - at.ordinal;
    for (std::size_t i = 0; i < taps.size(); ++i) {
      const std::int64_t dilation = plan_.axes[i].dilation;
      std::int64_t tap = weights_[i].take(rest);
      if (!plan_.counts_taps) {
        if (tap >= plan_.axes[i].length) return false;
        tap -= taps[i].origin;
        if (dilation != 1) tap = tap % dilation == 0 ? tap / dilation : -1;
      }
      if (tap < taps[i].begin || tap >= taps[i].end) return false;
      coordinates[i] = taps[i].origin + tap * dilation;
    }
    return rest == 0;
  }

 private:
  const core::WindowPlan& plan_;
  const std::byte* data_;
  bool is_signed_;
  std::int64_t missing_;
  Spatial<core::Divisor> weights_;
};

BoxSize box_size(const core::WindowPlan& plan, const Planes& planes) {
  BoxSize size{{}, core::even_piece(planes.channels.length, kBoxChannels)};
  std::int64_t room = kBoxElements / size.channels;
  for (const std::size_t i : {kX, kY, kZ}) {
    // Do not spend the whole budget on this axis: keep enough for the box to be this thick along
    // the next axis out (the height, when sizing the width). In a thinner box, most windows would
    // also overlap the next box, and be read again for it.
    constexpr std::int64_t kThickEnough = 16;
    const std::int64_t outer = i == kZ ? 1 : std::min(plan.axes[i - 1].length, kThickEnough);
    // `overlap` is about how many windows cover one element along this axis. The box may always be
    // that thick, even beyond its budget. A thinner box would read more windows than it has
    // elements.
    const std::int64_t overlap = plan.axes[i].span() / plan.axes[i].stride;
    size.sides[i] = core::even_piece(plan.axes[i].length, std::max(room / outer, overlap));
    room /= size.sides[i];
  }
  return size;
}

/// Unpools the whole plan. Stored is the elements' type, and Sum is the type in which a box is
/// built. If Sum is a float type, the values that land on one element are added up, as a gradient
/// needs. If it is an integer type, the bits are copied, so the last value stays.
template <typename Stored, typename Sum>
void scatter(const core::UnpoolPlan& plan) {
  const Planes planes(plan);
  const core::Offsets& channel_step = planes.channels.step;
  const IndexReader reader(plan);
  const std::byte* values = plan.outputs[0].data();
  const BoxSize size = box_size(plan, planes);
  const auto& axes = plan.axes;
  const Boxes boxes(plan.origin, planes, all_elements(plan), size);
  const std::int64_t row_size = size.sides[kX] * size.channels;
  const std::int64_t elements = size.sides[kZ] * size.sides[kY] * row_size;

  const auto build = [&](const Box& box, Sum* sums) {
    std::fill_n(sums, elements, Sum{0});
    Spatial<Range> windows;
    for (std::size_t i = 0; i < windows.size(); ++i)
      windows[i] = axes[i].outputs_over(box.ranges[i]);
    for_each_point(windows, [&](const Spatial<std::int64_t>& window) {
      const Spatial<core::Taps> taps = taps_of(plan, window);
      core::Offsets at = at_window(plan, box.first, window);
      for (std::int64_t channel = 0; channel < box.channels; ++channel, at.add(channel_step, 1)) {
        const std::int64_t index = reader.read(at);
        Spatial<std::int64_t> point;
        bool is_inside = !reader.is_missing(index) && reader.locate(index, at, taps, point);
        std::int64_t place = 0;
        for (std::size_t i = 0; i < point.size() && is_inside; ++i) {
          is_inside = point[i] >= box.ranges[i].begin && point[i] < box.ranges[i].end;
          place = place * size.sides[i] + point[i] - box.ranges[i].begin;
        }
        if (!is_inside) continue;
        Sum& sum = sums[place * size.channels + channel];
        const auto value = static_cast<Sum>(core::load<Stored>(values + at.output[0]));
        sum = std::is_floating_point_v<Sum> ? sum + value : value;
      }
    });
  };

  const auto copy = [](const Sum* sums, std::int64_t count, std::byte* to, std::int64_t stride) {
    if (std::is_same_v<Stored, Sum> && stride == sizeof(Sum)) {
      std::memcpy(to, sums, static_cast<std::size_t>(count) * sizeof(Sum));
      return;
    }
    for (std::int64_t i = 0; i < count; ++i)
      core::store(to + i * stride, static_cast<Stored>(sums[i]));
  };
  const auto write = [&](const Box& box, const Sum* sums) {
    const bool has_channels = size.channels > 1;
    const Spatial<Range> runs{{{0, box.ranges[kZ].size()},
                               {0, box.ranges[kY].size()},
                               {0, has_channels ? box.ranges[kX].size() : 1}}};
    for_each_point(runs, [&](const Spatial<std::int64_t>& point) {
      std::int64_t offset = box.first.input;
      for (std::size_t i = 0; i < point.size(); ++i)
        offset += (box.ranges[i].begin + point[i]) * axes[i].input_stride;
      copy(sums + (point[kZ] * size.sides[kY] + point[kY]) * row_size + point[kX] * size.channels,
           has_channels ? box.channels : box.ranges[kX].size(), plan.input.data() + offset,
           has_channels ? channel_step.input : axes[kX].input_stride);
    });
  };

  const int workers = worker_count(count_of(plan, all_elements(plan)) * sizeof(Stored) +
                                   count_of(plan, all_windows(plan)) * kBytesPerIndex);
  boxes.share_among(workers, [&] {
    return
        [&, sums = std::vector<Sum>(static_cast<std::size_t>(elements))](const Box& box) mutable {
          const FloatUnit unit;
          build(box, sums.data());
          write(box, sums.data());
        };
  });
}

}  // namespace

void check_each_index(const core::UnpoolPlan& plan) {
  const IndexReader reader(plan);
  const auto check = [&](int workers, const auto& refuse) {
    for_each_window(plan, all_windows(plan), workers,
                    [&](const core::Offsets& at, const Spatial<core::Taps>& taps) {
                      const std::int64_t index = reader.read(at);
                      Spatial<std::int64_t> point;
                      if (!reader.is_missing(index) && !reader.locate(index, at, taps, point))
                        refuse(index, taps);
                    });
  };
  std::atomic<bool> is_bad{false};
  check(worker_count(count_of(plan, all_windows(plan)) * kBytesPerIndex),
        [&](std::int64_t, const Spatial<core::Taps>&) { is_bad = true; });
  if (!is_bad) return;
  // Some index is invalid, and the error must quote one. Search again on a single thread, so that
  // the same index is found first every time, whatever the timing of the threads.
  check(1, [&](std::int64_t index, const Spatial<core::Taps>& taps) {
    Dims origin;
    for (std::size_t i = taps.size() - plan.spatial_count; i < taps.size(); ++i)
      origin.push_back(taps[i].origin + taps[i].begin * plan.axes[i].dilation);
    core::fail<ValueError>("indices holds ", index, " for the window that starts at ", origin,
                           ", but each must be -1 or lie in its own window: pass the forward "
                           "call's geometry, layout and index");
  });
}

void unpool_in_boxes(const core::UnpoolPlan& plan) {
  const DType dtype = plan.input.dtype;
  if (plan.overlap == core::Overlap::keep_last) {
    core::with_width(size_of(dtype),
                     [&](auto zero) { scatter<decltype(zero), decltype(zero)>(plan); });
  } else if (dtype == DType::float16) {
    scatter<core::Float16, float>(plan);
  } else if (dtype == DType::bfloat16) {
    scatter<core::BFloat16, float>(plan);
  } else if (dtype == DType::float32) {
    scatter<float, float>(plan);
  } else {
    assert(dtype == DType::float64);
    scatter<double, double>(plan);
  }
}

}  // namespace argpeak::cpu
