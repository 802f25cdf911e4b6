// Calls a reduction's kernel for one thread. Each call covers one piece of the input, called a
// "block", and finds the best elements ("winners") in it: see scan.h.
//
// If the kernel needs it, the Scanner first copies the block to remove gaps between elements or to
// apply the `where` mask. For float32 and float64 it tries a quick kernel that compares floats. If
// that result cannot be trusted, for example because of a NaN, it scans the block again with the
// kernel that compares exact integer keys (core/key.h).
#pragma once

#include <cstddef>
#include <cstdint>

#include "cpu/keys/float_shortcut.h"
#include "cpu/reduce/masking.h"
#include "cpu/reduce/scan.h"
#include "cpu/reduce/schedule.h"
#include "cpu/reduce/winner_kernels.h"
#include "cpu/simd/pack.h"

namespace argpeak::cpu {

class Scanner {
 public:
  /// Set `is_final` if each block's winners are written as results, without being merged with those
  /// of another block. `masking` is null if there is no mask.
  Scanner(const core::ReducePlan& plan, const Schedule& schedule, Target target, bool is_final,
          const Masking* masking);

  std::int64_t position_width() const;
  std::int64_t scratch_bytes() const;
  std::int64_t fewest_steps() const { return method_ == ReduceMethod::rows ? vector_lanes_ : 1; }

  Reading scan(const core::Offsets& first, std::int64_t lanes, const core::Loop& steps,
               std::byte* scratch, const Destinations& destinations, const Winners& winners);

 private:
  bool scan_as_floats(const Block& block, const Winners& winners, const FloatUnit& unit,
                      bool& are_plain) const;
  bool starts_with_nan(const Block& block) const;
  std::int64_t kernel_scratch_bytes() const;
  void pack(Block& block) const;

  const core::ReducePlan& plan_;
  const core::KeyRule& rule_;
  ReduceMethod method_;
  std::int64_t lane_stride_;
  std::int64_t slab_lanes_;
  std::int64_t slab_stride_;
  std::int64_t vector_lanes_;
  bool is_final_;
  ScanKernel exact_;
  ScanKernel on_floats_;
  FloatShortcut shortcut_;
  const Masking* masking_;
  PackKernel pack_;
  const WinnerKernels& winner_kernels_;
};

}  // namespace argpeak::cpu
