// An element that a mask hides becomes a masked value that beats no other, as it is loaded. Where
// the masked value ties with real elements, the mask tells them apart afterwards.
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

class Blender {
 public:
  Blender(const core::Buffer& elements, const core::Mask& truths, const core::KeyRule& rule,
          Target target);

  /// Copies `runs` runs from `first` on, each right after the last. `to` has room for a vector
  /// more.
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
