#include "cpu/keys/encode.h"

#include <algorithm>
#include <array>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/keys/encode.cc"
#include <hwy/foreach_target.h>

#include "cpu/keys/tree-inl.h"

HWY_BEFORE_NAMESPACE();
namespace argpeak::cpu::HWY_NAMESPACE {

template <typename Key>
struct Encoder {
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
};

template <typename K>
EncodeKernels<K> select_encode_kernels(const KeyRule& rule) {
  return with_key(rule, false, [](auto identity) -> EncodeKernels<K> {
    using Key = typename decltype(identity)::type;
    if constexpr (Key::kOrdersAll && std::is_same_v<typename Encoder<Key>::K, K>) {
      return {Encoder<Key>::encode, Encoder<Key>::best_of_rows};
    }
    return {};
  });
}

}  // namespace argpeak::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace argpeak::cpu {

template <typename K>
EncodeKernels<K> encode_kernels(Target target, const core::KeyRule& rule) {
  return ARGPEAK_DISPATCH(target, select_encode_kernels<K>)(rule);
}

template EncodeKernels<std::int32_t> encode_kernels(Target, const core::KeyRule&);
template EncodeKernels<std::int64_t> encode_kernels(Target, const core::KeyRule&);

}  // namespace argpeak::cpu
#endif
