// The dense method of find_peaks, which compares every key of a tile with a small window around it.
//
// The maximum over a box can be taken one axis at a time. A pass along one axis replaces each key,
// in place, by the highest within the radius, and clears the key's bit in `unbeaten_` if it was not
// the winner. In the next pass each key therefore stands for a whole line of the window, and then
// for a plane. The passes start with the axis that counts least in C order, so that ties go by C
// order.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <vector>

#include "cpu/peaks/key_tile.h"
#include "cpu/peaks/tiling.h"

namespace argpeak::cpu {

template <typename K>
class SeparableWindow {
 public:
  SeparableWindow(const core::PeakPlan& plan, const Plane& plane, Target target)
      : tile(plan, plane, dense_reach(plane), 2, target),
        plane_(plane),
        kernels_(stencil_kernels<K>(target)) {
    const auto weight = [&](std::size_t a) {
      return tile.halo[a] == 0 ? 0 : std::abs(plane[a].loop.step.ordinal);
    };
    std::sort(axes_.begin(), axes_.end(), [&](auto a, auto b) { return weight(a) < weight(b); });
  }

  /// Makes the passes over the staged tile along all axes but the last. Returns the stencil for the
  /// last axis, whose pass find_candidates makes.
  Stencil compare() {
    unbeaten_.assign(tile.size / kBatchKeys + 3, UINT64_MAX);
    for (const std::size_t a : {axes_[0], axes_[1]}) {
      if (tile.halo[a] == 0) continue;
      const std::int64_t reach = tile.halo[a] * tile.pitches[a];
      kernels_.compare_along(tile.keys, reach, keys_left() - 2 * reach, neighbours_along(a),
                             unbeaten_.data());
      tile.shift += reach;
    }
    Stencil last = neighbours_along(axes_[2]);
    last.unbeaten = unbeaten_.data();
    return last;
  }

  KeyTile<K> tile;

 private:
  std::int64_t keys_left() const { return tile.size - 2 * tile.shift; }

  /// Returns the stencil of a key's neighbours along axis `a`. If there would be more than four on
  /// each side, the maxima of runs of 4, 16 or more keys are first stored in the tile's second
  /// copy, and the stencil points at those.
  Stencil neighbours_along(std::size_t a) {
    const std::int64_t pitch = tile.pitches[a];
    const std::int64_t reach = tile.halo[a] * pitch;
    std::int64_t copy = 0;
    std::int64_t run = pitch;
    for (; 4 * run < reach; run *= 4) {
      kernels_.spread(tile.keys + copy, run, keys_left() - 4 * run + pitch,
                      tile.keys + tile.copy_pitch());
      copy = tile.copy_pitch();
    }
    Stencil stencil;
    for (std::int64_t done = 0; done < reach; done += run) {
      const std::int64_t before = copy + std::min(done, reach - run) - reach;
      const std::int64_t after = before + reach + pitch;
      if (plane_[a].loop.step.ordinal > 0) {
        stencil.add(before, after);
      } else {
        stencil.add(after, before);
      }
    }
    return stencil;
  }

  const Plane& plane_;
  StencilKernels<K> kernels_;
  std::array<std::size_t, 3> axes_{0, 1, 2};
  std::vector<std::uint64_t> unbeaten_;
};

}  // namespace argpeak::cpu
