#include <algorithm>
#include <array>
#include <bit>
#include <type_traits>

#include "core/arithmetic.h"
#include "cpu/select/kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/select/input_kernels.cc"
#include <hwy/foreach_target.h>

#include "cpu/tree-inl.h"

HWY_BEFORE_NAMESPACE();
namespace argpeak::cpu::HWY_NAMESPACE {

/// Where each element has a cache line of its own, this lets the misses overlap.
HWY_INLINE void prefetch_if_small(const Neighbourhood& around) {
  const auto& [outer, middle, inner] = around.sides;
  if (outer.length * middle.length * inner.length > 128) return;
  for (std::int64_t z = 0; z < outer.length; ++z) {
    for (std::int64_t y = 0; y < middle.length; ++y) {
      for (std::int64_t x = 0; x < inner.length; ++x)
        prefetch(around.corner, z * outer.step + y * middle.step + x * inner.step);
    }
  }
}

template <typename Key>
struct Input {
  using T = typename Key::T;
  using K = WideKey<T>;
  using V = Vector<T>;

  static HWY_INLINE void store_wide(V narrow, K* keys, std::int64_t count = kLanes<T>) {
    if constexpr (std::is_same_v<T, K>) {
      hn::StoreU(narrow, Tag<K>(), keys);
    } else {
      std::array<T, kLanes<T>> lanes;
      hn::StoreU(narrow, Tag<T>(), lanes.data());
      for (std::int64_t i = 0; i < kLanes<T>; i += kLanes<K>) {
        if (i > 0 && i >= count) break;
        const auto part = hn::LoadU(hn::Rebind<T, Tag<K>>(), lanes.data() + i);
        hn::StoreU(hn::PromoteTo(Tag<K>(), part), Tag<K>(), keys + i);
      }
    }
  }

  static void encode(const KeyRule& rule, const DenseRows& given, K* keys, std::int64_t pitch) {
    const Key key(rule);
    const DenseRows rows = given;
    const bool is_one_run = rows.count == 1 || rows.stride == rows.length * kWidth<T>;
    const std::int64_t usual =
        is_one_run ? kPrefetchBytes : (rows.length < 128 ? 16 : 2) * rows.stride;
    const std::int64_t ahead = rows.ahead != 0 ? rows.ahead : usual;
    for (std::int64_t r = 0; r < rows.count; ++r) {
      const std::byte* row = rows.first + r * rows.stride;
      // A row that starts within a cache line may end in one more.
      prefetch(row, rows.length * kWidth<T> - 1 + ahead);
      for (std::int64_t i = 0; i < rows.length; i += kLanes<T>) {
        prefetch(row, i * kWidth<T> + ahead);
        const V bits = load_vector_before<T>(row + i * kWidth<T>, rows.end);
        store_wide(key.capped(key.encode(bits)), keys + r * pitch + i, rows.length - i);
      }
    }
  }

  static void encode_best(const KeyRule& rule, const DenseRows& given, std::int64_t count,
                          std::int64_t step, K* keys, std::int64_t pitch) {
    const Key key(rule);
    const DenseRows rows = given;
    const std::array<std::int64_t, 4> taps = taps_of(count, step);
    const std::int64_t ahead =
        rows.count <= 1 ? kPrefetchBytes / 4 : core::round_up(kPrefetchBytes, rows.stride);
    for (std::int64_t r = 0; r < rows.count; ++r) {
      for (std::int64_t i = 0; i < rows.length; i += kLanes<T>) {
        V best = Key::lowest();
#pragma GCC unroll 4
        for (const std::int64_t tap : taps) {
          const std::byte* at = rows.first + r * rows.stride + i * kWidth<T> + tap;
          prefetch(at, ahead);
          best = Key::larger(key.encode(load_vector_before<T>(at, rows.end)), best);
        }
        store_wide(key.capped(best), keys + r * pitch + i);
      }
    }
  }

