// The CPU back end's unpooling and backward pass.
#pragma once

#include <cstdint>
#include <optional>

#include "core/pool_plan.h"
#include "cpu/simd/targets.h"

namespace argpeak::cpu {

/// Each method is explained in the file of its name, such as pixels.cc.
enum class UnpoolMethod : std::uint8_t {
  pixels,  ///< Each pixel gathers from the windows over it, with a channel in each lane.
  bands,   ///< Vectors turn indices into places in a dense result, and the values are put there.
  boxes,   ///< One index is decoded at a time. This method accepts any job.
};

/// run() unpools, and check_indices() only checks. Both throw ValueError for an index that lies
/// outside its window.
void run(const core::UnpoolPlan& plan);
void check_indices(const core::UnpoolPlan& plan);

/// For tests: method_for() tells which method a plan gets. force_unpool_method() sets one that is
/// used for every job that it accepts.
UnpoolMethod method_for(const core::UnpoolPlan& plan, Target target = active_target());
void force_unpool_method(std::optional<UnpoolMethod> method);

int unpool_workers(const core::UnpoolPlan& plan);

bool pixels_accept(const core::UnpoolPlan& plan, Target target);
/// Returns true if every index was in its window. False may also just mean that one was -1.
bool unpool_by_pixels(const core::UnpoolPlan& plan, Target target);

bool bands_accept(const core::UnpoolPlan& plan);
/// Both return whether every index was in its window, or was -1.
bool check_in_bands(const core::UnpoolPlan& plan);
bool unpool_in_bands(const core::UnpoolPlan& plan);

/// Throws a ValueError that names the first bad index, if there is one.
void check_each_index(const core::UnpoolPlan& plan);
void unpool_in_boxes(const core::UnpoolPlan& plan);

}  // namespace argpeak::cpu
