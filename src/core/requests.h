// One request for each operation. The C++ functions, Python and JavaScript all fill these in.
//
// check() throws for any bad argument, and describes the results. plan() takes a request that has
// passed, and outputs of that shape and those types, which are not empty.
#pragma once

#include "argpeak/pool.h"
#include "argpeak/reduce.h"
#include "argpeak/select.h"
#include "core/checks.h"
#include "core/pool_plan.h"
#include "core/reduce_plan.h"
#include "core/select_plan.h"

namespace argpeak::core {

struct ReduceRequest {
  const View* x;
  Order order;
  Returns returns;
  const ReduceOptions& options;
};

Results check(const ReduceRequest& request, Outputs outputs);
ReducePlan plan(const ReduceRequest& request, Outputs outputs);

struct PoolRequest {
  const View* x;
  Order order;
  bool with_indices;
  const PoolOptions& options;
  /// For adaptive windows, which ignore the options from kernel to ceil_mode.
  const PerAxis* output_size = nullptr;
  /// The values are those that would come with indices.
  bool gives_winners = false;
};

Results check(const PoolRequest& request, Outputs outputs);
PoolPlan plan(const PoolRequest& request, Outputs outputs);

/// The indices' values are checked when it runs.
struct UnpoolRequest {
  /// The pooled values, or their gradients.
  const View* x;
  const View* indices;
  const PerAxis& input_size;
  Overlap overlap;
  const PoolOptions& options;
  bool is_adaptive = false;
  /// The output is dropped if the call is refused.
  bool is_result_new = false;
};

Results check(const UnpoolRequest& request, Outputs outputs);
UnpoolPlan plan(const UnpoolRequest& request, Outputs outputs);

struct TopKRequest {
  const View* x;
  std::int64_t k;
  const TopKOptions& options;
};

Results check(const TopKRequest& request, Outputs outputs);
TopKPlan plan(const TopKRequest& request, Outputs outputs);

struct PeakRequest {
  const View* x;
  const PerAxis& window;
  const PeakOptions& options;
  /// That of the coordinates.
  DType index_dtype = DType::int64;
};

/// The results' length is the answer, so there are no outputs, and this does the checks too.
PeakPlan plan(const PeakRequest& request);

}  // namespace argpeak::core
