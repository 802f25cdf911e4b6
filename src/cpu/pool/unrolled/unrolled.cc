// The unrolled method of pooling. Its kernels are compiled for the commonest window sizes and
// element types, and this file chooses among them. They compare floats in ways that are quick, but
// can be wrong if there is a NaN or a -0. When that may have happened, the tile is pooled again by
// the exact, general code in tile/.
//
// A tile is a block of neighbouring windows that one thread pools at a time. A tap is one position
// within a window, so a 3 x 3 window has 9 taps. A lane is one element of a SIMD vector. A plane is
// the spatial data of one sample and one channel. Functions named "pixels" are for input with
// interleaved channels (channels-last), and those named "planes" are for input without.
#include <algorithm>
#include <array>
#include <cassert>
#include <cmath>

#include "cpu/pool/tile/runner.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/pool/unrolled/unrolled.cc"
#include <hwy/foreach_target.h>

#include "cpu/pool/unrolled/blocks-inl.h"
#include "cpu/pool/unrolled/pixels-inl.h"
#include "cpu/pool/unrolled/runs-inl.h"
#include "cpu/pool/unrolled/strips-inl.h"

HWY_BEFORE_NAMESPACE();
namespace argpeak::cpu::HWY_NAMESPACE {

/// Pools one tile, which `box` describes. Returns false if the result may be wrong, for example
/// because a zero may have the wrong sign. The caller must also check the processor's
/// invalid-operation flag, which is how the float32 kernels report a NaN.
using UnrolledKernel = bool (*)(const PoolJob& job, const Box& box);

#if HWY_TARGET != HWY_SCALAR

template <template <std::int64_t, std::int64_t, bool> typename Family, std::int64_t kFirst,
          std::int64_t kSecond>
UnrolledKernel kernel_of(const PoolJob& job) {
  return job.index_width() != 0 ? Family<kFirst, kSecond, true>::run
                                : Family<kFirst, kSecond, false>::run;
}

template <std::size_t kTaps, bool kIndices>
UnrolledKernel pixels_kernel(const PoolJob& job) {
  using namespace unrolled;
  if (job.input.dtype == DType::float32)
    return Pixels<InTurn<Comparator, kIndices>, kTaps, kIndices>::run;
  if (job.key->kind == KeyKind::floating && job.input.width == 2)
    return Pixels<ByEnds<kIndices>, kTaps, kIndices>::run;
  if (job.key->kind == KeyKind::integer && job.input.width == 1)
    return Pixels<InTurn<IntegerComparator<std::int8_t>, kIndices>, kTaps, kIndices>::run;
  return nullptr;
}

UnrolledKernel select_unrolled(const PoolJob& job) {
  using namespace unrolled;
  if (job.loops.channels.length > 1) {
    // The kernel for channels-last input is compiled for 4 taps and for 9, which fit windows of 2 x
    // 2 and 3 x 3. accepts_pixels() has ruled out larger windows.
    if (job.axes[kZ].kernel * job.axes[kY].kernel * job.axes[kX].kernel <= 4)
      return job.index_width() != 0 ? pixels_kernel<4, true>(job) : pixels_kernel<4, false>(job);
    return job.index_width() != 0 ? pixels_kernel<9, true>(job) : pixels_kernel<9, false>(job);
  }
  if (job.windows[kX].size() < kCount && !kHasMasks) return nullptr;
  const auto has = [&](std::size_t i, std::int64_t kernel, std::int64_t stride) {
    const core::SpatialAxis& axis = job.axes[i];
    return axis.kernel == kernel && axis.stride == stride && axis.dilation == 1 &&
           !axis.is_adaptive;
  };
  if (job.axes[kY].are_whole(job.windows[kY]) && job.axes[kX].are_whole(job.windows[kX])) {
    if (has(kY, 2, 2) && has(kX, 2, 2)) return kernel_of<Blocks, 2, 2>(job);
    if (has(kY, 1, 1) && has(kX, 2, 2)) return kernel_of<Blocks, 1, 2>(job);
    if (has(kY, 1, 1) && has(kX, 4, 4)) return kernel_of<Blocks, 1, 4>(job);
  }
  if (job.axes[kX].length < kCount) return nullptr;
  const std::int64_t width = job.axes[kX].kernel;
  // The Runs kernel reads padding element by element, and needs scratch memory as long as a window.
  // So it is not used for a window that is more than this many times as long as the row.
  constexpr std::int64_t kMostRowsInWindow = 4;
  if (has(kY, 1, 1) && job.axes[kY].before == 0 && has(kX, width, 1) && width >= kCount &&
      width <= kMostRowsInWindow * job.axes[kX].length && !job.key->zeros_tie)
    return Runs::run;
  if (has(kY, 3, 2) && has(kX, 3, 2)) return kernel_of<Strips, 3, 2>(job);
  if (has(kY, 3, 1) && has(kX, 3, 1)) return kernel_of<Strips, 3, 1>(job);
  if (has(kY, 5, 1) && has(kX, 5, 1)) return kernel_of<Strips, 5, 1>(job);
  if (has(kY, 7, 1) && has(kX, 7, 1)) return kernel_of<Strips, 7, 1>(job);
  if (has(kY, 9, 1) && has(kX, 9, 1)) return kernel_of<Strips, 9, 1>(job);
  return nullptr;
}

#else

UnrolledKernel select_unrolled(const PoolJob& /*job*/) { return nullptr; }

#endif

}  // namespace argpeak::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace argpeak::cpu {
namespace {

class UnrolledRunner {
 public:
  UnrolledRunner(const PoolJob& job, const TileShape& tile_shape)
      : tiles_(job, tile_shape, false),
        kernel_(ARGPEAK_DISPATCH(job.target, select_unrolled)(job)) {}

