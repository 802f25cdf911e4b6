// An Area says where a box of elements lies in memory, whether in a tensor or in scratch memory.
// copy_area() copies a box from one to another.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "cpu/pool/boxes.h"
#include "cpu/simd/copy.h"

namespace argpeak::cpu {

/// A box's lengths or steps: along depth, height and width, and then across planes and channels.
using Sides = std::array<std::int64_t, 5>;
inline constexpr std::size_t kPlanes = 3;
inline constexpr std::size_t kChannels = 4;
inline constexpr std::array<std::size_t, 5> kInnermostFirst{kChannels, kX, kY, kZ, kPlanes};

inline Sides sides_of(const Box& box, const Spatial<Range>& ranges) {
  return {ranges[kZ].size(), ranges[kY].size(), ranges[kX].size(), box.planes, box.channels};
}

inline std::int64_t volume_of(const Sides& sides) {
  return sides[0] * sides[1] * sides[2] * sides[3] * sides[4];
}

struct Area {
  /// Lays a box out with no gaps, and with the channels innermost.
  static Area dense(std::byte* data, const Sides& sides, std::int64_t width) {
    Area area{data, {}, width};
    for (const std::size_t i : kInnermostFirst)
      area.steps[i] = std::exchange(width, width * sides[i]);
    return area;
  }

  /// Returns the area at `at` in one of the plan's buffers: 0 is its input, and 1 and 2 are its
  /// outputs.
  static Area in(const core::WindowPlan& plan, const Planes& planes, std::size_t buffer,
                 const core::Offsets& at) {
    const auto own = [&](const core::Offsets& offsets) {
      return buffer == 0 ? offsets.input : offsets.output[buffer - 1];
    };
    const core::Buffer& memory = buffer == 0 ? plan.input : plan.outputs[buffer - 1];
    Area area{memory.data() + own(at),
              {0, 0, 0, own(planes.others[0].step), own(planes.channels.step)},
              memory.width};
    for (const std::size_t i : {kX, kY, kZ})
      area.steps[i] = own({plan.axes[i].input_stride, plan.axes[i].output_stride, 0});
    return area;
  }

  /// Whether the box's `count` innermost sides together form one run of adjacent elements.
  bool is_dense(const Sides& sides, std::size_t count) const {
    std::int64_t bytes = width;
    for (std::size_t n = 0; n < count; bytes *= sides[kInnermostFirst[n++]]) {
      if (sides[kInnermostFirst[n]] > 1 && steps[kInnermostFirst[n]] != bytes) return false;
    }
    return true;
  }

  std::byte* data;
  Sides steps;
  std::int64_t width;
};

/// Copies a box of elements, and converts them to the width of `to`. With Conversion::index, each
/// index in plane p of the box gets origin + p * plane_weight added.
inline void copy_area(Target target, const Area& from, const Area& to, const Sides& sides,
                      Conversion conversion = Conversion::top_bits, std::int64_t origin = 0,
                      std::int64_t plane_weight = 0) {
  core::Offsets first{0, {}, origin};
  core::Loops loops;
  for (const std::size_t i : kInnermostFirst) {
    if (sides[i] > 1)
      loops.push_back(core::forwards(
          {sides[i], {from.steps[i], {to.steps[i], 0}, i == kPlanes ? plane_weight : 0}}, first));
  }
  core::sort_and_merge(loops);
  copy_elements(target, {from.data, from.width, to.data, to.width, conversion}, loops, first);
}

}  // namespace argpeak::cpu
