// The best few elements: along an axis, or among the local maxima.
#pragma once

#include <cstdint>
#include <optional>

#include "argpeak/export.h"
#include "argpeak/number.h"
#include "argpeak/reduce.h"
#include "argpeak/rules.h"
#include "argpeak/tensor.h"
#include "argpeak/window.h"

namespace argpeak {

struct TopKOptions {
  std::int64_t axis = -1;
  Order order = Order::max;
  Nan nan = Nan::propagate;
  Ties ties = Ties::first;
  /// By default the type of the caller's output, or int64.
  std::optional<DType> index_dtype = std::nullopt;
  std::optional<Device> device = std::nullopt;
  /// Bools that broadcast to x's shape. Only the elements where it is true compete.
  std::optional<View> where = std::nullopt;
  /// Without it, the same elements come in the order of their indices.
  bool sorted = true;
  /// Blocks, Offsets or Labels. The axis then becomes two, (sets, k), and k may exceed a set's
  /// size.
  Over over = std::monostate();
};

/// The k best along the axis, best first. The results have x's shape, with k for that length.
ARGPEAK_API ValuesAndIndices topk(const View& x, std::int64_t k, const TopKOptions& options = {});
ARGPEAK_API void topk(const View& x, std::int64_t k, const MutableView& values,
                      const MutableView& indices, const TopKOptions& options = {});

struct KthOptions {
  /// One axis, or all.
  Axes axes = Axes::all();
  Order order = Order::max;
  Flag keepdims = false;
  Nan nan = Nan::propagate;
  Ties ties = Ties::first;
  /// By default the type of the caller's output, or int64.
  std::optional<DType> index_dtype = std::nullopt;
  std::optional<Device> device = std::nullopt;
  std::optional<View> where = std::nullopt;
};

/// The last place of topk, for k from 1, in time and memory that do not grow with k.
ARGPEAK_API Tensor kth(const View& x, std::int64_t k, const KthOptions& options = {});
ARGPEAK_API void kth(const View& x, std::int64_t k, const MutableView& values,
                     const KthOptions& options = {});
ARGPEAK_API ValuesAndIndices kth_with_indices(const View& x, std::int64_t k,
                                              const KthOptions& options = {});
ARGPEAK_API void kth_with_indices(const View& x, std::int64_t k, const MutableView& values,
                                  const MutableView& indices, const KthOptions& options = {});

struct TopKMaskOptions {
  /// One axis, or all.
  Axes axes = Axes::all();
  Order order = Order::max;
  Nan nan = Nan::propagate;
  Ties ties = Ties::first;
  std::optional<Device> device = std::nullopt;
  std::optional<View> where = std::nullopt;
  /// Blocks, Offsets or Labels: k of each set are true.
  Over over = std::monostate();
};

/// Bools of x's shape, true at the elements that topk gives.
ARGPEAK_API Tensor topk_mask(const View& x, std::int64_t k, const TopKMaskOptions& options = {});
ARGPEAK_API void topk_mask(const View& x, std::int64_t k, const MutableView& mask,
                           const TopKMaskOptions& options = {});

/// What peaks are grouped by: the spatial axes, or those and the channel axis.
enum class Per : std::uint8_t { plane, sample };

struct PeakOptions {
  /// The least value of a peak, compared exactly.
  std::optional<Number> threshold = std::nullopt;
  /// The most peaks in each group.
  std::optional<std::int64_t> k = std::nullopt;
  Per per = Per::plane;
  Layout layout = Layout::channels_first;
  Ties ties = Ties::first;
  std::optional<Device> device = std::nullopt;
};

struct Peaks {
  Tensor values;
  /// int64, with a row for each peak and a column for each axis of x.
  Tensor coordinates;
};

/// The elements that win the odd-sized window centred on them, with NaNs omitted. Groups come in
/// C order, each best first. This is a detector's rule; for signals and images, see local_maxima.
ARGPEAK_API Peaks find_peaks(const View& x, const PerAxis& window, const PeakOptions& options = {});

/// The filters apply in this order.
struct LocalOptions {
  /// The 1 to 3 axes to search, apart for each position on the others.
  Axes axes = Axes::all();
  /// Drops one whose value is below it or, for minima, above. It is compared exactly.
  std::optional<Number> threshold = std::nullopt;
  /// From the best on, drops one that is nearer than this to a kept one along every searched axis.
  std::optional<double> distance = std::nullopt;
  /// Drops one whose prominence, as in SciPy, is below it. For one searched axis.
  std::optional<double> prominence = std::nullopt;
  /// First of all, drops one with a member among this many outer elements of a searched axis.
  std::int64_t border = 0;
  /// Keeps the best of each line, plane or volume.
  std::optional<std::int64_t> k = std::nullopt;
  std::optional<Device> device = std::nullopt;
};

/// The connected sets of equal elements whose neighbours are all lower, each at its member nearest
/// its centroid, in C order. A NaN counts as outside. For a detector's rule, see find_peaks.
ARGPEAK_API Peaks local_maxima(const View& x, const LocalOptions& options = {});
ARGPEAK_API Peaks local_minima(const View& x, const LocalOptions& options = {});

}  // namespace argpeak
