// Applies the `where` mask to elements.
//
// A hidden element is replaced by a "masked value" that beats no other; this is called blending.
// The masked value can tie with real elements, such as -inf, and masked_ties.h settles that.
// "Truths" are the bytes of the mask.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/buffers.h"
#include "core/key.h"
#include "core/loops.h"
#include "cpu/simd/targets.h"

namespace argpeak::cpu {

inline std::int64_t masked_value_of(const core::KeyRule& rule) {
  return rule.omits_nan ? rule.plain_nan : rule.worst;
}

inline std::int64_t masked_key_of(const core::KeyRule& rule) {
  return core::key_of(rule, masked_value_of(rule));
}

class Blender {
 public:
  Blender(const core::Buffer& elements, const core::Mask& truths, const core::KeyRule& rule,
          Target target);

  /// Copies the elements from `first` on to `to`, with the hidden ones replaced. `run` is the inner
  /// loop and `runs` the outer, and the copy has no gaps. `to` needs one vector of spare room at
  /// its end.
  void blend(const core::Offsets& first, const core::Loop& run, const core::Loop& runs,
             std::byte* to) const {
    kernel_(*this, first, run, runs, to);
  }

  core::Buffer input;
  core::Mask mask;
  std::int64_t masked_value;
  std::int64_t masked_key;

 private:
  void (*kernel_)(const Blender&, const core::Offsets&, const core::Loop&, const core::Loop&,
                  std::byte*);
};

}  // namespace argpeak::cpu
