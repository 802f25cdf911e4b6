// A tile's way in and out: elements become padded rows of keys, and winning keys become values.
#include <algorithm>
#include <array>

#include "core/arithmetic.h"
#include "cpu/pool/kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/pool/tile_kernels.cc"
#include <hwy/foreach_target.h>

#include "cpu/pool/decode-inl.h"
#include "cpu/pool/phases-inl.h"

HWY_BEFORE_NAMESPACE();
namespace argpeak::cpu::HWY_NAMESPACE {

template <typename Key>
class Tile {
 public:
  static void pad(std::byte* keys, std::int64_t bytes) { fill(keys, bytes); }

  static bool stage(const Staging& staging, const KeyRule& rule) {
    const std::int64_t slot_bytes = staging.slot_keys * kWidth<T>;
    const bool are_channels_adjacent =
        staging.slot_keys == 1 || staging.channel_stride == kWidth<T>;
    if (!are_channels_adjacent) return stage_rows<kGathered>(staging, rule);
    if (staging.slot_stride == slot_bytes || staging.rows.length == 1)
      return stage_rows<1>(staging, rule);
    if (staging.slot_keys > 1) return stage_rows<kSlotBySlot>(staging, rule);
    if (staging.slot_stride == 2 * slot_bytes) return stage_rows<2>(staging, rule);
    return stage_rows<kGathered>(staging, rule);
  }

  static bool split(const Splitting& splitting, const KeyRule& rule) {
    if (splitting.phases == 1) return split_rows<1>(splitting, rule);
    return splitting.phases == 2 ? split_rows<2>(splitting, rule) : split_rows<4>(splitting, rule);
  }

  static Surprises decode(const Runs& given, const KeyRule& rule) {
    const Runs runs = given;
    Decoder<Key> decoder(rule);
    const std::int64_t last = (runs.length - kLanes<T>)*kWidth<T>;
    for (std::int64_t run = 0; run < runs.count; ++run) {
      const std::byte* keys = runs.from + run * runs.from_stride;
      std::byte* values = runs.to + run * runs.to_stride;
      const auto decode_at = [&](std::int64_t at) HWY_ATTR ARGPEAK_INLINE_LAMBDA {
        const V key = load_vector<T>(keys + at);
        decoder.note(key);
        store_vector<T>(decoder.decode(key), values + at);
      };
      if (last < 0) {
        const auto is_wanted = hn::FirstN(Tag<T>(), static_cast<std::size_t>(runs.length));
        const V key =
            hn::IfThenElse(is_wanted, load_vector<T>(keys), splat<T>(core::load<T>(keys)));
        decoder.note(key);
        store_first<T>(decoder.decode(key), runs.length, values);
        continue;
      }
      for (std::int64_t at = 0; at < last; at += kVectorBytes<T>) decode_at(at);
      decode_at(last);
    }
    return decoder.surprises();
  }

 private:
  using T = typename Key::T;
  using V = Vector<T>;

  // Ways to read a row. A positive one takes every so manyth element.
  static constexpr int kGathered = 0;
  static constexpr int kSlotBySlot = -1;

  static HWY_INLINE void fill(std::byte* keys, std::int64_t bytes) {
#pragma GCC unroll 1
    for (std::int64_t at = 0; at < bytes; at += kVectorBytes<T>)
      store_vector<T>(Key::lowest(), keys + at);
  }

  template <std::size_t kPhases>
  static HWY_NOINLINE bool split_rows(const Splitting& given, const KeyRule& rule) {
    const Splitting splitting = given;
    const Runs& rows = splitting.rows;
    const Key key(rule);
    const std::int64_t last = (rows.length - 1) / kLanes<T>;
    // For the first vector, the last but one and the last: all ones where a lane is no padding.
    std::array<std::array<V, kPhases>, 3> kept;
    for (std::size_t edge = 0; edge < kept.size(); ++edge) {
      const std::int64_t first_key =
          (edge == 0 ? 0 : last + static_cast<std::int64_t>(edge) - 2) * kLanes<T>;
      for (std::size_t p = 0; p < kPhases; ++p) {
        kept[edge][p] = hn::VecFromMask(Tag<T>(), lanes_within<T>(splitting.inside[p], first_key));
      }
    }

    V least = splat<T>(0);
    for (std::int64_t row = 0; row < rows.count; ++row) {
      const std::byte* from = rows.from + row * rows.from_stride;
      std::byte* to = rows.to + row * rows.to_stride;
      const auto split_at =
          [&](std::int64_t vector, const std::array<V, kPhases>* masks)
              HWY_ATTR ARGPEAK_INLINE_LAMBDA {
                const std::int64_t at = vector * kVectorBytes<T>;
                const auto phases =
                    load_phases<T, kPhases>(from + at * std::int64_t{kPhases}, splitting.lookahead);
                for (std::size_t p = 0; p < kPhases; ++p) {
                  if constexpr (Decoder<Key>::kIsRotated) least = smaller_lanes(least, phases[p]);
                  V keys = key.capped(key.encode(phases[p]));
                  if (masks != nullptr) keys = hn::IfVecThenElse((*masks)[p], keys, Key::lowest());
                  store_vector<T>(keys,
                                  to + static_cast<std::int64_t>(p) * splitting.phase_stride + at);
                }
              };
      split_at(0, &kept[0]);
#pragma GCC unroll 1
      for (std::int64_t vector = 1; vector < last - 1; ++vector) split_at(vector, nullptr);
      if (last > 1) split_at(last - 1, &kept[1]);
      if (last > 0) split_at(last, &kept[2]);
    }
    return rule.zeros_tie && !hn::AllFalse(Tag<T>(), hn::Eq(least, lowest_keys<T>()));
  }

