// A request holds the arguments of one call, and there is a request type for each operation. The
// C++, Python and JavaScript functions all fill these in, so that they share every check.
//
// Each request has two functions. check() throws if any argument is bad, and returns the shape and
// types of the results, so that they can be allocated. plan() then turns the request into loops
// over memory for a back end. It needs a request that has passed check(), and outputs that have
// that shape and those types, and are not empty.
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

/// Facts about a Python array that a View cannot express.
struct InputFlags {
  /// x holds dates or durations. They are viewed as int64, whose lowest value means NaT ("not a
  /// time").
  bool is_time = false;
  /// `where` is true for the elements that do not compete, as NumPy's masks are.
  bool where_hides = false;
};

/// The input of a call that takes `where`, together with that mask. `where` is null if there is
/// none.
struct MaskedInput {
  /// These return key_rule() and ranking_rule() for x's type, or time_rule() if x holds times.
  const KeyRule& key(Order order, Nan nan, bool with_indices) const;
  const KeyRule& ranking(Order order, Nan nan) const;
  /// Whether a set can be left with no element that competes, so that its index is -1.
  bool may_lack_winners(Nan nan) const;
  /// Checks the mask's type, shape and device, and that the outputs overlap neither it nor x.
  void check(Order order, Outputs outputs, const char* name = "x") const;
  /// Returns the loop along one axis of x, with its steps through x and through the broadcast mask.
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
/// With `where`, one plan cannot find both the min and the max. The caller must make two requests.
ReducePlan plan(const ReduceRequest& request, Outputs outputs);

/// A reduction with `over`. It is checked as any other reduction, but has a plan of its own.
struct SetRequest : ReduceRequest {};
SetPlan plan(const SetRequest& request, Outputs outputs);

/// When the labels are compared with the `count` that the caller gave. Normally check() does it.
/// But the reduction of a single line reads every label before it writes a result, so it can
/// compare them as it goes, which saves a pass over the labels.
enum class LabelCheck : std::uint8_t { now, while_running };
LabelCheck label_check_for(const ReduceRequest& request);

/// Checks `axes`, and returns a number whose bit i is set if axis i is listed. If `axes.is_all()`,
/// all 64 bits are set, whatever the rank.
std::uint64_t bits_of_axes(std::size_t rank, const Axes& axes);
/// Checks that `axes` names one axis, as `over` needs, and returns it.
std::size_t axis_of_sets(std::size_t rank, const Axes& axes);
/// Checks `over`, and returns the number of sets into which it divides an axis of that length.
std::int64_t count_sets(const Over& over, std::int64_t length, LabelCheck when = LabelCheck::now);
/// Returns the array in `over`: its bounds, labels or starts. It is null for the forms without one.
const View* list_in(const Over& over);
IntegerList list_of(const View& list);
/// Does what count_sets() does, for top-k and the quantiles. It also refuses the forms whose sets
/// can overlap, a negative k, and outputs that overlap the array in `over`.
std::int64_t count_ranked_sets(const Over& over, std::int64_t length, std::int64_t k,
                               Outputs outputs);

struct PoolRequest {
  const View* x;
  Order order;
  bool with_indices;
  const PoolOptions& options;
  /// This is null except for adaptive pooling, which ignores the options from `kernel` to
  /// `ceil_mode`.
  const PerAxis* output_size = nullptr;
  /// Even without indices, give exactly the values that a call with indices would: the winning
  /// element's own sign of zero and NaN payload.
  bool gives_winners = false;
};

Results check(const PoolRequest& request, Outputs outputs);
Windows windows_of(const PoolRequest& request);
PoolPlan plan(const PoolRequest& request, Outputs outputs);

/// For max_unpool and the gradients of pooling. check() does not read the indices, so the back end
/// must refuse any that lies outside its window.
struct UnpoolRequest {
  /// The pooled values, or their gradients.
  const View* x;
  const View* indices;
  const PerAxis& input_size;
  Overlap overlap;
  const PoolOptions& options;
  bool is_adaptive = false;
  /// The library allocated the output, and discards it if the call is refused.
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
/// plan() is for a request without `over`. plan_as_cut() also serves `over` and unsorted results.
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

/// Returns the outputs' strides along the output axis that corresponds to an axis of x.
using OutputStrides = std::function<std::array<std::int64_t, 2>(std::size_t axis)>;
/// Fills in a plan's loops over lines and elements, and how `over` divides a line into sets.
/// `cut_axes` has a bit for each axis that a line lies along.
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
  /// The random numbers. They may be null for check(), whose result tells the shape that they must
  /// have.
  const View* uniform;
  const SampleOptions& options;
  InputFlags flags = {};
  const View* where = pointer_to(options.where);
};

Results check(const SampleRequest& request, Outputs outputs);
SamplePlan plan(const SampleRequest& request, Outputs outputs);

/// Describes a resizing that is done in pieces along the first spatial axis. This call computes
/// only `outputs` along that axis. The whole axis has `whole_length` input elements, of which x
/// holds those from `first_element` on.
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

/// Checks x's type and the box, for both argmax_resized and threshold_resized.
void check_resizable(const View& x, std::size_t spatial_count, const Rectangle& box,
                     bool aligns_corners);
/// Describes spatial axis i, which is resized from `length` elements to `outputs`.
ResizeAxis resized_axis(std::int64_t length, std::int64_t outputs, const Rectangle& box,
                        bool aligns_corners, std::size_t i);

struct PeakRequest {
  const View* x;
  const PerAxis& window;
  const PeakOptions& options;
  /// The integer type of the coordinates that are returned.
  DType index_dtype = DType::int64;
};

/// The number of peaks is not known beforehand, so there are no outputs to check or allocate. For
/// that reason this and the next request have no check(), and plan() checks the arguments.
PeakPlan plan(const PeakRequest& request);

struct LocalRequest {
  const View* x;
  Order order;
  const LocalOptions& options;
  DType index_dtype = DType::int64;
};

LocalPlan plan(const LocalRequest& request);

}  // namespace argpeak::core
