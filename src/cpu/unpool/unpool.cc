// Chooses the method.
#include "cpu/unpool/unpool.h"

#include <atomic>

namespace argpeak::cpu {
namespace {

std::atomic<bool> are_boxes_forced{false};

}  // namespace

UnpoolMethod method_for(const core::UnpoolPlan& plan) {
  return !are_boxes_forced && bands_accept(plan) ? UnpoolMethod::bands : UnpoolMethod::boxes;
}

void force_unpool_method(std::optional<UnpoolMethod> method) {
  are_boxes_forced = method == UnpoolMethod::boxes;
}

void check_indices(const core::UnpoolPlan& plan) {
  if (method_for(plan) == UnpoolMethod::boxes || !check_in_bands(plan)) check_each_index(plan);
}

void run(const core::UnpoolPlan& plan) {
  const bool is_in_bands = method_for(plan) == UnpoolMethod::bands;
  const bool checks_first = !is_in_bands || !plan.is_result_new;
  if (checks_first) check_indices(plan);
  if (!is_in_bands) {
    unpool_in_boxes(plan);
  } else if (!unpool_in_bands(plan) && !checks_first) {
    check_each_index(plan);
  }
}

}  // namespace argpeak::cpu
