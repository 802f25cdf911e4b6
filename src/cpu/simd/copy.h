// Copies elements from one layout to another.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/loops.h"
#include "cpu/simd/targets.h"

namespace argpeak::cpu {

/// How an element changes on its way to another width.
enum class Conversion : std::uint8_t {
  top_bits,  ///< It stands in the top bits of the wider one.
  truth,     ///< The same, once any bool has become 0 or 1.
  index,     ///< An unsigned number that gets its ordinal added. All ones stand for -1.
};

struct Copying {
  const std::byte* from;
  std::int64_t from_width;
  std::byte* to;
  std::int64_t to_width;
  Conversion conversion = Conversion::top_bits;
};

/// The loops' input steps are in `from`, and their first output steps in `to`.
void copy_elements(Target target, const Copying& copying, core::Loops loops,
                   const core::Offsets& first);

}  // namespace argpeak::cpu