  static void best_of_rows(const KeyRule& rule, const DenseRows& given, K* keys) {
    const Key key(rule);
    const DenseRows rows = given;
    std::array<V, kLanes<T>> batch;
    for (std::int64_t first = 0; first < rows.count; first += kLanes<T>) {
      const std::int64_t count = std::min(kLanes<T>, rows.count - first);
      for (std::int64_t r = 0; r < count; ++r) {
        const std::byte* row = rows.first + (first + r) * rows.stride;
        V best = Key::lowest();
#pragma GCC unroll 4
        for (std::int64_t line = 0; line < rows.length * kWidth<T>; line += kMaxVectorBytes) {
          prefetch(row, line + kPrefetchBytes);
          for (std::int64_t at = 0; at < kMaxVectorBytes; at += kVectorBytes<T>)
            best = Key::larger(key.encode(load_vector<T>(row + line + at)), best);
        }
        batch[r] = best;
      }
      store_wide(key.capped(best_of_each<Key>(batch, count)), keys + first);
    }
  }

  static std::uint64_t reaching(const KeyRule& rule, const Patch& given, K least) {
    const Key key(rule);
    const Patch patch = given;
    std::array<T, std::max(kPatchKeys, kLanes<T>)> bits{};
    std::uint64_t inside = 0;
    // Nothing waits for these loads, so their cache misses overlap.
    for (std::int64_t y = 0; y < patch.rows; ++y) {
#pragma GCC unroll 4
      for (std::int64_t x = 0; x < patch.columns; ++x)
        bits[4 * y + x] = core::load<T>(patch.corner + y * patch.down + x * patch.across);
      inside |= ((std::uint64_t{1} << patch.columns) - 1) << 4 * y;
    }
    std::uint64_t below = 0;
    for (std::int64_t i = 0; i < kPatchKeys; i += kLanes<T>)
      below |= bits_of<T>(hn::Gt(splat<T>(least), key.encode(hn::LoadU(Tag<T>(), &bits[i])))) << i;
    return inside & ~below;
  }

  static std::int64_t find_crests(const KeyRule& rule, const DenseRows& given, const K* wide_least,
                                  const Rivals& rivals, std::int32_t* places, K* keys) {
    const Key key(rule);
    const DenseRows rows = given;
    std::array<T, kMostColumns + kLanes<T>> least;
    for (std::int64_t i = 0; i < rows.length; ++i) least[i] = static_cast<T>(wide_least[i]);
    std::fill_n(&least[rows.length], kLanes<T>, std::numeric_limits<T>::max());
    const auto key_at = [&](std::int64_t r, std::int64_t i, std::int64_t offset)
                            HWY_ATTR ARGPEAK_INLINE_LAMBDA {
                              return key.encode(load_vector_before<T>(
                                  rows.first + r * rows.stride + i * kWidth<T> + offset, rows.end));
                            };
    // The vectors that may hold one are listed first, so that no load waits for a branch.
    std::int32_t* const listed = places + rows.count * rows.length;
    std::int32_t* end = listed;
    for (std::int64_t r = 0; r < rows.count; ++r) {
      prefetch(rows.first, r * rows.stride + rows.length * kWidth<T> - 1 + rows.ahead);
      for (std::int64_t i = 0; i < rows.length; i += kLanes<T>) {
        prefetch(rows.first, r * rows.stride + i * kWidth<T> + rows.ahead);
        *end = static_cast<std::int32_t>(r * kMostColumns + i);
        end += !hn::AllTrue(Tag<T>(), hn::Gt(hn::LoadU(Tag<T>(), &least[i]), key_at(r, i, 0)));
      }
    }
    std::int64_t count = 0;
    for (const std::int32_t* place = listed; place < end; ++place) {
      const std::int64_t r = *place / kMostColumns;
      const std::int64_t i = *place % kMostColumns;
      V bar = hn::LoadU(Tag<T>(), &least[i]);
      for (const std::int64_t offset : rivals.later) bar = Key::larger(key_at(r, i, offset), bar);
      V earlier = Key::lowest();
      for (const std::int64_t offset : rivals.earlier)
        earlier = Key::larger(key_at(r, i, offset), earlier);
      const V own = key_at(r, i, 0);
      std::uint64_t crests =
          ~bits_of<T>(hn::Gt(bar, own)) & UINT64_MAX >> (64 - std::min(rows.length - i, kLanes<T>));
      if (!rivals.earlier.empty()) crests &= bits_of<T>(hn::Gt(own, earlier));
      for (; crests != 0; crests &= crests - 1) {
        std::array<T, kLanes<T>> lanes;
        hn::StoreU(key.capped(own), Tag<T>(), lanes.data());
        keys[count] = lanes[std::countr_zero(crests)];
        places[count++] = *place + std::countr_zero(crests);
      }
    }
    return count;
  }

