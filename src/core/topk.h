// A top-k whose arguments have been checked.
#pragma once

#include <cstdint>

#include "argpeak/select.h"
#include "core/key.h"
#include "core/operation.h"
#include "core/reduction.h"

namespace argpeak::core {

class TopK : public Operation {
 public:
  /// Throws for any bad argument.
  TopK(const View& x, std::int64_t k, const TopKOptions& options, Outputs outputs);

  std::size_t axis() const { return axis_; }
  std::int64_t k() const { return shape()[axis_]; }
  Ties ties() const { return ties_; }
  const KeyRule& key() const { return key_rule(input().dtype(), order_, nan_, true); }

  /// For k = 1.
  Reduction as_reduction(Outputs outputs) const;

 private:
  std::size_t axis_;
  Order order_;
  Nan nan_;
  Ties ties_;
};

}  // namespace argpeak::core
