// Compares all the keys of a tile with a small window, one axis at a time and in place. The axes go
// from the one that counts least in a tie, and along each a key stands for the box that the axes
// before it span.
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

  /// Of what the tile has staged, along all axes but the last. Returns the neighbours along that.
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

  /// Where they would be many, each is the highest of a run, in the tile's second copy.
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
      plane_[a].loop.step.ordinal > 0 ? stencil.add(before, after) : stencil.add(after, before);
    }
    return stencil;
  }

  const Plane& plane_;
  StencilKernels<K> kernels_;
  std::array<std::size_t, 3> axes_{0, 1, 2};
  std::vector<std::uint64_t> unbeaten_;
};

}  // namespace argpeak::cpu
