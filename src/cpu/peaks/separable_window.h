// The dense method of find_peaks, which compares every key of a tile with all the keys in a small
// window around it. A key is an integer made from an element so that the better element has the
// larger key (core/key.h). A tile is a block of the input, held as a flat array of keys
// (key_tile.h). A stencil is a list of the offsets from a key to the neighbours with which it is
// compared.
//
// The maximum over a box can be taken one axis at a time. A pass along one axis replaces each key,
// in place, by the highest key within the radius along that axis. It also clears the key's bit in
// `unbeaten_` if a neighbour beat the key. After the first pass each entry is the maximum of one
// line of its window, and after the second, of one plane. The passes start with the axis that
// changes fastest in C order, so that ties are settled as in a scan in C order.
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

  /// Makes the passes along the first two axes, once tile.stage() has loaded the keys. Returns the
  /// stencil for the third axis. The caller makes that last pass itself, by giving the stencil to
  /// the find_candidates kernel.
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

  /// Returns the stencil of a key's neighbours along axis `a`. It has at most four entries on each
  /// side. For a radius above 4, this function first stores the maximum of every run of 4 keys (or
  /// 16, or 64) in the tile's spare array, and the stencil points at those maxima. A radius of 16,
  /// for example, is covered by four runs of 4 on each side.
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
