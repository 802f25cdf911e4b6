// Vector lanes are channels. Four vectors, of one window or of several, share each pass over the
// taps.
#include <algorithm>
#include <array>

#include "core/arithmetic.h"
#include "cpu/pool/kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/pool/channel_kernel.cc"
#include <hwy/foreach_target.h>

#include "cpu/pool/winner-inl.h"

HWY_BEFORE_NAMESPACE();
namespace argpeak::cpu::HWY_NAMESPACE {

template <typename Key, bool kIndices>
class Channels {
 public:
  static Surprises run(const ChannelRun& given, const KeyRule& rule) {
    const ChannelRun run = given;
    const Key key(rule);
    Decoder<Key> decoder(rule);
    const V worst = splat<T>(rule.worst);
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
        winners[i].start(splat<T>(run.taps[0].position), worst);
      }
      for (const Tap& tap : run.taps) {
        const V position = splat<T>(tap.position);
        if (tap.is_new) {
          for (const std::byte* input : inputs) prefetch(input, tap.offset + run.lookahead);
        }
#pragma GCC unroll 4
        for (std::size_t i = 0; i < kTogether; ++i) {
          const V bits = load_vector<T>(inputs[i] + tap.offset);
          winners[i].offer(key, key.encode(bits), bits, position);
        }
      }

#pragma GCC unroll 4
      for (std::size_t i = 0; i < kTogether; ++i) {
        winners[i].store(decoder, run.values + windows[i] * run.values_stride + channels[i],
                         run.positions, windows[i] * bytes + channels[i]);
      }
    }
    return decoder.surprises();
  }

 private:
  using T = typename Key::T;
  using V = Vector<T>;

  using Winner = WindowWinners<Key, kIndices>;

  static constexpr std::size_t kTogether =
      HWY_TARGET == HWY_AVX3 || !Winner::kCarriesElements ? 4 : 2;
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