  static HWY_NOINLINE void gather(const Staging& staging, const std::byte* from, std::byte* to) {
    const std::int64_t slots = staging.rows.length;
    const std::int64_t from_stride = staging.slot_stride;
    const std::int64_t to_stride = staging.slot_keys * kWidth<T>;
    for (std::int64_t channel = 0; channel < staging.channels; ++channel) {
      const std::byte* source = from + channel * staging.channel_stride;
#pragma GCC unroll 4
      for (std::int64_t slot = 0; slot < slots; ++slot) {
        core::store(to + slot * to_stride + channel * kWidth<T>,
                    core::load<T>(source + slot * from_stride));
      }
    }
  }

  template <int kWay>
  static HWY_NOINLINE bool stage_rows(const Staging& staging, const KeyRule& rule) {
    const Key key(rule);
    const Runs rows = staging.rows;
    const std::int64_t before = staging.padding_before;
    const std::int64_t lookahead = staging.lookahead;
    const std::int64_t slot_stride = staging.slot_stride;
    const std::int64_t slot_bytes = staging.slot_keys * kWidth<T>;
    const std::int64_t bytes = rows.length * slot_bytes;
    const std::int64_t reach = std::max<std::int64_t>((rows.length - 1) * slot_stride, 0) +
                               slot_bytes + 4 * kVectorBytes<T>;
    const std::byte* const end = staging.input_end;
    V least = splat<T>(0);
    const auto encode = [&](V bits, std::byte* to) HWY_ATTR ARGPEAK_INLINE_LAMBDA {
      if constexpr (Decoder<Key>::kIsRotated) least = smaller_lanes(least, bits);
      store_vector<T>(key.capped(key.encode(bits)), to);
    };

    for (std::int64_t row = 0; row < rows.count; ++row) {
      const std::byte* from = rows.from + row * rows.from_stride;
      std::byte* to = rows.to + row * rows.to_stride;
      fill(to, before);
      to += before;
      if (kWay == kGathered || HWY_UNLIKELY(end - from < reach)) {
        // What follows the row is encoded with it, and must not pass for -0.
        store_vector<T>(splat<T>(0), to + bytes);
        gather(staging, from, to);
        for (std::int64_t at = 0; at < bytes; at += kVectorBytes<T>)
          encode(load_vector<T>(to + at), to + at);
      } else if constexpr (kWay == kSlotBySlot) {
        for (std::int64_t slot = 0; slot < rows.length; ++slot) {
          for (std::int64_t at = 0; at < slot_bytes; at += kVectorBytes<T>) {
            encode(load_vector<T>(from + slot * slot_stride + at), to + slot * slot_bytes + at);
          }
        }
      } else {
#pragma GCC unroll 1
        for (std::int64_t at = 0; at < bytes; at += kVectorBytes<T>)
          encode(load_phases < T, kWay == 2 ? 2 : 1 > (from + at * kWay, lookahead)[0], to + at);
      }
      fill(to + bytes, rows.to_stride - before - bytes);
    }
    return rule.zeros_tie && !hn::AllFalse(Tag<T>(), hn::Eq(least, lowest_keys<T>()));
  }
};

TileKernels select_tile(const KeyRule& rule, bool as_floats) {
  return with_key(rule, as_floats, [&](auto identity) -> TileKernels {
    using Key = typename decltype(identity)::type;
    if constexpr (Key::kKind != KeyKind::magnitude)
      return {&Tile<Key>::split, &Tile<Key>::stage, &Tile<Key>::pad, &Tile<Key>::decode};
    return {};
  });
}

}  // namespace argpeak::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace argpeak::cpu {

TileKernels tile_kernels(Target target, const core::KeyRule& rule, bool as_floats) {
  return ARGPEAK_DISPATCH(target, select_tile)(rule, as_floats);
}

}  // namespace argpeak::cpu
#endif
