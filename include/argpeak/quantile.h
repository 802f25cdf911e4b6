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

/// One q from 0 to 1, or a list of them. A list adds a leading axis to the results.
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
  /// By default the type of the caller's output, or int64.
  std::optional<DType> index_dtype = std::nullopt;
  std::optional<Device> device = std::nullopt;
  /// Bools that broadcast to x's shape. Only the elements where it is true are ranked.
  std::optional<View> where = std::nullopt;
  /// Blocks, Offsets or Labels: cuts one axis into groups, each with a result of its own.
  Over over = std::monostate();
};

/// Gives the value below which the share q of the elements lie. The methods that pick an element
/// keep x's type. The others give float32 for floats of up to 32 bits, and else float64.
ARGPEAK_API Tensor quantile(const View& x, const Quantiles& q, const QuantileOptions& options = {});
ARGPEAK_API void quantile(const View& x, const Quantiles& q, const MutableView& values,
                          const QuantileOptions& options = {});

/// Also gives the index of that element. The method must be lower, higher or nearest.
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
