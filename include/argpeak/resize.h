// The argmax over channels of a tensor that is first resized linearly. The resized tensor never
// exists. docs/masks.md has the arithmetic.
#pragma once

#include <optional>

#include "argpeak/export.h"
#include "argpeak/probabilities.h"
#include "argpeak/rules.h"
#include "argpeak/tensor.h"
#include "argpeak/window.h"

namespace argpeak {

struct ResizeOptions {
  /// The channel axis is the one before the spatial axes, or after them.
  Layout layout = Layout::channels_first;
  /// The centres of the corner elements coincide, rather than the outer edges.
  bool align_corners = false;
  Nan nan = Nan::propagate;
  Ties ties = Ties::first;
  /// By default the type of the caller's output, or int64.
  std::optional<DType> index_dtype = std::nullopt;
  std::optional<Device> device = std::nullopt;
};

/// `size` has the new length of each of 1 to 3 spatial axes. The result has no channel axis.
ARGPEAK_API Tensor argmax_resized(const View& x, const PerAxis& size,
                                  const ResizeOptions& options = {});
ARGPEAK_API void argmax_resized(const View& x, const PerAxis& size, const MutableView& indices,
                                const ResizeOptions& options = {});

/// With each winner's softmax, as from most_likely.
ARGPEAK_API ProbabilitiesAndIndices argmax_resized_with_probabilities(
    const View& x, const PerAxis& size, const ResizeOptions& options = {});
ARGPEAK_API void argmax_resized_with_probabilities(const View& x, const PerAxis& size,
                                                   const MutableView& probabilities,
                                                   const MutableView& indices,
                                                   const ResizeOptions& options = {});

}  // namespace argpeak
