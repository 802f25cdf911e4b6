// One request for each operation. The C++ functions, Python and JavaScript all fill these in.
//
// check() throws for any bad argument, and describes the results. plan() takes a request that has
// passed, and outputs of that shape and those types, which are not empty.
#pragma once

#include <functional>

#include "argpeak/pool.h"
#include "argpeak/probabilities.h"
#include "argpeak/reduce.h"
#include "argpeak/resize.h"
#include "argpeak/select.h"
#include "core/checks.h"
#include "core/cut_plan.h"
#include "core/pool_plan.h"
#include "core/quantile_plan.h"
#include "core/reduce_plan.h"
#include "core/resize_plan.h"
#include "core/select_plan.h"
#include "core/set_plan.h"
#include "core/softmax_plan.h"
#include "core/windows.h"

namespace argpeak::core {

/// What Python knows of its arrays beyond their views.
struct InputFlags {
  /// x is int64, whose lowest value is NaT.
  bool is_time = false;
  /// `where` is true for the elements that do not compete, as NumPy's masks are.
  bool where_hides = false;
};

/// The elements of a call that takes `where`.
struct MaskedInput {
  const KeyRule& key(Order order, Nan nan, bool with_indices) const;
  const KeyRule& ranking(Order order, Nan nan) const;
  bool may_lack_winners(Nan nan) const;
  void check(Order order, Outputs outputs, const char* name = "x") const;
  /// Through x and the mask.
  Loop loop_along(std::size_t axis) const;
  Buffers buffers(Outputs outputs) const;

  const View* x;
  const View* where;
  InputFlags flags;
};

inline const View* pointer_to(const std::optional<View>& view) { return view ? &*view : nullptr; }

struct ReduceRequest {
  MaskedInput input() const { return {x, where, flags}; }
  bool has_sets() const { return options.over.index() != 0; }

  const View* x;
  Order order;
  Returns returns;
  const ReduceOptions& options;
  InputFlags flags = {};
  const View* where = pointer_to(options.where);
};

Results check(const ReduceRequest& request, Outputs outputs);
/// With a mask, it must be for one order.
ReducePlan plan(const ReduceRequest& request, Outputs outputs);

/// One that has sets.
struct SetRequest : ReduceRequest {};
SetPlan plan(const SetRequest& request, Outputs outputs);

/// One line's reduction reads every label before it writes, so it can compare them with a given
/// count then, and save a pass.
enum class LabelCheck : std::uint8_t { now, while_running };
LabelCheck label_check_for(const ReduceRequest& request);

/// These check their arguments.
std::uint64_t bits_of_axes(std::size_t rank, const Axes& axes);
std::size_t axis_of_sets(std::size_t rank, const Axes& axes);
std::int64_t count_sets(const Over& over, std::int64_t length, LabelCheck when = LabelCheck::now);
/// The bounds, the labels, the starts, or null.
const View* list_in(const Over& over);
IntegerList list_of(const View& list);
/// count_sets() for the calls that take the k best of each.
std::int64_t count_ranked_sets(const Over& over, std::int64_t length, std::int64_t k,
                               Outputs outputs);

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
Windows windows_of(const PoolRequest& request);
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
  MaskedInput input() const { return {x, where, flags}; }

  const View* x;
  std::int64_t k;
  const TopKOptions& options;
  InputFlags flags = {};
  const View* where = pointer_to(options.where);
};

Results check(const TopKRequest& request, Outputs outputs);
/// For one without sets.
TopKPlan plan(const TopKRequest& request, Outputs outputs);
CutPlan plan_as_cut(const TopKRequest& request, Outputs outputs);

struct KthRequest {
  MaskedInput input() const { return {x, where, flags}; }

  const View* x;
  std::int64_t k;
  bool with_indices;
  const KthOptions& options;
  InputFlags flags = {};
  const View* where = pointer_to(options.where);
};

Results check(const KthRequest& request, Outputs outputs);
CutPlan plan(const KthRequest& request, Outputs outputs);

