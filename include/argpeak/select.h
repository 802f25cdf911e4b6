// Finds the best few elements along an axis (topk, kth and topk_mask), and finds peaks (find_peaks,
// local_maxima and local_minima). "Best" means largest, unless `order` says otherwise.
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
  /// The integer type of the indices. By default it is that of the caller's output, or else int64.
  std::optional<DType> index_dtype = std::nullopt;
  std::optional<Device> device = std::nullopt;
  /// A mask of bools that broadcasts to x's shape. An element is left out where it is false.
  std::optional<View> where = std::nullopt;
  /// If true, the results come best first. If false, the same elements come in the order of their
  /// indices.
  bool sorted = true;
  /// Divides the axis into groups, and takes the k best of each group. It may be Blocks, Offsets or
  /// Labels: see sets.h. In the results, the axis is replaced by two axes, (groups, k). A group
  /// with fewer than k elements is padded, with the index -1.
  Over over = std::monostate();
};

/// Gives the k best elements along the axis, best first, and their indices. The results have x's
/// shape, except that the axis has length k. If `where` or Nan::omit leaves fewer than k elements,
/// the rest of the result is padding. Padding has the index -1, and the value that loses to all
/// others, such as -inf for Order::max.
ARGPEAK_API ValuesAndIndices topk(const View& x, std::int64_t k, const TopKOptions& options = {});
ARGPEAK_API void topk(const View& x, std::int64_t k, const MutableView& values,
                      const MutableView& indices, const TopKOptions& options = {});

struct KthOptions {
  /// The one axis to rank along. By default all elements are ranked together.
  Axes axes = Axes::all();
  Order order = Order::max;
  Flag keepdims = false;
  Nan nan = Nan::propagate;
  Ties ties = Ties::first;
  /// The integer type of the indices. By default it is that of the caller's output, or else int64.
  std::optional<DType> index_dtype = std::nullopt;
  std::optional<Device> device = std::nullopt;
  /// A mask of bools that broadcasts to x's shape. An element is left out where it is false.
  std::optional<View> where = std::nullopt;
};

/// Gives the k-th best element, where k = 1 is the best. It is the last element that topk would
/// give, but the time and memory that kth takes do not grow with k. If fewer than k elements
/// compete, it gives the order's worst value, such as -inf for max, and the index -1.
ARGPEAK_API Tensor kth(const View& x, std::int64_t k, const KthOptions& options = {});
ARGPEAK_API void kth(const View& x, std::int64_t k, const MutableView& values,
                     const KthOptions& options = {});
ARGPEAK_API ValuesAndIndices kth_with_indices(const View& x, std::int64_t k,
                                              const KthOptions& options = {});
ARGPEAK_API void kth_with_indices(const View& x, std::int64_t k, const MutableView& values,
                                  const MutableView& indices, const KthOptions& options = {});

struct TopKMaskOptions {
  /// The one axis to rank along. By default all elements are ranked together.
  Axes axes = Axes::all();
  Order order = Order::max;
  Nan nan = Nan::propagate;
  Ties ties = Ties::first;
  std::optional<Device> device = std::nullopt;
  /// A mask of bools that broadcasts to x's shape. An element is left out where it is false.
  std::optional<View> where = std::nullopt;
  /// Divides the axis into groups, and marks the k best of each group. It may be Blocks, Offsets or
  /// Labels: see sets.h.
  Over over = std::monostate();
};

/// Marks the k best elements, as pruning needs. The result is bools of x's shape, which are true at
/// the elements that topk would give.
ARGPEAK_API Tensor topk_mask(const View& x, std::int64_t k, const TopKMaskOptions& options = {});
ARGPEAK_API void topk_mask(const View& x, std::int64_t k, const MutableView& mask,
                           const TopKMaskOptions& options = {});

/// find_peaks sorts its peaks, and applies the limit `k`, within groups. This says what a group is:
/// the peaks of one channel of one sample (plane), or those of all the channels of one sample
/// (sample).
enum class Per : std::uint8_t { plane, sample };

struct PeakOptions {
  /// Peaks below this value are dropped. The comparison is exact: the threshold is not rounded to
  /// x's type.
  std::optional<Number> threshold = std::nullopt;
  /// Keeps only the best k peaks of each group.
  std::optional<std::int64_t> k = std::nullopt;
  Per per = Per::plane;
  Layout layout = Layout::channels_first;
  Ties ties = Ties::first;
  std::optional<Device> device = std::nullopt;
};

struct Peaks {
  Tensor values;
  /// The peaks' positions in x, as int64, with a row for each peak and a column for each axis of x.
  Tensor coordinates;
};

/// Finds the peaks of a heat map, as an object or keypoint detector does. A peak is an element that
/// wins the window centred on it, whose lengths must be odd. NaNs are ignored. The groups (see Per)
/// come in C order, and each group's peaks best first. For signals and images, see local_maxima.
ARGPEAK_API Peaks find_peaks(const View& x, const PerAxis& window, const PeakOptions& options = {});

/// The options of local_maxima() and local_minima(). Five of them are filters that drop maxima, and
/// they apply in this order: `border`, `threshold`, `distance`, `prominence`, `k`.
struct LocalOptions {
  /// The 1 to 3 axes to search. Each position on the other axes is searched separately.
  Axes axes = Axes::all();
  /// Drops the maxima below this value, or the minima above it. The comparison is exact.
  std::optional<Number> threshold = std::nullopt;
  /// The least distance between the maxima that are kept, in elements. The maxima are visited from
  /// the best down. Each is dropped if a maximum that has already been kept is nearer than this
  /// along every searched axis.
  std::optional<double> distance = std::nullopt;
  /// Drops the maxima whose prominence, as SciPy defines it, is below this. It needs a single
  /// searched axis.
  std::optional<double> prominence = std::nullopt;
  /// Drops the maxima that lie in the first or last `border` elements of a searched axis. A
  /// plateau, which is a maximum made of several equal elements, is dropped if any of its elements
  /// lies there.
  std::int64_t border = 0;
  /// Keeps only the best k of each line, plane or volume that is searched.
  std::optional<std::int64_t> k = std::nullopt;
  std::optional<Device> device = std::nullopt;
};

/// Finds the local maxima or minima of a signal, an image or a volume, and lists them in C order. A
/// maximum is an element, or a connected plateau of equal elements, whose neighbours are all lower.
/// A plateau is reported once, at its element nearest to its centroid. A NaN is treated as lying
/// outside the array. For a detector's heat map, see find_peaks.
ARGPEAK_API Peaks local_maxima(const View& x, const LocalOptions& options = {});
ARGPEAK_API Peaks local_minima(const View& x, const LocalOptions& options = {});

}  // namespace argpeak
