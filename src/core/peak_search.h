// A search for peaks whose arguments have been checked.
#pragma once

#include <cstdint>
#include <optional>

#include "argpeak/select.h"
#include "core/key.h"
#include "core/operation.h"
#include "core/windows.h"

namespace argpeak::core {

/// It has no outputs in advance, because their length is the answer.
class PeakSearch : public Operation {
 public:
  /// Throws for any bad argument. `index_dtype` is that of the coordinates.
  PeakSearch(const View& x, const PerAxis& window, const PeakOptions& options,
             DType index_dtype = DType::int64);

  /// Their index counts within a group.
  const Windows& windows() const { return windows_; }
  const KeyRule& key() const { return key_rule(input().dtype(), Order::max, Nan::omit, true); }
  /// The lowest key that reaches the threshold. Empty if no element can.
  std::optional<std::int64_t> least_key() const { return least_key_; }
  /// At most the input's size.
  std::int64_t k() const { return k_; }
  Ties ties() const { return ties_; }
  DType index_dtype() const { return index_dtype_; }

 private:
  Windows windows_;
  std::optional<std::int64_t> least_key_;
  std::int64_t k_;
  Ties ties_;
  DType index_dtype_;
};

}  // namespace argpeak::core
