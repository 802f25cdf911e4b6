#include "core/peak_search.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "argpeak/errors.h"
#include "core/dtype.h"
#include "core/message.h"

namespace argpeak::core {
namespace {

Index index_within(Per per) {
  if (per > Per::sample)
    fail<ValueError>("per must be 'plane' or 'sample', not ", static_cast<int>(per));
  return per == Per::plane ? Index::plane : Index::sample;
}

/// Of sign-extended bits that are no NaN. It converts no float, so nothing can be flushed to zero.
long double value_of(std::int64_t bits, DType dtype) {
  if (is_signed_integer(dtype)) return static_cast<long double>(bits);
  const auto ones = static_cast<std::uint64_t>(all_ones(size_of(dtype)));
  if (!is_float(dtype)) return static_cast<long double>(static_cast<std::uint64_t>(bits) & ones);

  const std::uint64_t size = static_cast<std::uint64_t>(bits) & ones / 2;
  const std::uint64_t infinity = infinity_bits(dtype);
  const int fraction_bits = std::countr_zero(infinity);
  const auto bias = static_cast<int>(infinity >> fraction_bits) / 2;
  const int exponent = std::max(static_cast<int>(size >> fraction_bits), 1);
  const std::uint64_t digits = size - (static_cast<std::uint64_t>(exponent - 1) << fraction_bits);
  const long double magnitude = size == infinity ? HUGE_VALL
                                                 : std::ldexp(static_cast<long double>(digits),
                                                              exponent - bias - fraction_bits);
  return bits < 0 ? -magnitude : magnitude;
}

std::optional<std::int64_t> least_key_at(long double threshold, const KeyRule& rule, DType dtype) {
  const auto reaches = [&](std::int64_t key) {
    const std::int64_t bits = with_width(rule.width, [&](auto zero) -> std::int64_t {
      using T = decltype(zero);
      return ScalarKey<T>(rule).decode(rule.kind, static_cast<T>(key));
    });
    return value_of(bits, dtype) >= threshold;
  };
  std::int64_t low = rule.lowest;
  std::int64_t high = dtype == DType::boolean ? low + 1 : rule.highest;
  if (!reaches(high)) return std::nullopt;
  while (low < high) {
    const std::int64_t middle = std::midpoint(low, high);
    if (reaches(middle)) {
      high = middle;
    } else {
      low = middle + 1;
    }
  }
  return low;
}

}  // namespace

PeakSearch::PeakSearch(const View& x, const PerAxis& window, const PeakOptions& options,
                       DType index_dtype)
    : Operation(x, {}, false),
      windows_(Windows::centred(x.shape(), window, options.layout, index_within(options.per))),
      least_key_(key().lowest),
      k_(std::min(options.k.value_or(x.size()), x.size())),
      ties_(options.ties),
      index_dtype_(index_dtype) {
  check_rules(Nan::omit, ties_);
  if (k_ < 0) fail<ValueError>("k is ", k_, ", but must be at least 0");
  check_index_dtype("the type of the coordinates", index_dtype,
                    *std::max_element(x.shape().begin(), x.shape().end()) - 1, false);
  if (options.threshold) {
    if (std::isnan(*options.threshold)) fail<ValueError>("threshold is NaN, but must be a number");
    least_key_ = least_key_at(*options.threshold, key(), x.dtype());
  }
  choose_device(options.device);
}

}  // namespace argpeak::core
