// Chooses the method.
#include "cpu/unpool/unpool.h"

#include <atomic>

#include "cpu/pool/boxes.h"
#include "cpu/targets.h"

namespace argpeak::cpu {
namespace {

std::atomic<std::optional<UnpoolMethod>> forced;

/// A pixel looks at every window over it, which for a vector of channels costs about as much as
/// placing one value does.
bool suits_pixels(const core::UnpoolPlan& plan) {
  double covers = plan.index_width() == 8 ? 2 : 1;
  double windows = static_cast<double>(vector_lanes(active_target(), 4));
  for (const core::SpatialAxis& axis : plan.axes) {
    const double density = static_cast<double>(axis.outputs) / static_cast<double>(axis.length);
    covers *= density * static_cast<double>(axis.kernel);
    windows *= density;
  }
  constexpr double kHiddenByMemory = 3;
  return covers <= kHiddenByMemory + windows;
}

}  // namespace

int unpool_workers(const core::UnpoolPlan& plan) {
  // Placing a value takes about as long as reading this much.
  constexpr double kBytesPerWindow = 32;
  return worker_count(count_of(plan, all_elements(plan)) * static_cast<double>(plan.input.width) +
                      count_of(plan, all_windows(plan)) * kBytesPerWindow);
}

UnpoolMethod method_for(const core::UnpoolPlan& plan) {
  using enum UnpoolMethod;
  const std::optional<UnpoolMethod> wanted = forced;
  if (pixels_accept(plan) && (wanted ? wanted == pixels : suits_pixels(plan))) return pixels;
  return wanted != boxes && bands_accept(plan) ? bands : boxes;
}

void force_unpool_method(std::optional<UnpoolMethod> method) { forced = method; }

void check_indices(const core::UnpoolPlan& plan) {
  const bool is_in_bands = forced.load() != UnpoolMethod::boxes && bands_accept(plan);
  if (!is_in_bands || !check_in_bands(plan)) check_each_index(plan);
}

void run(const core::UnpoolPlan& plan) {
  const UnpoolMethod method = method_for(plan);
  const bool checks_first = method == UnpoolMethod::boxes || !plan.is_result_new;
  if (checks_first) check_indices(plan);
  if (method == UnpoolMethod::boxes) return unpool_in_boxes(plan);
  const bool are_sure =
      method == UnpoolMethod::pixels ? unpool_by_pixels(plan) : unpool_in_bands(plan);
  if (!are_sure && !checks_first) check_indices(plan);
}

}  // namespace argpeak::cpu
