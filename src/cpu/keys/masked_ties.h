// Settles ties between real elements and those that the `where` mask hides.
//
// The kernels see each hidden element as a "masked value" that beats no other, such as -inf for a
// maximum (mask.h). Real elements can have that value too, and a kernel cannot tell them apart. So
// whenever a result has the masked value's key, the operation calls settle() to find the elements
// that really belong there.
#pragma once

#include <cstdint>

#include "core/arithmetic.h"
#include "core/buffers.h"
#include "cpu/keys/mask.h"

namespace argpeak::cpu {

class MaskedTies {
 public:
  MaskedTies(const core::Buffers& buffers, const core::KeyRule& rule)
      : buffers_(buffers), rule_(rule), masked_key_(masked_key_of(rule)) {}

  /// Tells whether real elements can tie with hidden ones at all. If NaNs are omitted, the masked
  /// value is a NaN, which never wins.
  bool are_possible() const { return buffers_.mask.handle != nullptr && !rule_.omits_nan; }

  /// Tells whether a result with this key needs settle().
  bool involve(std::int64_t key) const { return key == masked_key_ && are_possible(); }

  /// Finds up to `wanted` elements that are not hidden and have the masked value's key, and returns
  /// how many it has found. It goes through the numbers in `elements`, upwards if `first_wins` and
  /// otherwise downwards. offsets_of(number) must say where an element lies, and take(number,
  /// offsets) is called for each one that is found.
  template <typename OffsetsOf, typename Take>
  std::int64_t settle(core::Range elements, bool first_wins, std::int64_t wanted,
                      const OffsetsOf& offsets_of, const Take& take) const {
    // A local copy stays in registers, although take() writes bytes that could alias anything.
    const core::Mask mask = buffers_.mask;
    std::int64_t found = 0;
    for (std::int64_t turn = 0; turn < elements.size() && found < wanted; ++turn) {
      const std::int64_t number = first_wins ? elements.begin + turn : elements.end - 1 - turn;
      const core::Offsets at = offsets_of(number);
      if (!mask.allows(at.mask)) continue;
      const std::byte* const element = buffers_.input.data() + at.input;
      if (core::key_of(rule_, core::load_index(element, rule_.width, true)) != masked_key_)
        continue;
      take(number, at);
      ++found;
    }
    return found;
  }

 private:
  const core::Buffers& buffers_;
  const core::KeyRule& rule_;
  std::int64_t masked_key_;
};

}  // namespace argpeak::cpu
