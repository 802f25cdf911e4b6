// Copies elements from one layout to another.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/loops.h"
#include "cpu/simd/targets.h"

namespace argpeak::cpu {

/// How an element is converted when it is copied to another width.
enum class Conversion : std::uint8_t {
  top_bits,  ///< The narrower element is the top bits of the wider one, which keeps its order.
  truth,     ///< As top_bits, but a bool's byte is first turned into 0 or 1.
  /// The element is an unsigned index, and the loops' ordinal is added to it. The highest value
  /// means "no winner", and becomes the highest value of the new width.
  index,
};

struct Copying {
  const std::byte* from;
  std::int64_t from_width;
  std::byte* to;
  std::int64_t to_width;
  Conversion conversion = Conversion::top_bits;
};

/// Copies each element that the loops visit, starting at the offsets `first`. The loops' input
/// steps lead through `from`, and their first output steps through `to`.
void copy_elements(Target target, const Copying& copying, core::Loops loops,
                   const core::Offsets& first);

}  // namespace argpeak::cpu
