// A box is a five-dimensional block of elements: depth, height, width, planes and channels.
// Channels are the images that are interleaved in memory, as in a channels-last tensor, and planes
// are those that are stored one after another. An Area says where a box lies, in a tensor or in
// scratch memory, by its first address and its byte step along each side. copy_area() copies a box
// from one Area to another.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "cpu/pool/boxes.h"
#include "cpu/simd/copy.h"

namespace argpeak::cpu {

/// A length or a step for each of a box's five sides, in the order depth, height, width, planes,
/// channels.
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
  /// Returns the Area of a box that is stored at `data` with no gaps, and with the channels
  /// innermost. `width` is the size of an element in bytes.
  static Area dense(std::byte* data, const Sides& sides, std::int64_t width) {
    Area area{data, {}, width};
    for (const std::size_t i : kInnermostFirst)
      area.steps[i] = std::exchange(width, width * sides[i]);
    return area;
  }

  /// Returns the Area that starts at the offsets `at` in one of the plan's tensors. `buffer` is 0
  /// for the input, 1 for the pooled values and 2 for the indices.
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

/// Copies a box of elements, and converts them to the element size of `to`. With Conversion::index
/// the elements are indices, and the copy adds origin + p * plane_weight to each index in plane p
/// of the box.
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
