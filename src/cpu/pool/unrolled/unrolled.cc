// The commonest windows on planes of float32, fixed at compile time. These kernels compare floats.
// A tile for which that fails is done again by the rows method.
#include <algorithm>
#include <array>
#include <cmath>

#include "cpu/pool/tile/runner.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/pool/unrolled/unrolled.cc"
#include <hwy/foreach_target.h>

#include "cpu/pool/unrolled/blocks-inl.h"
#include "cpu/pool/unrolled/strips-inl.h"

HWY_BEFORE_NAMESPACE();
namespace argpeak::cpu::HWY_NAMESPACE {

/// Returns false if a zero may have the wrong sign.
using UnrolledKernel = bool (*)(const PoolJob& job, const Box& box);

#if HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_AVX2

template <template <std::int64_t, std::int64_t, bool> typename Family, std::int64_t kFirst,
          std::int64_t kSecond>
UnrolledKernel kernel_of(const PoolJob& job) {
  return job.index_width() != 0 ? Family<kFirst, kSecond, true>::run
                                : Family<kFirst, kSecond, false>::run;
}

UnrolledKernel select_unrolled(const PoolJob& job) {
  using namespace unrolled;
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
  if (has(kY, 3, 2) && has(kX, 3, 2)) return kernel_of<Strips, 3, 2>(job);
  if (has(kY, 3, 1) && has(kX, 3, 1)) return kernel_of<Strips, 3, 1>(job);
  if (has(kY, 5, 1) && has(kX, 5, 1)) return kernel_of<Strips, 5, 1>(job);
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
  UnrolledRunner(const PoolJob& job, const Recipe& recipe)
      : tiles_(job, recipe, false), kernel_(ARGPEAK_DISPATCH(job.target, select_unrolled)(job)) {}

  void operator()(const Box& box) {
    shortcut_.run(
        [&](const FloatUnit& unit) {
          return (kernel_(tiles_.job, box) || tiles_.job.key->zeros_tie) && !unit.saw_nan();
        },
        [&] { tiles_(box); });
  }

 private:
  TileRunner tiles_;
  bool (*kernel_)(const PoolJob& job, const Box& box);
  FloatShortcut shortcut_{true};
};

}  // namespace

bool unrolled_accepts(const PoolJob& job) {
  const auto& [z, y, x] = job.axes;
  const bool are_rows_dense =
      x.input_stride == 4 && x.output_stride[0] == 4 && x.output_stride[1] == job.index_width();
  // Lanes count columns and rows, and an index counts them one by one.
  const bool do_lanes_count = y.length < (1 << 30) / std::max<std::int64_t>(x.length, 8) &&
                              x.tap_step() <= 1 && job.index_width() != 2;
  return job.input.dtype == DType::float32 && has_float_keys(job.target, *job.key) &&
         (job.ties == Ties::first || !job.key->zeros_tie) && job.loops.channels.length == 1 &&
         z.length == 1 && z.outputs == 1 && z.before == 0 && are_rows_dense && do_lanes_count &&
         ARGPEAK_DISPATCH(job.target, select_unrolled)(job) != nullptr;
}

void pool_unrolled(const PoolJob& job) {
  // A tile is what a NaN has done again.
  constexpr std::int64_t kTileElements = 16384;
  const std::int64_t fewest_rows =
      job.axes[kY].kernel > job.axes[kY].stride ? 32 : job.axes[kY].kernel;
  Recipe recipe(job, job.axes, true, 1);
  const std::int64_t stride = job.axes[kX].stride;
  const std::int64_t across = job.windows[kX].size();
  BoxSize& size = recipe.size;
  // The last tile of a row must not be shorter than a vector.
  size.sides[kX] = even_piece(across, std::max(kTileElements / fewest_rows / stride,
                                               static_cast<std::int64_t>(2 * std::sqrt(across))));
  const std::int64_t rows =
      std::max(kTileElements / (size.sides[kX] * stride), fewest_rows) / job.axes[kY].stride;
  size.sides[kY] = even_piece(job.windows[kY].size(), rows);
  size.planes = even_piece(job.loops.others[0].length, rows / job.windows[kY].size());
  run_tiles<UnrolledRunner>(job, recipe);
}

}  // namespace argpeak::cpu
#endif
