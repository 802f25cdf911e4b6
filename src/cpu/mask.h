// A mask is applied on the way into scratch memory: an element that it hides becomes a filler that
// beats no other. Where the filler ties with real elements, the mask tells them apart afterwards.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/buffers.h"
#include "core/key.h"
#include "core/loops.h"
#include "cpu/targets.h"

namespace argpeak::cpu {

class Blender {
 public:
  Blender(const core::Buffers& buffers, const core::KeyRule& rule, Target target);

  /// Copies `runs` runs from `first` on, each right after the last. `to` has room for a vector
  /// more. Returns false only if none of those that compete ties with the filler.
  bool blend(const core::Offsets& first, const core::Loop& run, const core::Loop& runs,
             std::byte* to) const {
    return kernel_(*this, first, run, runs, to);
  }

  core::Buffer input;
  core::Mask mask;
  std::int64_t filler;
  std::int64_t filler_key;
  /// An element may tie with the filler if they agree in these bits.
  std::int64_t telling_bits;

 private:
  bool (*kernel_)(const Blender&, const core::Offsets&, const core::Loop&, const core::Loop&,
                  std::byte*);
};

}  // namespace argpeak::cpu
