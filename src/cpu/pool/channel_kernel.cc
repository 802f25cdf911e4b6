// Vector lanes are channels. Four vectors, of one window or of several, share each pass over the
// taps.
#include <algorithm>
#include <array>

#include "core/arithmetic.h"
#include "cpu/pool/kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/pool/channel_kernel.cc"
#include <hwy/foreach_target.h>

#include "cpu/pool/decode-inl.h"

HWY_BEFORE_NAMESPACE();
namespace argpeak::cpu::HWY_NAMESPACE {

template <typename Key, bool kIndices>
class Channels {
 public:
  static Surprises run(const ChannelRun& given, const KeyRule& rule) {
    const ChannelRun run = given;
    const Key key(rule);
    Decoder<Key> decoder(rule);
    const std::int64_t bytes = run.channels * kWidth<T>;
    std::int64_t window = 0;
    std::int64_t channel = 0;
    while (window < run.windows) {
      std::array<const std::byte*, kTogether> inputs;
      std::array<std::int64_t, kTogether> windows;
      std::array<std::int64_t, kTogether> channels;
#pragma GCC unroll 4
      for (std::size_t i = 0; i < kTogether; ++i) {
        // Past the end of the channels or of the run, some work is done again.
        windows[i] = std::min(window, run.windows - 1);
        channels[i] = std::min(channel, bytes - kVectorBytes<T>);
        inputs[i] = run.input + windows[i] * run.input_stride + channels[i];
        prefetch(run.values, windows[i] * run.values_stride + channels[i] + run.lookahead);
        channel += kVectorBytes<T>;
        window += channel >= bytes ? 1 : 0;
        channel = channel >= bytes ? 0 : channel;
      }

      std::array<Winner, kTogether> winners;
#pragma GCC unroll 4
      for (std::size_t i = 0; i < kTogether; ++i) {
        winners[i] = {Key::lowest(), splat<T>(run.taps[0].position),
                      load_vector<T>(inputs[i] + run.taps[0].offset)};
      }
      for (const Tap& tap : run.taps) {
        const V position = splat<T>(tap.position);
        if (tap.is_new) {
          for (const std::byte* input : inputs) prefetch(input, tap.offset + run.lookahead);
        }
#pragma GCC unroll 4
        for (std::size_t i = 0; i < kTogether; ++i)
          winners[i].offer(key, load_vector<T>(inputs[i] + tap.offset), position);
      }

#pragma GCC unroll 4
      for (std::size_t i = 0; i < kTogether; ++i) {
        Winner& winner = winners[i];
        decoder.note(winner.key);
        V value = decoder.decode(winner.key);
        if constexpr (kCarriesElements) {
          const auto is_omitted = decoder.is_omitted(winner.key);
          value = hn::IfThenElse(is_omitted, decoder.plain_nan(), winner.element);
          winner.position = hn::IfThenElse(is_omitted, splat<T>(-1), winner.position);
        }
        store_vector<T>(value, run.values + windows[i] * run.values_stride + channels[i]);
        if (kIndices)
          store_vector<T>(winner.position, run.positions + windows[i] * bytes + channels[i]);
      }
    }
    return decoder.surprises();
  }

 private:
  using T = typename Key::T;
  using V = Vector<T>;

  /// These keys lose a zero's sign and a NaN's payload.
  static constexpr bool kCarriesElements = kIndices && Decoder<Key>::kIsRotated;
  static constexpr std::size_t kTogether = HWY_TARGET == HWY_AVX3 || !kCarriesElements ? 4 : 2;

  struct Winner {
    V key;
    V position;
    V element;

    HWY_INLINE void offer(const Key& encoder, V bits, V at) {
      V candidate = encoder.encode(bits);
      if constexpr (kIndices) {
        candidate = encoder.capped(candidate);
        const auto wins = Key::greater(candidate, key);
        position = hn::IfThenElse(wins, at, position);
        if (kCarriesElements) element = hn::IfThenElse(wins, bits, element);
      }
      key = Key::larger(candidate, key);
    }
  };
};

ChannelKernel select_channels(const KeyRule& rule, bool as_floats, bool with_indices) {
  return with_key(rule, as_floats, [&](auto identity) -> ChannelKernel {
    using Key = typename decltype(identity)::type;
    if constexpr (Key::kKind != KeyKind::magnitude) {
      return with_indices ? &Channels<Key, true>::run : &Channels<Key, false>::run;
    }
    return nullptr;
  });
}

}  // namespace argpeak::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace argpeak::cpu {

ChannelKernel channel_kernel(Target target, const core::KeyRule& rule, bool as_floats,
                             bool with_indices) {
  return ARGPEAK_DISPATCH(target, select_channels)(rule, as_floats, with_indices);
}

}  // namespace argpeak::cpu
#endif
