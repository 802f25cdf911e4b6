// Changes of width: positions become indices, and keys widen to match their positions.
#include <algorithm>
#include <type_traits>

#include "core/arithmetic.h"
#include "cpu/pool/kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/pool/index_kernel.cc"
#include <hwy/foreach_target.h>

#include "cpu/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace argpeak::cpu::HWY_NAMESPACE {

/// As many positions as a vector has 64-bit lanes.
template <typename Position>
HWY_INLINE Vector<std::uint64_t> load_widened(const std::byte* positions) {
  const Tag<std::uint64_t> wide;
  const auto narrow = load_as(hn::Rebind<Position, decltype(wide)>(), positions);
  if constexpr (sizeof(Position) == 8) {
    return narrow;
  } else if constexpr (sizeof(Position) == 4) {
    return hn::PromoteTo(wide, narrow);
  } else {
    return hn::PromoteTo(wide, hn::PromoteTo(hn::Rebind<std::uint32_t, decltype(wide)>(), narrow));
  }
}

template <typename Position, typename Index>
void number(const Runs& given, const Numbering& numbering) {
  using Wide = std::uint64_t;
  constexpr std::int64_t kLookahead = 4096;
  const Runs runs = given;
  const std::int64_t* HWY_RESTRICT offsets = numbering.offsets;
  const std::int64_t last = runs.length - kLanes<Wide>;
  for (std::int64_t run = 0; run < runs.count; ++run) {
    const std::byte* HWY_RESTRICT positions = runs.from + run * runs.from_stride;
    std::byte* HWY_RESTRICT indices = runs.to + run * runs.to_stride;
    const std::int64_t base = numbering.base + run * numbering.base_step;
    if (sizeof(Index) < 8 || last < 0) {
      for (std::int64_t i = 0; i < runs.length; ++i) {
        const auto position = core::load<Position>(positions + i * kWidth<Position>);
        core::store(indices + i * kWidth<Index>,
                    static_cast<Index>(static_cast<Index>(base + offsets[i]) +
                                       static_cast<Index>(position)));
      }
      continue;
    }
    const auto bases = splat<Wide>(base);
    const auto number_at = [&](std::int64_t i) HWY_ATTR ARGPEAK_INLINE_LAMBDA {
      const auto origins =
          hn::Add(bases, load_vector<Wide>(reinterpret_cast<const std::byte*>(offsets + i)));
      prefetch(indices, i * 8 + kLookahead);
      store_vector<Wide>(hn::Add(origins, load_widened<Position>(positions + i * kWidth<Position>)),
                         indices + i * 8);
    };
    for (std::int64_t i = 0; i < last; i += kLanes<Wide>) number_at(i);
    number_at(last);
  }
}

template <typename From, typename To>
void resize(const std::byte* HWY_RESTRICT from, std::byte* HWY_RESTRICT to, std::int64_t count) {
  for (std::int64_t i = 0; i < count; ++i) {
    core::store(to + i * kWidth<To>, static_cast<To>(core::load<From>(from + i * kWidth<From>)));
  }
}

IndexKernel select_number(std::int64_t position_width, std::int64_t index_width) {
  return core::with_width(position_width, [&](auto position) {
    return core::with_width(index_width, [](auto index) {
      return &number<std::make_unsigned_t<decltype(position)>,
                     std::make_unsigned_t<decltype(index)>>;
    });
  });
}

ResizeKernel select_resize(std::int64_t from_width, std::int64_t to_width) {
  return core::with_width(from_width, [&](auto from) {
    return core::with_width(to_width,
                            [](auto to) { return &resize<decltype(from), decltype(to)>; });
  });
}

}  // namespace argpeak::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace argpeak::cpu {

IndexKernel index_kernel(Target target, std::int64_t position_width, std::int64_t index_width) {
  return ARGPEAK_DISPATCH(target, select_number)(position_width, index_width);
}

ResizeKernel resize_kernel(Target target, std::int64_t from_width, std::int64_t to_width) {
  return ARGPEAK_DISPATCH(target, select_resize)(from_width, to_width);
}

}  // namespace argpeak::cpu
#endif
