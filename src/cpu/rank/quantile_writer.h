// Computes and stores the values of quantiles. A quantile lies between two neighbouring elements of
// a sorted set. The caller gives those two as "keys", the integers by which elements are compared
// (core/key.h), with the fraction of the way from the lower to the higher. This class decodes the
// keys and, if the method asks for it, interpolates ("mixes") the two elements.
#pragma once

#include <cstdint>
#include <limits>

#include "core/doubles.h"
#include "core/quantile_plan.h"
#include "cpu/keys/writer.h"
#include "cpu/rank/network_kernels.h"
#include "cpu/simd/scratch.h"

namespace argpeak::cpu {

class QuantileWriter {
 public:
  /// The fraction to pass for a set that has no quantile, because it has no elements to rank or has
  /// a NaN that propagates. Interpolating with this fraction gives NaN.
  static constexpr double kNoFraction = std::numeric_limits<double>::quiet_NaN();

  /// Allocates room for write() to take up to `most` quantiles in one call. The keys that write()
  /// is given are `key_width` bytes wide.
  QuantileWriter(const core::QuantilePlan& plan, Target target, std::int64_t key_width,
                 std::int64_t most)
      : empty_key(core::key_of(*plan.key, plan.key->nothing)),
        plan_(plan),
        writer_(*plan.key, target, key_width),
        is_mixed_as_is_(plan.input.dtype == DType::float32 || plan.input.dtype == DType::float64),
        mix_(mix_kernel(target, is_mixed_as_is_ ? plan.input.width : 8, plan.outputs[0].width)),
        decoded_(memory_.list<std::byte>(8 * most).data()),
        lows_(memory_.aligned_list<double>(most).data()),
        highs_(memory_.aligned_list<double>(most).data()) {}

  /// Stores `count` quantiles in `values`. Quantile i lies fractions[i] of the way from low_keys[i]
  /// to high_keys[i]. A method that picks an element uses only low_keys. The caller must have
  /// turned off the processor's flush-to-zero mode (system::FloatUnit), or subnormal numbers would
  /// become 0.
  void write(const void* low_keys, const void* high_keys, const double* fractions,
             std::int64_t count, const Slots& values) const {
    if (core::picks_an_element(plan_.method)) return writer_.write_values(low_keys, count, values);
    decode(low_keys, count, lows_);
    decode(high_keys, count, highs_);
    const bool are_adjacent = values.step == values.width &&
                              reinterpret_cast<std::uintptr_t>(values.first) % values.width == 0;
    mix_(lows_, highs_, fractions, count, are_adjacent ? values.first : decoded_);
    for (std::int64_t i = 0; !are_adjacent && i < count; ++i)
      values.store(i, core::load_index(decoded_ + i * values.width, values.width, true));
  }

  /// The key to pass in `low_keys` for a set that has no elements to rank, or has a NaN that
  /// propagates. It decodes to the value that is reported for such a set, which is NaN for floats.
  const std::int64_t empty_key;

 private:
  void decode(const void* keys, std::int64_t count, double* numbers) const {
    const std::int64_t width = plan_.input.width;
    std::byte* const elements = is_mixed_as_is_ ? reinterpret_cast<std::byte*>(numbers) : decoded_;
    writer_.write_values(keys, count, {elements, width, width});
    if (!is_mixed_as_is_) core::read_doubles(plan_.input.dtype, elements, width, count, numbers);
  }

  const core::QuantilePlan& plan_;
  ResultWriter writer_;
  /// True for float32 and float64, which the interpolation kernel reads directly. Elements of any
  /// other type are converted to doubles first.
  bool is_mixed_as_is_;
  MixKernel mix_;
  Arena memory_;
  std::byte* decoded_;
  double* lows_;
  double* highs_;
};

}  // namespace argpeak::cpu