  static bool is_unbeaten(const KeyRule& rule, const Neighbourhood& around, K centre) {
    const Key key(rule);
    const core::ScalarKey<T> scalar(rule);
    const Neighbourhood::Side& outer = around.sides[0];
    const Neighbourhood::Side& middle = around.sides[1];
    const Neighbourhood::Side& inner = around.sides[2];
    // Among a few interleaved channels, a vector holds several elements of one.
    const std::int64_t spacing = inner.step / kWidth<T>;
    std::uint64_t own_lanes = spacing == 1 ? UINT64_MAX >> (64 - kLanes<T>) : 0;
    for (std::int64_t lane = 0; spacing > 1 && 2 * spacing <= kLanes<T> && lane < kLanes<T>;
         lane += spacing)
      own_lanes |= std::uint64_t{1} << lane;
    if (inner.step % kWidth<T> != 0) own_lanes = 0;
    const std::int64_t in_vector = std::popcount(own_lanes);
    if (own_lanes == 0) prefetch_if_small(around);
    const auto is_beaten_in = [&](const std::byte* row,
                                  std::int64_t ordinal) ARGPEAK_INLINE_LAMBDA {
      const auto wins = [&](std::int64_t i) {
        const T other = scalar.encode(Key::kKind, core::load<T>(row + i * inner.step));
        return other > centre || (other == centre && ordinal + i * inner.ordinal_step < 0);
      };
      std::int64_t i = 0;
      for (; own_lanes != 0 && i < inner.length; i += in_vector) {
        if (around.end - row < i * inner.step + kVectorBytes<T>) break;
        const V others = key.encode(load_vector<T>(row + i * inner.step));
        const std::int64_t lanes = std::min((inner.length - i) * spacing, kLanes<T>);
        std::uint64_t rivals = ~bits_of<T>(Key::greater(splat<T>(centre), others)) & own_lanes &
                               UINT64_MAX >> (64 - lanes);
        for (; rivals != 0; rivals &= rivals - 1) {
          if (wins(i + std::popcount(own_lanes & (rivals - 1) & ~rivals))) return true;
        }
      }
      for (; i < inner.length; ++i) {
        if (wins(i)) return true;
      }
      return false;
    };
    for (std::int64_t z = 0; z < outer.length; ++z) {
      for (std::int64_t y = 0; y < middle.length; ++y) {
        if (is_beaten_in(around.corner + z * outer.step + y * middle.step,
                         around.ordinal + z * outer.ordinal_step + y * middle.ordinal_step)) {
          return false;
        }
      }
    }
    return true;
  }
};

template <typename K>
InputKernels<K> select_input_kernels(const KeyRule& rule) {
  return with_key(rule, false, [](auto identity) -> InputKernels<K> {
    using Key = typename decltype(identity)::type;
    if constexpr (Key::kOrdersAll && std::is_same_v<typename Input<Key>::K, K>) {
      return {Input<Key>::encode,   Input<Key>::encode_best, Input<Key>::best_of_rows,
              Input<Key>::reaching, Input<Key>::find_crests, Input<Key>::is_unbeaten};
    }
    return {};
  });
}

}  // namespace argpeak::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace argpeak::cpu {

template <typename K>
InputKernels<K> input_kernels(Target target, const core::KeyRule& rule) {
  return ARGPEAK_DISPATCH(target, select_input_kernels<K>)(rule);
}

template InputKernels<std::int32_t> input_kernels(Target, const core::KeyRule&);
template InputKernels<std::int64_t> input_kernels(Target, const core::KeyRule&);

}  // namespace argpeak::cpu
#endif
