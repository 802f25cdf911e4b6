// From logits to winners with their probabilities, or to a random draw. An element's weight is
// exp((x - best) / temperature), with the same bits on every machine: see docs/logits.md.
#pragma once

#include <cstdint>
#include <optional>

#include "argpeak/export.h"
#include "argpeak/rules.h"
#include "argpeak/tensor.h"

namespace argpeak {

struct LikelyOptions {
  std::int64_t axis = -1;
  /// The best k, along an axis of that length. Without it, the winner, and the axis is dropped.
  std::optional<std::int64_t> k = std::nullopt;
  double temperature = 1;
  /// Gives the probabilities' natural logarithms.
  bool log = false;
  /// Bools that broadcast to the logits' shape. Only the elements where it is true compete.
  std::optional<View> where = std::nullopt;
  Ties ties = Ties::first;
  /// By default the type of the caller's output, or int64.
  std::optional<DType> index_dtype = std::nullopt;
  std::optional<Device> device = std::nullopt;
};

struct ProbabilitiesAndIndices {
  /// float32.
  Tensor probabilities;
  Tensor indices;
};

/// The indices of argmax or topk, and their softmax. A set with NaN, +inf or only -inf gives NaN.
ARGPEAK_API ProbabilitiesAndIndices most_likely(const View& logits,
                                                const LikelyOptions& options = {});
ARGPEAK_API void most_likely(const View& logits, const MutableView& probabilities,
                             const MutableView& indices, const LikelyOptions& options = {});

/// The filters apply in the order where, top_k, top_p, min_p.
struct SampleOptions {
  std::int64_t axis = -1;
  /// 0 takes the largest logit.
  double temperature = 1;
  /// Keeps exactly that many.
  std::optional<std::int64_t> top_k = std::nullopt;
  /// Keeps the fewest, best first, that hold this share of the weight.
  std::optional<double> top_p = std::nullopt;
  /// Keeps those whose weight is at least this share of the best's.
  std::optional<double> min_p = std::nullopt;
  /// Bools that broadcast to the logits' shape. Only the elements where it is true compete.
  std::optional<View> where = std::nullopt;
  /// By default the type of the caller's output, or int64.
  std::optional<DType> index_dtype = std::nullopt;
  std::optional<Device> device = std::nullopt;
};

/// Draws an index along the axis. `uniform` has the result's shape, and a random float in [0, 1)
/// for each set. A set with NaN, +inf or nothing above -inf is refused.
ARGPEAK_API Tensor sample(const View& logits, const View& uniform,
                          const SampleOptions& options = {});
ARGPEAK_API void sample(const View& logits, const View& uniform, const MutableView& indices,
                        const SampleOptions& options = {});

}  // namespace argpeak
