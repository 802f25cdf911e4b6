// Max and min pooling over 1 to 3 spatial axes, and the operations that undo it. Pooling slides a
// window along those axes, and gives each window's winner, which is its largest or smallest
// element.
//
// Each operation has one form that returns new tensors, and one that writes into the caller's
// views. A new tensor has its axes in the same memory order as the input, so a channels-last input
// gives a channels-last result.
#pragma once

#include <optional>

#include "argpeak/export.h"
#include "argpeak/rules.h"
#include "argpeak/tensor.h"
#include "argpeak/window.h"

namespace argpeak {

struct PoolOptions {
  /// The size of a window along each spatial axis.
  PerAxis kernel = {};
  /// The distance from one window to the next. By default it is the kernel's size.
  PerAxis stride = {};
  Padding padding = 0;
  PerAxis dilation = 1;
  bool ceil_mode = false;
  Layout layout = Layout::channels_first;
  Index index = Index::plane;
  Nan nan = Nan::propagate;
  Ties ties = Ties::first;
  /// The integer type of the indices. By default it is that of the caller's output, or else int64.
  std::optional<DType> index_dtype = std::nullopt;
  /// Runs the call on this device: an input on the host is copied there, and the results are copied
  /// back. By default the call runs where the input is.
  std::optional<Device> device = std::nullopt;
};

struct AdaptivePoolOptions {
  Layout layout = Layout::channels_first;
  Index index = Index::plane;
  Nan nan = Nan::propagate;
  Ties ties = Ties::first;
  std::optional<DType> index_dtype = std::nullopt;
  /// Runs the call on this device: an input on the host is copied there, and the results are copied
  /// back. By default the call runs where the input is.
  std::optional<Device> device = std::nullopt;
};

/// Gives the shape that a pooling's results would have, without running it.
ARGPEAK_API Dims pooled_shape(const Dims& shape, const PoolOptions& options);

/// Gives the largest element of each window, and optionally its index.
ARGPEAK_API Tensor max_pool(const View& x, const PoolOptions& options);
ARGPEAK_API ValuesAndIndices max_pool_with_indices(const View& x, const PoolOptions& options);
ARGPEAK_API void max_pool(const View& x, const MutableView& out, const PoolOptions& options);
ARGPEAK_API void max_pool_with_indices(const View& x, const MutableView& values,
                                       const MutableView& indices, const PoolOptions& options);

/// Gives the smallest element of each window, and optionally its index.
ARGPEAK_API Tensor min_pool(const View& x, const PoolOptions& options);
ARGPEAK_API ValuesAndIndices min_pool_with_indices(const View& x, const PoolOptions& options);
ARGPEAK_API void min_pool(const View& x, const MutableView& out, const PoolOptions& options);
ARGPEAK_API void min_pool_with_indices(const View& x, const MutableView& values,
                                       const MutableView& indices, const PoolOptions& options);

/// Pools to a given output size, and chooses the windows to fit. With n elements and m outputs
/// along an axis, window i runs from floor(i * n / m) up to, but not including,
/// ceil((i + 1) * n / m).
ARGPEAK_API Tensor adaptive_max_pool(const View& x, const PerAxis& output_size,
                                     const AdaptivePoolOptions& options = {});
ARGPEAK_API ValuesAndIndices adaptive_max_pool_with_indices(
    const View& x, const PerAxis& output_size, const AdaptivePoolOptions& options = {});
ARGPEAK_API void adaptive_max_pool(const View& x, const PerAxis& output_size,
                                   const MutableView& out, const AdaptivePoolOptions& options = {});
ARGPEAK_API void adaptive_max_pool_with_indices(const View& x, const PerAxis& output_size,
                                                const MutableView& values,
                                                const MutableView& indices,
                                                const AdaptivePoolOptions& options = {});

// The functions below reverse a pooling. They take the indices that the pooling gave, its options,
// and the spatial lengths of its input (`input_size`). They give a tensor of that input's shape,
// which is zero at every element that won no window. An index of -1 marks a window without a
// winner, and is skipped. Any other index that lies outside its own window is refused, unless the
// indices are on a GPU, which skips it.

/// Puts each pooled value back where it came from. If several windows share a winner, the value of
/// the last one is kept.
ARGPEAK_API Tensor max_unpool(const View& values, const View& indices, const PerAxis& input_size,
                              const PoolOptions& options);
ARGPEAK_API void max_unpool(const View& values, const View& indices, const PerAxis& input_size,
                            const MutableView& out, const PoolOptions& options);

/// Gives the gradient of a pooling with respect to its input. Each element gets the sum of the
/// gradients of the windows that it won. They are added in C order, in float32 or float64, and the
/// sum is rounded to the result's type once.
ARGPEAK_API Tensor max_pool_backward(const View& grad, const View& indices,
                                     const PerAxis& input_size, const PoolOptions& options);
ARGPEAK_API void max_pool_backward(const View& grad, const View& indices, const PerAxis& input_size,
                                   const MutableView& out, const PoolOptions& options);
ARGPEAK_API Tensor adaptive_max_pool_backward(const View& grad, const View& indices,
                                              const PerAxis& input_size,
                                              const AdaptivePoolOptions& options = {});
ARGPEAK_API void adaptive_max_pool_backward(const View& grad, const View& indices,
                                            const PerAxis& input_size, const MutableView& out,
                                            const AdaptivePoolOptions& options = {});

}  // namespace argpeak
