// Unpooling on the CPU. Unpooling puts each window's pooled value back at the element that the
// window's index names, and zeroes all other elements. The backward pass of max pooling is the same
// operation, except that values which land on one element are added up. An index of -1 means that
// the window has nothing to put back.
//
// A pixel is all the channels at one spatial point. A lane is one element of a SIMD vector.
#pragma once

#include <cstdint>
#include <optional>

#include "core/pool_plan.h"
#include "cpu/simd/targets.h"

namespace argpeak::cpu {

/// Each method is explained in the file of its name, such as pixels.cc.
enum class UnpoolMethod : std::uint8_t {
  pixels,  ///< Each result pixel takes values from the windows that cover it, a channel per lane.
  bands,   ///< Vectors turn indices into offsets in a dense result, where the values are stored.
  boxes,   ///< One index is decoded at a time. This method accepts any job.
};

/// run() writes the result, whereas check_indices() only validates the indices. Both throw
/// ValueError if an index is neither -1 nor that of an element of its own window.
void run(const core::UnpoolPlan& plan);
void check_indices(const core::UnpoolPlan& plan);

/// These two are for tests. method_for() returns the method that run() would use. After
/// force_unpool_method(), run() uses the given method for every job that the method accepts.
/// Passing std::nullopt restores the usual choice.
UnpoolMethod method_for(const core::UnpoolPlan& plan, Target target = active_target());
void force_unpool_method(std::optional<UnpoolMethod> method);

int unpool_workers(const core::UnpoolPlan& plan);

bool pixels_accept(const core::UnpoolPlan& plan, Target target);
/// Writes the result, and returns true if every index named an element of its own window. False
/// means that some index was either invalid or -1. This method cannot tell which, so the indices
/// then need a separate check.
bool unpool_by_pixels(const core::UnpoolPlan& plan, Target target);

bool bands_accept(const core::UnpoolPlan& plan);
/// check_in_bands() only validates the indices, and unpool_in_bands() also writes the result. Both
/// return true if every index either named an element of its own window or was -1.
bool check_in_bands(const core::UnpoolPlan& plan);
bool unpool_in_bands(const core::UnpoolPlan& plan);

/// Throws a ValueError that names the first bad index, if there is one.
void check_each_index(const core::UnpoolPlan& plan);
void unpool_in_boxes(const core::UnpoolPlan& plan);

}  // namespace argpeak::cpu
