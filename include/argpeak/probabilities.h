// Turns logits into the most likely classes with their probabilities, or into a random draw.
//
// A logit's weight is exp((logit - best logit) / temperature), and its probability is its share of
// the row's total weight. A row is the logits along the option `axis`, and a class or token is a
// position in a row. Weights have the same bits on every machine: see docs/logits.md.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <type_traits>

#include "argpeak/export.h"
#include "argpeak/rules.h"
#include "argpeak/tensor.h"

namespace argpeak {

/// The value of an option such as the temperature. It is either one number that all rows of logits
/// share, or an array with a separate number for each row. The array must be in host memory, and
/// must broadcast to the result's shape.
class Setting {
 public:
  /// Leaves the setting out. The temperature is then 1, and a filter such as top_k keeps every
  /// logit.
  Setting(std::nullopt_t /*none*/ = std::nullopt) {}
  template <typename Number>
    requires std::is_arithmetic_v<Number>
  Setting(Number number) : number_(static_cast<double>(number)) {}
  template <typename Number>
  Setting(const std::optional<Number>& number) : Setting(number ? Setting(*number) : Setting()) {}
  Setting(const View& array) : array_(std::make_shared<View>(array)) {}

  const std::optional<double>& number() const { return number_; }
  /// Gives the array of numbers, or null if the setting is one number or is left out.
  const View* array() const { return array_.get(); }

 private:
  std::optional<double> number_;
  std::shared_ptr<const View> array_;
};

struct LikelyOptions {
  std::int64_t axis = -1;
  /// Gives the k best of each row, along an axis of length k. Without k, only the best is given,
  /// and the results lack that axis.
  std::optional<std::int64_t> k = std::nullopt;
  Setting temperature = 1;
  /// Gives the probabilities' natural logarithms.
  bool log = false;
  /// A mask of bools that broadcasts to the logits' shape. A logit is left out where it is false.
  std::optional<View> where = std::nullopt;
  Ties ties = Ties::first;
  /// The integer type of the indices. By default it is that of the caller's output, or else int64.
  std::optional<DType> index_dtype = std::nullopt;
  std::optional<Device> device = std::nullopt;
};

struct ProbabilitiesAndIndices {
  /// The probabilities, as float32.
  Tensor probabilities;
  Tensor indices;
};

/// Gives the best classes or tokens of each row, as argmax or topk does, with their probabilities.
/// The probabilities are NaN for a row that contains NaN or +inf, or nothing but -inf.
ARGPEAK_API ProbabilitiesAndIndices most_likely(const View& logits,
                                                const LikelyOptions& options = {});
ARGPEAK_API void most_likely(const View& logits, const MutableView& probabilities,
                             const MutableView& indices, const LikelyOptions& options = {});

struct LogProbabilityOptions {
  std::int64_t axis = -1;
  Setting temperature = 1;
  /// A mask of bools that broadcasts to the logits' shape. A logit is left out where it is false.
  std::optional<View> where = std::nullopt;
  /// The integer type of the ranks. By default it is that of the caller's output, or else int64.
  std::optional<DType> index_dtype = std::nullopt;
  std::optional<Device> device = std::nullopt;
};

struct ValuesAndRanks {
  /// The log-probabilities, as float32.
  Tensor values;
  /// Each token's position if its row were sorted from the largest logit down. The best token has
  /// the rank 0.
  Tensor ranks;
};

/// Gives the log-probabilities of the tokens in `indices`, as float32. For logits of shape (batch,
/// vocabulary), `indices` has the shape (batch) for one token from each row, or (batch, n) for n
/// tokens. The result has the shape of `indices`. An index of -1, or a token that `where` leaves
/// out, gives -inf and the rank -1.
ARGPEAK_API Tensor log_probabilities(const View& logits, const View& indices,
                                     const LogProbabilityOptions& options = {});
ARGPEAK_API void log_probabilities(const View& logits, const View& indices,
                                   const MutableView& values,
                                   const LogProbabilityOptions& options = {});
ARGPEAK_API ValuesAndRanks log_probabilities_with_ranks(const View& logits, const View& indices,
                                                        const LogProbabilityOptions& options = {});
ARGPEAK_API void log_probabilities_with_ranks(const View& logits, const View& indices,
                                              const MutableView& values, const MutableView& ranks,
                                              const LogProbabilityOptions& options = {});

/// The options of sample(). Four filters narrow down the tokens before one is drawn, and they apply
/// in this order: `where`, `top_k`, `top_p`, `min_p`.
struct SampleOptions {
  std::int64_t axis = -1;
  /// Divides the logits. A temperature of 0 always takes the largest logit.
  Setting temperature = 1;
  /// Keeps exactly this many of the best logits. 0 and -1 keep all.
  Setting top_k = std::nullopt;
  /// Keeps the fewest of the best logits that together hold this share of the weight.
  Setting top_p = std::nullopt;
  /// Keeps the logits whose weight is at least this share of the best logit's weight.
  Setting min_p = std::nullopt;
  /// A mask of bools that broadcasts to the logits' shape. A logit is left out where it is false.
  std::optional<View> where = std::nullopt;
  /// The integer type of the indices. By default it is that of the caller's output, or else int64.
  std::optional<DType> index_dtype = std::nullopt;
  std::optional<Device> device = std::nullopt;
  /// Says what happens to a row from which no token can be drawn, because it contains NaN or +inf,
  /// or nothing above -inf. If true, the call throws. If false, that row gives -1, and the other
  /// rows are unaffected.
  bool check = true;
};

/// Draws a random token from each row of logits, and gives its index. The caller supplies the
/// randomness: `uniform` has the result's shape, with a float from 0 to below 1 for each row. A row
/// with NaN, +inf or nothing above -inf is refused, unless `check` is false.
ARGPEAK_API Tensor sample(const View& logits, const View& uniform,
                          const SampleOptions& options = {});
ARGPEAK_API void sample(const View& logits, const View& uniform, const MutableView& indices,
                        const SampleOptions& options = {});

}  // namespace argpeak
