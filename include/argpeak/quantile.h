// Medians and quantiles, on the CPU. docs/quantiles.md has examples and the exact rules.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <utility>
#include <vector>

#include "argpeak/export.h"
#include "argpeak/reduce.h"
#include "argpeak/rules.h"
#include "argpeak/tensor.h"

namespace argpeak {

/// What to give when a quantile falls between two elements. The names are NumPy's.
enum class QuantileMethod : std::uint8_t {
  linear,    ///< A mixture of the two, in proportion to their distances.
  lower,     ///< The lower one.
  higher,    ///< The higher one.
  nearest,   ///< The nearer one or, halfway, the one with an even rank.
  midpoint,  ///< Their mean.
};

/// The quantiles to compute: one number q from 0 to 1, where 0.5 is the median, or a list of such
/// numbers. A list adds a leading axis to the results, with an entry for each q.
class Quantiles {
 public:
  Quantiles(double q) : values_{q}, is_list_(false) {}
  Quantiles(std::initializer_list<double> list) : values_(list) {}
  Quantiles(std::vector<double> list) : values_(std::move(list)) {}

  const std::vector<double>& values() const { return values_; }
  bool is_list() const { return is_list_; }

 private:
  std::vector<double> values_;
  bool is_list_ = true;
};

struct QuantileOptions {
  Axes axes = Axes::all();
  QuantileMethod method = QuantileMethod::linear;
  Flag keepdims = false;
  /// By default one NaN makes the result NaN. With Nan::omit, NaNs are left out.
  Nan nan = Nan::propagate;
  /// Which of several equal elements gives the index.
  Ties ties = Ties::first;
  /// The integer type of the indices. By default it is that of the caller's output, or else int64.
  std::optional<DType> index_dtype = std::nullopt;
  std::optional<Device> device = std::nullopt;
  /// A mask of bools that broadcasts to x's shape. An element is left out where it is false.
  std::optional<View> where = std::nullopt;
  /// Divides one axis into groups, and gives the quantiles of each group. It may be Blocks, Offsets
  /// or Labels: see sets.h.
  Over over = std::monostate();
};

/// Gives the value below which the share q of the elements lie. The methods lower, higher and
/// nearest pick one element, so the result has x's type. The methods linear and midpoint mix two
/// elements, and give float32 if x is a float of up to 32 bits, and otherwise float64.
ARGPEAK_API Tensor quantile(const View& x, const Quantiles& q, const QuantileOptions& options = {});
ARGPEAK_API void quantile(const View& x, const Quantiles& q, const MutableView& values,
                          const QuantileOptions& options = {});

/// Gives the quantile together with the index of the element that was picked for it. The method
/// must be lower, higher or nearest, because the other methods mix two elements.
ARGPEAK_API ValuesAndIndices quantile_with_indices(const View& x, const Quantiles& q,
                                                   const QuantileOptions& options);
ARGPEAK_API void quantile_with_indices(const View& x, const Quantiles& q, const MutableView& values,
                                       const MutableView& indices, const QuantileOptions& options);

/// Gives the middle value, which is the quantile at 0.5.
inline Tensor median(const View& x, const QuantileOptions& options = {}) {
  return quantile(x, 0.5, options);
}
inline void median(const View& x, const MutableView& values, const QuantileOptions& options = {}) {
  quantile(x, 0.5, values, options);
}

}  // namespace argpeak
