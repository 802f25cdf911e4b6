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
  /// By default the type of the caller's output, or int64.
  std::optional<DType> index_dtype = std::nullopt;
  std::optional<Device> device = std::nullopt;
  /// Bools that broadcast to x's shape. Only the elements where it is true compete.
  std::optional<View> where = std::nullopt;
  /// If true, the results come best first. If false, the same elements come in the order of their
  /// indices.
  bool sorted = true;
  /// Blocks, Offsets or Labels, to take the k best of each group along the axis. The results then
  /// have two axes in its place, (groups, k). A group with fewer than k elements is padded.
  Over over = std::monostate();
};

/// Gives the k best elements along the axis, best first, and their indices. The results have x's
/// shape, except that the axis has length k. If fewer than k elements compete, because of `where`
/// or Nan::omit, the rest is padding. That has the index -1 and the order's worst value, such as
/// -inf for max.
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
  /// By default the type of the caller's output, or int64.
  std::optional<DType> index_dtype = std::nullopt;
  std::optional<Device> device = std::nullopt;
  /// Bools that broadcast to x's shape. Only the elements where it is true compete.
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
  /// Bools that broadcast to x's shape. Only the elements where it is true compete.
  std::optional<View> where = std::nullopt;
  /// Blocks, Offsets or Labels, to mark the k best of each group along the axis.
  Over over = std::monostate();
};

/// Marks the k best elements, as pruning needs. The result is bools of x's shape, which are true at
/// the elements that topk would give.
ARGPEAK_API Tensor topk_mask(const View& x, std::int64_t k, const TopKMaskOptions& options = {});
ARGPEAK_API void topk_mask(const View& x, std::int64_t k, const MutableView& mask,
                           const TopKMaskOptions& options = {});

/// Says which peaks form a group, within which they are sorted and `k` counts them: those of one
/// channel (plane), or those of all the channels of one sample.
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
  /// int64, with a row for each peak and a column for each axis of x.
  Tensor coordinates;
};

/// Finds the peaks of a heat map, as an object or keypoint detector does. A peak is an element that
/// wins the window centred on it, whose lengths must be odd. NaNs are ignored. The groups (see Per)
/// come in C order, and each group's peaks best first. For signals and images, see local_maxima.
ARGPEAK_API Peaks find_peaks(const View& x, const PerAxis& window, const PeakOptions& options = {});

/// The filters apply in the order border, threshold, distance, prominence, k.
struct LocalOptions {
  /// The 1 to 3 axes to search. Each position on the other axes is searched separately.
  Axes axes = Axes::all();
  /// Drops the maxima below this value, or the minima above it. The comparison is exact.
  std::optional<Number> threshold = std::nullopt;
  /// Thins out crowded maxima. From the best down, a maximum is dropped if it is nearer than this,
  /// along every searched axis, to one that has been kept.
  std::optional<double> distance = std::nullopt;
  /// Drops the maxima whose prominence, as SciPy defines it, is below this. It needs a single
  /// searched axis.
  std::optional<double> prominence = std::nullopt;
  /// Drops a maximum if any element of its plateau is among this many outermost elements of a
  /// searched axis.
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
