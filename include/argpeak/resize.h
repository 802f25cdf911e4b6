// Makes full-size segmentation masks from a model's low-resolution logits: a class for each pixel
// (argmax_resized), or a bool for each (threshold_resized). The logits are resized linearly, but
// the resized tensor is never stored. docs/masks.md has examples and the arithmetic.
#pragma once

#include <initializer_list>
#include <optional>
#include <utility>
#include <vector>

#include "argpeak/export.h"
#include "argpeak/probabilities.h"
#include "argpeak/rules.h"
#include "argpeak/tensor.h"
#include "argpeak/window.h"

namespace argpeak {

/// A rectangle, given as the start of each spatial axis and then the stop of each, such as {top,
/// left, bottom, right}. The numbers may be fractions: element i spans from i to i + 1.
class Rectangle : public std::optional<std::vector<double>> {
 public:
  /// No rectangle, which stands for the whole input.
  Rectangle() = default;
  Rectangle(std::initializer_list<double> numbers) : optional(numbers) {}
  Rectangle(std::vector<double> numbers) : optional(std::move(numbers)) {}
};

struct ResizeOptions {
  /// Says whether the channel axis comes just before the spatial axes, or after them.
  Layout layout = Layout::channels_first;
  /// If true, the centres of the input's and the result's corner elements line up. If false, their
  /// outer edges do.
  bool align_corners = false;
  Nan nan = Nan::propagate;
  Ties ties = Ties::first;
  /// The integer type of the indices. By default it is that of the caller's output, or else int64.
  std::optional<DType> index_dtype = std::nullopt;
  std::optional<Device> device = std::nullopt;
  /// The part of the input to resize, by default all of it. Use it to crop the padding that
  /// letterboxing added to a model's input.
  Rectangle box = Rectangle();
};

/// Gives the best channel at each position, once x is resized. x must have two channels or more.
/// `size` has the new length of each of 1 to 3 spatial axes. The result has no channel axis.
ARGPEAK_API Tensor argmax_resized(const View& x, const PerAxis& size,
                                  const ResizeOptions& options = {});
ARGPEAK_API void argmax_resized(const View& x, const PerAxis& size, const MutableView& indices,
                                const ResizeOptions& options = {});

/// Gives the best channel at each position, as argmax_resized does, together with that channel's
/// probability. The probability is a softmax over the resized channels, as in most_likely.
ARGPEAK_API ProbabilitiesAndIndices argmax_resized_with_probabilities(
    const View& x, const PerAxis& size, const ResizeOptions& options = {});
ARGPEAK_API void argmax_resized_with_probabilities(const View& x, const PerAxis& size,
                                                   const MutableView& probabilities,
                                                   const MutableView& indices,
                                                   const ResizeOptions& options = {});

struct ThresholdOptions {
  /// The part of the input to resize, by default all of it. Use it to crop the padding that
  /// letterboxing added to a model's input.
  Rectangle box = Rectangle();
  /// Gives each plane (one mask) a rectangle, in the result's coordinates, outside which the result
  /// is false. The array has the shape of x's leading axes, and one more axis for a rectangle's
  /// numbers. For x of shape (n, height, width), its shape is (n, 4), and each row is top, left,
  /// bottom, right.
  std::optional<View> within = std::nullopt;
  /// If true, the centres of the input's and the result's corner elements line up. If false, their
  /// outer edges do.
  bool align_corners = false;
  std::optional<Device> device = std::nullopt;
};

/// Gives bools that are true where x, once resized, is above the threshold. `size` has the new
/// length of each of x's last 1 to 3 axes. It runs on the CPU.
ARGPEAK_API Tensor threshold_resized(const View& x, const PerAxis& size, double threshold = 0,
                                     const ThresholdOptions& options = {});
ARGPEAK_API void threshold_resized(const View& x, const PerAxis& size, double threshold,
                                   const MutableView& mask, const ThresholdOptions& options = {});

}  // namespace argpeak