  void operator()(const Box& box) {
    shortcut_.run(
        [&](const FloatUnit& unit) { return kernel_(tiles_.job, box) && !unit.saw_nan(); },
        [&] { tiles_(box); });
  }

 private:
  TileRunner tiles_;
  bool (*kernel_)(const PoolJob& job, const Box& box);
  FloatShortcut shortcut_{true};
};

/// The approximate size of a tile's input. These kernels would use the cache just as well without
/// tiles. The size only limits how much work must be repeated when a NaN turns up.
constexpr std::int64_t kTileBytes = 65536;

bool accepts_planes(const PoolJob& job) {
  const auto& [z, y, x] = job.axes;
  const bool are_rows_dense =
      x.input_stride == 4 && x.output_stride[0] == 4 && x.output_stride[1] == job.index_width();
  // The kernels keep each winner's index within its plane in a 32-bit lane, so a plane must have
  // fewer than 2^30 elements. They also assume that the index grows by 1 from one column to the
  // next. (The step is 0 if no indices are wanted.)
  const bool do_lanes_count =
      y.length < (1 << 30) / std::max<std::int64_t>(x.length, 8) && x.tap_step() <= 1;
  return job.input.dtype == DType::float32 && (job.ties == Ties::first || !job.key->zeros_tie) &&
         z.length == 1 && z.outputs == 1 && z.before == 0 && are_rows_dense && do_lanes_count;
}

bool accepts_pixels(const PoolJob& job) {
  const auto [channels, step] = job.loops.channels;
  const std::int64_t width = job.input.width;
  double taps = 1;
  double position = 0;
  for (const core::SpatialAxis& axis : job.axes) {
    if (axis.is_adaptive) return false;
    taps *= static_cast<double>(axis.kernel);
    position += static_cast<double>(axis.kernel - 1) * static_cast<double>(axis.tap_step());
  }
  return taps <= 9 && position < std::ldexp(1, static_cast<int>(8 * width)) &&
         channels >= job.lanes() && channels * width <= kTileBytes / 4 &&
         step == core::Offsets{width, {width, job.index_width()}, 0} && channels_accept(job);
}

TileShape tile_shape_for_planes(const PoolJob& job) {
  constexpr std::int64_t kTileElements = kTileBytes / 4;
  // Where windows overlap vertically, two tiles both read the rows at their boundary. To keep that
  // a small part of the work, a tile has at least kFewestRows rows, and is at least
  // kFewestWindowHeights times as tall as a window.
  constexpr std::int64_t kFewestRows = 32;
  constexpr std::int64_t kFewestWindowHeights = 7;
  // For the same reason, the limit on a tile's width is at least this many times a window's width.
  constexpr std::int64_t kFewestWindowWidths = 8;
  const std::int64_t fewest_rows =
      job.axes[kY].kernel > job.axes[kY].stride
          ? std::max<std::int64_t>(kFewestRows, kFewestWindowHeights * job.axes[kY].kernel)
          : job.axes[kY].kernel;
  TileShape tile_shape(job, job.axes, true, 1);
  const std::int64_t stride = job.axes[kX].stride;
  const std::int64_t across = job.windows[kX].size();
  BoxSize& size = tile_shape.size;
  // The kernels need a full vector of windows across. When a row is cut into n nearly equal tiles,
  // the last tile can be up to n - 1 windows shorter than the others. The square root keeps n small
  // compared with a tile's width, so that the last tile still fills a vector.
  size.sides[kX] = core::even_piece(
      across,
      std::max({kTileElements / fewest_rows / stride, kFewestWindowWidths * job.axes[kX].kernel,
                static_cast<std::int64_t>(2 * std::sqrt(across))}));
  const std::int64_t rows =
      std::max(kTileElements / (size.sides[kX] * stride), fewest_rows) / job.axes[kY].stride;
  size.sides[kY] = core::even_piece(job.windows[kY].size(), rows);
  size.planes = core::even_piece(job.loops.others[0].length, rows / job.windows[kY].size());
  return tile_shape;
}

TileShape tile_shape_for_pixels(const PoolJob& job) {
  TileShape tile_shape(job, job.axes, false, job.loops.channels.length);
  BoxSize& size = tile_shape.size;
  size.channels = job.loops.channels.length;
  std::int64_t room = kTileBytes / 2 / (size.channels * job.input.width);
  for (const std::size_t i : {kX, kY, kZ}) {
    size.sides[i] = core::even_piece(job.windows[i].size(), room);
    room = size.sides[i] < job.windows[i].size() ? 1 : room / size.sides[i];
  }
  size.planes = core::even_piece(job.loops.others[0].length, room);
  return tile_shape;
}

}  // namespace

bool unrolled_accepts(const PoolJob& job) {
  return (job.input.width < 4 || tries_float_compares(job, job.index_width() != 0)) &&
         job.index_width() != 2 &&
         (job.loops.channels.length == 1 ? accepts_planes(job) : accepts_pixels(job)) &&
         ARGPEAK_DISPATCH(job.target, select_unrolled)(job) != nullptr;
}

void pool_unrolled(const PoolJob& job) {
  assert(unrolled_accepts(job));
  run_tiles<UnrolledRunner>(job, job.loops.channels.length == 1 ? tile_shape_for_planes(job)
                                                                : tile_shape_for_pixels(job));
}

}  // namespace argpeak::cpu
#endif
