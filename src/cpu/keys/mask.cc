// Copies elements and applies the `where` mask on the way, which is called "blending". Each element
// that the mask hides is replaced by a value that beats no other (mask.h). The elements are given
// by two loops: `run` is the inner one, and `runs` leads from one run to the next. "Truths" are the
// bytes of the mask.
#include "cpu/keys/mask.h"

#include <algorithm>
#include <array>

#include "core/arithmetic.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/keys/mask.cc"
#include <hwy/foreach_target.h>

#include "cpu/keys/mask-inl.h"
#include "cpu/simd/transpose-inl.h"

HWY_BEFORE_NAMESPACE();
namespace argpeak::cpu::HWY_NAMESPACE {

/// Handles a mask whose memory order is the transpose of the input's: the input is adjacent along
/// `run`, but the mask along `runs`. The mask is transposed one piece at a time, so that vectors
/// can be loaded from both. Returns how many leading elements of each run have been copied, and
/// leaves the rest to the caller.
template <typename T>
std::int64_t blend_across(const Blender& blender, const core::Offsets& first, const core::Loop run,
                          const core::Loop runs, std::byte* to) {
  constexpr std::int64_t kSide = kLanes<std::int8_t>;
  constexpr std::int64_t kMostRuns = 64;
  const VectorBlender<T> vectors(blender);
  alignas(kCacheLine) std::array<std::byte, kMostRuns * kSide> truths;
  std::int64_t done = 0;
  for (; done + kSide <= run.length; done += kSide) {
    const core::Offsets corner = first.moved(run.step, done);
    const std::byte* masks = blender.mask.data() + corner.mask;
    // The transposition loads at least 16 bytes at a time, so stop before it would read past the
    // end of the mask.
    if (blender.mask.end() - masks < (kSide - 1) * run.step.mask + runs.length + 16) break;
    for (std::int64_t r = 0; r < runs.length; ++r) {
      if (r % kMostRuns == 0) {
        transpose_rows<std::int8_t>(masks + r, run.step.mask, std::min(kMostRuns, runs.length - r),
                                    truths.data(), {kSide * run.step.mask, run.step.mask});
      }
      const std::byte* input = blender.input.data() + corner.input + r * runs.step.input;
      for (std::int64_t i = 0; i < kSide; i += kLanes<T>) {
        prefetch<2>(input, (i + kSide) * kWidth<T>);
        store_vector<T>(vectors.blend(load_vector<T>(input + i * kWidth<T>),
                                      &truths[r % kMostRuns * kSide + i]),
                        to + (r * run.length + done + i) * kWidth<T>);
      }
    }
  }
  return done;
}

template <typename T>
void blend(const Blender& blender, const core::Offsets& first, const core::Loop& given_run,
           const core::Loop& given_runs, std::byte* to) {
  const VectorBlender<T> vectors(blender);
  const bool hides = blender.mask.hides;
  const auto [length, step] = given_run;
  const core::Loop runs = given_runs;
  const auto masked_value = static_cast<T>(blender.masked_value);
  const bool has_vectors = step.input == kWidth<T> && (step.mask == 0 || step.mask == 1);
  const bool is_one_run = runs.length == 1 || std::abs(runs.step.input) <= 2 * length * kWidth<T>;
  const std::int64_t runs_ahead = 1 + kPrefetchBytes / (length * kWidth<T>);
  const std::int64_t ahead = is_one_run ? kPrefetchBytes : runs_ahead * runs.step.input;
  const std::int64_t mask_ahead = is_one_run ? kPrefetchBytes : runs_ahead * runs.step.mask;
  const std::int64_t padded = core::round_up(length, kLanes<T>);
  const std::byte* const input_end = blender.input.end();
  const std::byte* const mask_end = blender.mask.end();
  const std::byte* const inputs = blender.input.data() + first.input;
  const std::byte* const masks = blender.mask.data() + first.mask;
  const bool is_across = step.input == kWidth<T> && step.mask > 1 && runs.step.mask == 1;
  const std::int64_t done = is_across ? blend_across<T>(blender, first, given_run, runs, to) : 0;

  for (std::int64_t r = 0; r < runs.length; ++r, to += length * kWidth<T>) {
    const std::byte* input = inputs + r * runs.step.input;
    const std::byte* mask = masks + r * runs.step.mask;
    if (step.mask == 0 && (*mask != std::byte{}) == hides) {
      for (std::int64_t i = 0; i < length; i += kLanes<T>)
        store_vector<T>(vectors.masked_value(), to + i * kWidth<T>);
      continue;
    }
    // A run's last vector also copies whatever follows the run, if that memory can be read. The
    // next run overwrites the surplus.
    const bool has_room =
        input_end - input >= padded * kWidth<T> && (step.mask == 0 || mask_end - mask >= padded);
    const std::int64_t in_vectors = !has_vectors ? 0 : has_room ? length : length & -kLanes<T>;
    std::int64_t i = done;
    for (; i < in_vectors; i += kLanes<T>) {
      prefetch(input, i * kWidth<T> + ahead);
      prefetch(mask, i + mask_ahead);
      const Vector<T> bits = load_vector<T>(input + i * kWidth<T>);
      store_vector<T>(step.mask == 0 ? bits : vectors.blend(bits, mask + i), to + i * kWidth<T>);
    }
    for (; i < length; ++i) {
      const T bits = core::load<T>(input + i * step.input);
      const auto keeps =
          static_cast<T>(-static_cast<T>((mask[i * step.mask] != std::byte{}) != hides));
      core::store(to + i * kWidth<T>,
                  static_cast<T>(masked_value ^ ((bits ^ masked_value) & keeps)));
    }
  }
}

auto select_blend(std::int64_t width) {
  return core::with_width(width, [](auto zero) { return &blend<decltype(zero)>; });
}

}  // namespace argpeak::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace argpeak::cpu {

Blender::Blender(const core::Buffer& elements, const core::Mask& truths, const core::KeyRule& rule,
                 Target target)
    : input(elements),
      mask(truths),
      masked_value(masked_value_of(rule)),
      masked_key(masked_key_of(rule)),
      kernel_(ARGPEAK_DISPATCH(target, select_blend)(rule.width)) {}

}  // namespace argpeak::cpu
#endif
