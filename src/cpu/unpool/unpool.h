// The CPU back end's unpooling and backward pass.
#pragma once

#include <cstdint>
#include <optional>

#include "core/pool_plan.h"

namespace argpeak::cpu {

/// Each has the file of its name.
enum class UnpoolMethod : std::uint8_t {
  pixels,  ///< Lanes are adjacent channels, which gather from the windows over them.
  bands,   ///< Vectors check and place the indices, and a dense result is built just behind its
           ///< zeros.
  boxes,   ///< One index at a time, in scratch memory. It accepts any job.
};

/// Both throw ValueError for an index outside its window.
void run(const core::UnpoolPlan& plan);
void check_indices(const core::UnpoolPlan& plan);

/// For tests: the method that a plan gets, and one to use instead wherever it accepts the job.
UnpoolMethod method_for(const core::UnpoolPlan& plan);
void force_unpool_method(std::optional<UnpoolMethod> method);

int unpool_workers(const core::UnpoolPlan& plan);

bool pixels_accept(const core::UnpoolPlan& plan);
/// Says if every index was in its window, and none was -1.
bool unpool_by_pixels(const core::UnpoolPlan& plan);

bool bands_accept(const core::UnpoolPlan& plan);
/// Both say if every index was in its window.
bool check_in_bands(const core::UnpoolPlan& plan);
bool unpool_in_bands(const core::UnpoolPlan& plan);

/// Throws for the first bad index, if there is one.
void check_each_index(const core::UnpoolPlan& plan);
void unpool_in_boxes(const core::UnpoolPlan& plan);

}  // namespace argpeak::cpu
