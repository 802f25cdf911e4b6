// A request holds the arguments of one call, and there is a request type for each operation. The
// C++, C, Python and JavaScript functions all fill in a request, so that they share every check.
//
// Most requests have two functions. check() throws if any argument is bad, and returns the shape
// and types of the results, so that the caller can allocate them. plan() then turns the request
// into a plan: nested loops over memory, which a back end (the CPU's code or a GPU's) runs. plan()
// needs a request that has passed check(), and outputs that match what check() returned and are not
// empty.
//
// In every request, x is the input array. A set is a group of x's elements that compete for one
// result, such as a row. The option `where` is an array of bools that says which elements compete.
// A line is a row of x along the axis that the call works on, and the option `over` divides each
// line into several sets, such as blocks: see argpeak/sets.h.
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
  /// Reverses the meaning of `where`, so that true leaves an element out, as in NumPy's masked
  /// arrays.
  bool where_hides = false;
};

/// The input x together with the `where` mask, for the calls that accept one. `where` is null if
/// the caller gave no mask.
struct MaskedInput {
  /// These return the rule that maps x's elements to integers for comparison (see key.h). key() is
  /// for reductions and quantiles, and ranking() for top-k and kth. If x holds times, both return
  /// time_rule().
  const KeyRule& key(Order order, Nan nan, bool with_indices) const;
  const KeyRule& ranking(Order order, Nan nan) const;
  /// Whether `where` or the omitting of NaNs could leave a set with no element that competes. The
  /// index reported for such a set is -1.
  bool may_lack_winners(Nan nan) const;
  /// Checks the mask's type, shape and device, and that no output overlaps the mask or x. It also
  /// refuses the abs orders for times. `name` is what error messages call x.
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
/// With `where`, one plan cannot find both the min and the max. The kernels replace each masked
/// element by a value that always loses, and no value loses both contests. The caller must
/// therefore plan the min and the max as two requests.
ReducePlan plan(const ReduceRequest& request, Outputs outputs);

/// A reduction with the option `over`. It shares ReduceRequest's check(), and is a separate type
/// only to select the overload of plan() that returns a SetPlan.
struct SetRequest : ReduceRequest {};
SetPlan plan(const SetRequest& request, Outputs outputs);

/// With over=Labels, every label must be below the number of groups that the caller gave (`count`).
/// This enum says when that is verified. `now` means during check(), which is the usual time.
/// `while_running` leaves it to the back end, which saves a pass over the labels. That is safe only
/// if x is a single line, because then the back end reads every label before it writes any result.
enum class LabelCheck : std::uint8_t { now, while_running };
LabelCheck label_check_for(const ReduceRequest& request);

/// Checks `axes`, and returns a number whose bit i is set if axis i is listed. If `axes.is_all()`,
/// all 64 bits are set, whatever the rank.
std::uint64_t bits_of_axes(std::size_t rank, const Axes& axes);
/// Checks that `axes` names one axis, as `over` needs, and returns it.
std::size_t axis_of_sets(std::size_t rank, const Axes& axes);
/// Checks `over`, and returns the number of sets into which it divides an axis of that length.
std::int64_t count_sets(const Over& over, std::int64_t length, LabelCheck when = LabelCheck::now);
/// Returns the array that `over` carries: the bounds of Offsets, the labels of Labels or the starts
/// of Ranges. Returns null for the other kinds of `over`, which carry no array.
const View* list_in(const Over& over);
IntegerList list_of(const View& list);
/// Checks `over` and returns the number of sets, as count_sets() does, but for top-k and the
/// quantiles. Those calls need sets that do not overlap, so this refuses Rolling, Running and
/// Ranges. It also refuses a negative k, and outputs that share memory with the array in `over`.
std::int64_t count_ranked_sets(const Over& over, std::int64_t length, std::int64_t k,
                               Outputs outputs);

struct PoolRequest {
  const View* x;
  Order order;
  bool with_indices;
  const PoolOptions& options;
  /// The result's spatial lengths for adaptive pooling, and null for ordinary pooling. Adaptive
  /// pooling chooses its own windows, so it ignores the options kernel, stride, padding, dilation
  /// and ceil_mode.
  const PerAxis* output_size = nullptr;
  /// If true, each value is a bit-exact copy of the element that wins, as in a call with indices,
  /// even if no indices are wanted. Without this, a call for values alone may return a zero of the
  /// other sign, or a NaN with another payload.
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
  /// Whether the library allocated the output. If so, the caller never sees the output of a call
  /// that throws, so the back end may start writing before it has checked all the indices.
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
/// Top-k has two plans. plan() needs a request without `over`. plan_as_cut() describes the call as
/// finding each set's k-th best element and keeping the elements up to it (see cut_plan.h). Calls
/// with `over`, and calls for unsorted results, need that second plan.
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

/// A function that takes an axis of x, and returns the stride of each of the two outputs along the
/// matching output axis.
using OutputStrides = std::function<std::array<std::int64_t, 2>(std::size_t axis)>;
/// Fills in the plan's loops over the lines and over one line's elements, and records how `over`
/// divides a line into sets. Bit i of `cut_axes` is set if elements are ranked together along axis
/// i. Here a line spans all such axes.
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
  /// One random number from 0 to below 1 for each row of logits. The pointer may be null for
  /// check(), so that a caller can first learn the result's shape, which the random numbers must
  /// have too.
  const View* uniform;
  const SampleOptions& options;
  InputFlags flags = {};
  const View* where = pointer_to(options.where);
};

Results check(const SampleRequest& request, Outputs outputs);
SamplePlan plan(const SampleRequest& request, Outputs outputs);

/// A large resizing may be split along the first spatial axis into several calls, and a slab is the
/// piece that one call computes. `outputs` is the slab's range of output positions along that axis.
/// The whole input has `whole_length` elements along the axis, but x holds only a part of them,
/// which starts at `first_element`.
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

/// Checks x's type and `box`, the part of the input to resize. argmax_resized and threshold_resized
/// share this check.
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

/// PeakRequest and LocalRequest have no check(), and their plan() checks the arguments instead. The
/// number of peaks is known only after the search, so no outputs can be allocated beforehand.
PeakPlan plan(const PeakRequest& request);

struct LocalRequest {
  const View* x;
  Order order;
  const LocalOptions& options;
  DType index_dtype = DType::int64;
};

LocalPlan plan(const LocalRequest& request);

}  // namespace argpeak::core
