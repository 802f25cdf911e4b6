// A reduction whose arguments have been checked.
#pragma once

#include <cstdint>

#include "argpeak/reduce.h"
#include "core/key.h"
#include "core/operation.h"

namespace argpeak::core {

enum class Returns : std::uint8_t {
  values,
  indices,
  values_and_indices,
  both_values,   // Under the order, then under its opposite.
  both_indices,  // Likewise.
};

constexpr std::size_t output_count(Returns returns) { return returns <= Returns::indices ? 1 : 2; }
constexpr std::size_t side_count(Returns returns) {
  return returns >= Returns::both_values ? 2 : 1;
}

constexpr bool has_indices(Returns returns) {
  return returns != Returns::values && returns != Returns::both_values;
}

constexpr bool holds_indices(Returns returns, std::size_t output) {
  return returns == Returns::values_and_indices ? output == 1 : has_indices(returns);
}

class Reduction : public Operation {
 public:
  /// Throws for any bad argument.
  Reduction(const View& x, Order order, Returns returns, const ReduceOptions& options,
            Outputs outputs);

  Returns returns() const { return returns_; }
  Ties ties() const { return ties_; }
  bool keepdims() const { return keepdims_; }
  bool reduces(std::size_t axis) const { return (reduced_axes_ >> axis & 1) != 0; }
  /// How many elements compete for each output.
  std::int64_t set_size() const { return set_size_; }
  /// Side 1 is the opposite order.
  const KeyRule& key(std::size_t side) const;

 private:
  Reduction(const View& x, std::uint64_t reduced_axes, bool keepdims);

  Order order_{};
  Returns returns_{};
  Nan nan_{};
  Ties ties_{};
  bool keepdims_;
  std::uint64_t reduced_axes_;
  std::int64_t set_size_ = 1;
};

}  // namespace argpeak::core
