// The contract, the slow and obvious way. It shares no code with the library's kernels or plans.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "argpeak/argpeak.h"

namespace argpeak::test {

using Bits = std::uint64_t;

inline constexpr std::array kDTypes = {
    DType::boolean,  DType::int8,    DType::int16,   DType::int32,         DType::int64,
    DType::uint8,    DType::uint16,  DType::uint32,  DType::uint64,        DType::float16,
    DType::bfloat16, DType::float32, DType::float64, DType::float8_e4m3fn, DType::float8_e5m2};

/// The bits of a type's fields. Integers have no exponent.
struct Format {
  explicit Format(DType dtype);
  bool is_nan(Bits bits) const { return exponent != 0 && (bits & ~sign) > highest; }

  Bits all;
  Bits sign;
  Bits exponent = 0;
  Bits quiet = 0;
  /// Of a float: infinity, if it has one.
  Bits highest = 0;
  Bits plain_nan = 0;
  bool is_signed;
};

/// Steps to the next coordinates in C order; false after the last.
bool advance(Dims& at, const Dims& shape);
Dims origin_of(const Dims& shape);
Bits read(const View& view, const Dims& at);
void write(const MutableView& view, const Dims& at, Bits bits);

struct Winner {
  /// Into the set; -1 if nothing competes.
  std::int64_t index;
  Bits value_with_index;
  Bits value_alone;
};

/// Whether a is strictly better than b, where a NaN beats every number.
bool is_better(Bits a, Bits b, DType dtype, Order order);

Winner pick(const std::vector<Bits>& set, DType dtype, Order order, Nan nan, Ties ties);

/// What no number's result is worse than.
Bits worst_result(DType dtype, Order order);

/// Whether x's element competes.
bool is_allowed(const std::optional<View>& where, const Dims& at);

/// Each set's positions along an axis of that length.
std::vector<std::vector<std::int64_t>> members_of(const Over& over, std::int64_t length);

/// Either output may be null. The values are those that go with indices if both are given.
void reduce(const View& x, Order order, const ReduceOptions& options, const MutableView* values,
            const MutableView* indices);

}  // namespace argpeak::test
