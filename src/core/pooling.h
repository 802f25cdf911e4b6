// Pooling and unpooling whose arguments have been checked.
#pragma once

#include <cstdint>
#include <optional>

#include "core/key.h"
#include "core/operation.h"
#include "core/windows.h"

namespace argpeak::core {

class Pooling : public Operation {
 public:
  /// Each throws for any bad argument.
  Pooling(const View& x, Order order, bool with_indices, const PoolOptions& options,
          Outputs outputs);
  Pooling(const View& x, const PerAxis& output_size, bool with_indices,
          const AdaptivePoolOptions& options, Outputs outputs);

  const Windows& windows() const { return windows_; }
  const KeyRule& key() const { return *key_; }
  Order order() const { return order_; }
  Ties ties() const { return ties_; }
  bool with_indices() const { return output_count() == 2; }

 private:
  Pooling(const View& x, const Windows& windows, Order order, bool with_indices, Nan nan, Ties ties,
          std::optional<DType> index_dtype, Outputs outputs);

  Windows windows_;
  const KeyRule* key_;
  Order order_;
  Ties ties_;
};

/// What happens where windows share a winner.
enum class Overlap : std::uint8_t { keep_last, add };

/// The indices' values are checked when it runs. Both views must outlive it.
class Unpooling : public Operation {
 public:
  Unpooling(const View& values, const View& indices, const PerAxis& input_size, Overlap overlap,
            const PoolOptions& options, Outputs outputs);
  Unpooling(const View& grad, const View& indices, const PerAxis& input_size,
            const AdaptivePoolOptions& options, Outputs outputs);

  const View& indices() const { return *indices_; }
  void move_indices(const View& copy) { indices_ = &copy; }
  const Windows& windows() const { return windows_; }
  Overlap overlap() const { return overlap_; }
  /// How -1 reads, once the index is extended to 64 bits by its own type's rule.
  std::int64_t missing_index() const;

 private:
  Unpooling(const View& values, const View& indices, const Windows& windows, Overlap overlap,
            Outputs outputs);

  const View* indices_;
  Windows windows_;
  Overlap overlap_;
};

}  // namespace argpeak::core