struct TopKMaskRequest {
  MaskedInput input() const { return {x, where, flags}; }

  const View* x;
  std::int64_t k;
  const TopKMaskOptions& options;
  InputFlags flags = {};
  const View* where = pointer_to(options.where);
};

Results check(const TopKMaskRequest& request, Outputs outputs);
CutPlan plan(const TopKMaskRequest& request, Outputs outputs);

struct QuantileRequest {
  MaskedInput input() const { return {x, where, flags}; }

  const View* x;
  const Quantiles& q;
  bool with_indices;
  const QuantileOptions& options;
  InputFlags flags = {};
  const View* where = pointer_to(options.where);
};

Results check(const QuantileRequest& request, Outputs outputs);
QuantilePlan plan(const QuantileRequest& request, Outputs outputs);

/// Fills in the loops and the sets of a cut or a quantile. `cut_axes` has a bit for each axis that
/// the sets lie along, and output_strides(axis) gives the outputs' strides along an axis of x.
using OutputStrides = std::function<std::array<std::int64_t, 2>(std::size_t axis)>;
void lay_out_sets(const MaskedInput& input, std::uint64_t cut_axes, const Over& over,
                  std::int64_t set_count, const OutputStrides& output_strides, CutPlan& plan);

struct LikelyRequest {
  MaskedInput input() const { return {x, where, flags}; }

  const View* x;
  const LikelyOptions& options;
  InputFlags flags = {};
  const View* where = pointer_to(options.where);
};

Results check(const LikelyRequest& request, Outputs outputs);
LikelyPlan plan(const LikelyRequest& request, Outputs outputs);

struct LogProbabilityRequest {
  MaskedInput input() const { return {x, where, flags}; }

  const View* x;
  const View* indices;
  bool with_ranks;
  const LogProbabilityOptions& options;
  InputFlags flags = {};
  const View* where = pointer_to(options.where);
};

Results check(const LogProbabilityRequest& request, Outputs outputs);
LikelyPlan plan(const LogProbabilityRequest& request, Outputs outputs);

struct SampleRequest {
  MaskedInput input() const { return {x, where, flags}; }

  const View* x;
  /// Null will do for check(), which gives the shape that it needs.
  const View* uniform;
  const SampleOptions& options;
  InputFlags flags = {};
  const View* where = pointer_to(options.where);
};

Results check(const SampleRequest& request, Outputs outputs);
SamplePlan plan(const SampleRequest& request, Outputs outputs);

/// Some of the outputs along the first spatial axis, from the part of that axis which x holds.
struct Slab {
  Range outputs;
  std::int64_t first_element;
  std::int64_t whole_length;
};

struct ResizeRequest {
  const View* x;
  const PerAxis& size;
  bool with_probabilities;
  const ResizeOptions& options;
  const Slab* slab = nullptr;
};

Results check(const ResizeRequest& request, Outputs outputs);
ResizePlan plan(const ResizeRequest& request, Outputs outputs);

struct ThresholdRequest {
  const View* x;
  const PerAxis& size;
  double threshold;
  const ThresholdOptions& options;
};

Results check(const ThresholdRequest& request, Outputs outputs);
ThresholdPlan plan(const ThresholdRequest& request, Outputs outputs);

/// These two are the checks that both resizing calls share. The second gives spatial axis i.
void check_resizable(const View& x, std::size_t spatial_count, const Rectangle& box,
                     bool aligns_corners);
ResizeAxis resized_axis(std::int64_t length, std::int64_t outputs, const Rectangle& box,
                        bool aligns_corners, std::size_t i);

struct PeakRequest {
  const View* x;
  const PerAxis& window;
  const PeakOptions& options;
  /// That of the coordinates.
  DType index_dtype = DType::int64;
};

/// The results' length is the answer, so there are no outputs, and this does the checks too.
PeakPlan plan(const PeakRequest& request);

struct LocalRequest {
  const View* x;
  Order order;
  const LocalOptions& options;
  DType index_dtype = DType::int64;
};

LocalPlan plan(const LocalRequest& request);

}  // namespace argpeak::core
