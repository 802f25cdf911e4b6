// Max and min pooling over 1 to 3 spatial axes, and the operations that undo it.
//
// As with the reductions, each operation returns new tensors or writes into the caller's views.
// New tensors follow their input's memory format.
#pragma once

#include <optional>

#include "argpeak/export.h"
#include "argpeak/rules.h"
#include "argpeak/tensor.h"
#include "argpeak/window.h"

namespace argpeak {

struct PoolOptions {
  PerAxis kernel = {};
  /// By default the kernel.
  PerAxis stride = {};
  Padding padding = 0;
  PerAxis dilation = 1;
  bool ceil_mode = false;
  Layout layout = Layout::channels_first;
  Index index = Index::plane;
  Nan nan = Nan::propagate;
  Ties ties = Ties::first;
  /// By default the type of the caller's output, or int64.
  std::optional<DType> index_dtype = std::nullopt;
  /// Sends an input on the host there, and brings the results back. By default, where it is.
  std::optional<Device> device = std::nullopt;
};

struct AdaptivePoolOptions {
  Layout layout = Layout::channels_first;
  Index index = Index::plane;
  Nan nan = Nan::propagate;
  Ties ties = Ties::first;
  std::optional<DType> index_dtype = std::nullopt;
  /// Sends an input on the host there, and brings the results back. By default, where it is.
  std::optional<Device> device = std::nullopt;
};

/// The shape of a pooling's results, without running it.
ARGPEAK_API Dims pooled_shape(const Dims& shape, const PoolOptions& options);

ARGPEAK_API Tensor max_pool(const View& x, const PoolOptions& options);
ARGPEAK_API ValuesAndIndices max_pool_with_indices(const View& x, const PoolOptions& options);
ARGPEAK_API void max_pool(const View& x, const MutableView& out, const PoolOptions& options);
ARGPEAK_API void max_pool_with_indices(const View& x, const MutableView& values,
                                       const MutableView& indices, const PoolOptions& options);

ARGPEAK_API Tensor min_pool(const View& x, const PoolOptions& options);
ARGPEAK_API ValuesAndIndices min_pool_with_indices(const View& x, const PoolOptions& options);
ARGPEAK_API void min_pool(const View& x, const MutableView& out, const PoolOptions& options);
ARGPEAK_API void min_pool_with_indices(const View& x, const MutableView& values,
                                       const MutableView& indices, const PoolOptions& options);

/// Window i of m on a length n is [floor(i n / m), ceil((i + 1) n / m)).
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

// These take the forward call's options and its input's spatial lengths, and give a tensor of that
// input's shape, zero where nothing won. An index outside its own window, except -1, is refused.

/// Puts each value where it came from. Of windows that share a winner, the last one's stays.
ARGPEAK_API Tensor max_unpool(const View& values, const View& indices, const PerAxis& input_size,
                              const PoolOptions& options);
ARGPEAK_API void max_unpool(const View& values, const View& indices, const PerAxis& input_size,
                            const MutableView& out, const PoolOptions& options);

/// Sums each winner's gradients in C order, in float32 or float64, and rounds once.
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
