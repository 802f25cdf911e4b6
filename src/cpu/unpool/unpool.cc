// Chooses one of the methods of unpooling that unpool.h lists, and decides when the indices are
// validated. Unpooling puts each window's pooled value back at the element that the window's index
// names, and zeroes all other elements.
//
// If the caller has supplied the output tensor, the indices are validated first, so that a call
// that throws leaves the tensor untouched. The same is done for the boxes method, which does not
// report bad indices itself. Otherwise the result is written straight away, and the indices get a
// separate check only if the method reports that one of them may be bad.
#include "cpu/unpool/unpool.h"

#include <atomic>
#include <cmath>

#include "cpu/pool/boxes.h"
#include "cpu/unpool/band_kernels.h"

namespace argpeak::cpu {
namespace {

std::atomic<std::optional<UnpoolMethod>> forced;

/// Whether the pixels method should be quicker than the bands method. This compares estimates of
/// the cycles that each needs for one SIMD vector of the result. The pixels method visits each
/// result pixel, and looks at every window that covers it, so its cost grows with the windows'
/// overlap. The bands method handles each window once.
bool suits_pixels(const core::UnpoolPlan& plan, Target target) {
  // The pixels method loads and compares one vector of indices for each covering window. 64-bit
  // indices take twice as many loads.
  constexpr int kCyclesPerCover = 2;
  constexpr int kCyclesPerWideCover = 4;
  // It also finds each covering window's addresses, a cost that all the channels share.
  constexpr double kCyclesToFindCover = 4;
  // It works in 32-bit lanes, so 16-bit results must be narrowed before they are stored.
  constexpr int kCyclesToNarrow = 4;
  // The bands method stores each window's value with scalar code.
  constexpr double kCyclesPerScatteredValue = 3.5;
  // It also zeroes each vector of the result, and must round it if 16-bit floats are summed.
  constexpr int kCyclesToZero = 3;
  constexpr int kCyclesToZeroAndRound = 10;

  const auto lanes = static_cast<double>(vector_lanes(target, 4));
  const auto channels = static_cast<double>(Planes(plan).channels.length);
  const double windows = count_of(plan, all_windows(plan)) / count_of(plan, all_elements(plan));
  double covers = windows;
  for (const core::SpatialAxis& axis : plan.axes) covers *= static_cast<double>(axis.kernel);
  const double each_cover = (plan.index_width() == 8 ? kCyclesPerWideCover : kCyclesPerCover) +
                            kCyclesToFindCover * lanes / channels;
  const double gathering = (covers * each_cover + (plan.input.width == 2 ? kCyclesToNarrow : 0)) *
                           std::ceil(channels / lanes) * lanes / channels;
  return gathering <= kCyclesPerScatteredValue * windows * lanes +
                          (is_rounded(plan) ? kCyclesToZeroAndRound : kCyclesToZero);
}

}  // namespace

int unpool_workers(const core::UnpoolPlan& plan) {
  // worker_count() measures work in bytes read from memory. Putting one window's value in its place
  // takes about as long as reading this many bytes.
  constexpr double kBytesPerWindow = 32;
  return worker_count(count_of(plan, all_elements(plan)) * static_cast<double>(plan.input.width) +
                      count_of(plan, all_windows(plan)) * kBytesPerWindow);
}

UnpoolMethod method_for(const core::UnpoolPlan& plan, Target target) {
  using enum UnpoolMethod;
  const std::optional<UnpoolMethod> wanted = forced;
  if (pixels_accept(plan, target) && (wanted ? wanted == pixels : suits_pixels(plan, target)))
    return pixels;
  return wanted != boxes && bands_accept(plan) ? bands : boxes;
}

void force_unpool_method(std::optional<UnpoolMethod> method) { forced = method; }

void check_indices(const core::UnpoolPlan& plan) {
  const bool is_in_bands = forced.load() != UnpoolMethod::boxes && bands_accept(plan);
  if (!is_in_bands || !check_in_bands(plan)) check_each_index(plan);
}

void run(const core::UnpoolPlan& plan) {
  // The target is the instruction set to use. It is read only once, because another thread may
  // change it during the call, and the pixels method must run with the vector size for which it was
  // chosen.
  const Target target = active_target();
  const UnpoolMethod method = method_for(plan, target);
  const bool checks_first = method == UnpoolMethod::boxes || !plan.is_result_new;
  if (checks_first) check_indices(plan);
  if (method == UnpoolMethod::boxes) return unpool_in_boxes(plan);
  const bool are_sure =
      method == UnpoolMethod::pixels ? unpool_by_pixels(plan, target) : unpool_in_bands(plan);
  if (!are_sure && !checks_first) check_indices(plan);
}

}  // namespace argpeak::cpu
