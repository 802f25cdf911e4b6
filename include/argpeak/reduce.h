// The largest and smallest elements over any axes, and where they are.
//
// Each operation has two forms: one returns new tensors, and one writes into the caller's views,
// whose shape must be reduced_shape(). A refused call throws before it writes anything.
#pragma once

#include <concepts>
#include <optional>

#include "argpeak/export.h"
#include "argpeak/rules.h"
#include "argpeak/sets.h"
#include "argpeak/tensor.h"

namespace argpeak {

/// The axes to reduce: `1`, `{0, -1}` or a container of integers. An empty `{}` does not compile,
/// because it means "all axes" in some libraries and "no axes" in others. Write Axes::all() or
/// Axes::none() instead.
class Axes {
 public:
  template <std::integral First, std::integral... Rest>
    requires(!std::same_as<First, bool>)
  Axes(First first, Rest... rest) : listed_(first, rest...) {}

  /// An empty container means no axes.
  template <detail::IntegerRange Range>
  Axes(const Range& axes) : listed_(axes) {}

  static Axes all() { return Axes(Every{}); }
  static Axes none() { return {Dims()}; }

  bool is_all() const { return all_; }
  const Dims& listed() const { return listed_; }

 private:
  struct Every {};
  explicit Axes(Every /*tag*/) : all_(true) {}

  bool all_ = false;
  Dims listed_;
};

/// A bool option that refuses integers. Otherwise `max(x, {0, 1})`, which looks like two axes,
/// would compile as axis 0 with keepdims.
class Flag {
 public:
  template <std::same_as<bool> Bool>
  Flag(Bool value) : value_(value) {}
  operator bool() const { return value_; }

 private:
  bool value_;
};

struct ReduceOptions {
  Axes axes = Axes::all();
  Flag keepdims = false;
  Nan nan = Nan::propagate;
  Ties ties = Ties::first;
  /// The integer type of the indices. By default it is that of the caller's output, or else int64.
  std::optional<DType> index_dtype = std::nullopt;
  /// Runs the call on this device: an input on the host is copied there, and the results are copied
  /// back. By default the call runs where the input is.
  std::optional<Device> device = std::nullopt;
  /// A mask of bools that broadcasts to x's shape. An element is left out where it is false.
  std::optional<View> where = std::nullopt;
  /// Divides the reduced axis into blocks, groups or windows, and gives a result for each: see
  /// sets.h. `axes` must then name a single axis.
  Over over = std::monostate();
};

struct MinMax {
  Tensor min;
  Tensor max;
};

/// Gives the shape that a reduction's results would have, without running it.
ARGPEAK_API Dims reduced_shape(const Dims& shape, const ReduceOptions& options = {});

/// Gives the largest element, its index, or both.
ARGPEAK_API Tensor max(const View& x, const ReduceOptions& options = {});
ARGPEAK_API Tensor argmax(const View& x, const ReduceOptions& options = {});
ARGPEAK_API ValuesAndIndices max_with_indices(const View& x, const ReduceOptions& options = {});
ARGPEAK_API void max(const View& x, const MutableView& out, const ReduceOptions& options = {});
ARGPEAK_API void argmax(const View& x, const MutableView& out, const ReduceOptions& options = {});
ARGPEAK_API void max_with_indices(const View& x, const MutableView& values,
                                  const MutableView& indices, const ReduceOptions& options = {});

/// Gives the smallest element, its index, or both.
ARGPEAK_API Tensor min(const View& x, const ReduceOptions& options = {});
ARGPEAK_API Tensor argmin(const View& x, const ReduceOptions& options = {});
ARGPEAK_API ValuesAndIndices min_with_indices(const View& x, const ReduceOptions& options = {});
ARGPEAK_API void min(const View& x, const MutableView& out, const ReduceOptions& options = {});
ARGPEAK_API void argmin(const View& x, const MutableView& out, const ReduceOptions& options = {});
ARGPEAK_API void min_with_indices(const View& x, const MutableView& values,
                                  const MutableView& indices, const ReduceOptions& options = {});

/// Gives the largest absolute value, its index, or both. The value has the type
/// magnitude_of(x.dtype()), which is unsigned for a signed integer.
ARGPEAK_API Tensor absmax(const View& x, const ReduceOptions& options = {});
ARGPEAK_API Tensor argabsmax(const View& x, const ReduceOptions& options = {});
ARGPEAK_API ValuesAndIndices absmax_with_indices(const View& x, const ReduceOptions& options = {});
ARGPEAK_API void absmax(const View& x, const MutableView& out, const ReduceOptions& options = {});
ARGPEAK_API void argabsmax(const View& x, const MutableView& out,
                           const ReduceOptions& options = {});
ARGPEAK_API void absmax_with_indices(const View& x, const MutableView& values,
                                     const MutableView& indices, const ReduceOptions& options = {});

/// Gives the smallest absolute value, its index, or both. The value's type is as for absmax.
ARGPEAK_API Tensor absmin(const View& x, const ReduceOptions& options = {});
ARGPEAK_API Tensor argabsmin(const View& x, const ReduceOptions& options = {});
ARGPEAK_API ValuesAndIndices absmin_with_indices(const View& x, const ReduceOptions& options = {});
ARGPEAK_API void absmin(const View& x, const MutableView& out, const ReduceOptions& options = {});
ARGPEAK_API void argabsmin(const View& x, const MutableView& out,
                           const ReduceOptions& options = {});
ARGPEAK_API void absmin_with_indices(const View& x, const MutableView& values,
                                     const MutableView& indices, const ReduceOptions& options = {});

/// Gives both the smallest and the largest element, or their indices, from one pass over x.
ARGPEAK_API MinMax minmax(const View& x, const ReduceOptions& options = {});
ARGPEAK_API MinMax argminmax(const View& x, const ReduceOptions& options = {});
ARGPEAK_API void minmax(const View& x, const MutableView& min, const MutableView& max,
                        const ReduceOptions& options = {});
ARGPEAK_API void argminmax(const View& x, const MutableView& min, const MutableView& max,
                           const ReduceOptions& options = {});

}  // namespace argpeak
