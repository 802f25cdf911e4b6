// Copies elements from one memory layout to another, and can change their width on the way. The
// layouts are given as nested loops (core/loops.h).
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/loops.h"
#include "cpu/simd/targets.h"

namespace argpeak::cpu {

/// How an element is converted when it is copied to another width.
enum class Conversion : std::uint8_t {
  top_bits,  ///< Widening pads the low bits with zeros, and narrowing drops the low bits.
  truth,     ///< As top_bits, but a bool's byte is first turned into 0 or 1.
  /// The element is an unsigned index, and the loops' `ordinal` offset at that element is added to
  /// it. An index with all bits set means "no element", and is copied as all ones of the new width
  /// instead.
  index,
};

struct Copying {
  const std::byte* from;
  std::int64_t from_width;
  std::byte* to;
  std::int64_t to_width;
  Conversion conversion = Conversion::top_bits;
};

/// Copies each element that the loops visit, starting at the offsets `first`. A loop's step.input
/// is its stride in `from`, and its step.output[0] is its stride in `to`, both in bytes.
void copy_elements(Target target, const Copying& copying, core::Loops loops,
                   const core::Offsets& first);

}  // namespace argpeak::cpu
