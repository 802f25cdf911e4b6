// Chooses the method of unpooling, and decides when the indices are checked. If the caller has
// passed the output, they are checked first, so that a refused call leaves it untouched. A new
// result is written at once, and the indices get a pass of their own only if the method has a
// doubt.
#include "cpu/unpool/unpool.h"

#include <atomic>
#include <cmath>

#include "cpu/pool/boxes.h"
#include "cpu/unpool/band_kernels.h"

namespace argpeak::cpu {
namespace {

std::atomic<std::optional<UnpoolMethod>> forced;

/// Whether the pixels method should be quicker than bands. Both sides of the comparison estimate
/// the cycles for one vector of the result. Gathering pays for every window over a pixel, whereas
/// bands pay once for each window.
bool suits_pixels(const core::UnpoolPlan& plan, Target target) {
  const auto lanes = static_cast<double>(vector_lanes(target, 4));
  const auto channels = static_cast<double>(Planes(plan).channels.length);
  const double windows = count_of(plan, all_windows(plan)) / count_of(plan, all_elements(plan));
  double covers = windows;
  for (const core::SpatialAxis& axis : plan.axes) covers *= static_cast<double>(axis.kernel);
  const double each_cover = (plan.index_width() == 8 ? 4 : 2) + 4 * lanes / channels;
  const double gathering = (covers * each_cover + (plan.input.width == 2 ? 4 : 0)) *
                           std::ceil(channels / lanes) * lanes / channels;
  return gathering <= 3.5 * windows * lanes + (is_rounded(plan) ? 10 : 3);
}

}  // namespace

int unpool_workers(const core::UnpoolPlan& plan) {
  // Placing a value takes about as long as reading this much.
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
  // The target is read once, since another thread may change it during the call.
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
