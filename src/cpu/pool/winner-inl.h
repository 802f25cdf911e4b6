// The running winners of a vector of windows, for kernels that read the input in place.
// Highway includes this once for each target, so it has a toggle in place of a guard.
#if defined(ARGPEAK_CPU_POOL_WINNER_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef ARGPEAK_CPU_POOL_WINNER_INL_H
#undef ARGPEAK_CPU_POOL_WINNER_INL_H
#else
#define ARGPEAK_CPU_POOL_WINNER_INL_H
#endif

#include "cpu/pool/decode-inl.h"

HWY_BEFORE_NAMESPACE();
namespace argpeak::cpu::HWY_NAMESPACE {

template <typename Key, bool kIndices>
struct WindowWinners {
  using T = typename Key::T;
  using V = Vector<T>;

  /// These keys lose a zero's sign and a NaN's payload.
  static constexpr bool kCarriesElements = kIndices && Decoder<Key>::kIsRotated;

  /// If no key beats the lowest, the first tap has won, and is the `worst` element or omitted.
  HWY_INLINE void start(V first_position, V worst) {
    key = Key::lowest();
    position = first_position;
    element = worst;
  }

  /// Among equals, the one offered first stays.
  HWY_INLINE void offer(const Key& encoder, V candidate, V bits, V at) {
    if constexpr (kIndices) {
      candidate = encoder.capped(candidate);
      const auto wins = Key::greater(candidate, key);
      position = hn::IfThenElse(wins, at, position);
      if (kCarriesElements) element = hn::IfThenElse(wins, bits, element);
    }
    key = Key::larger(candidate, key);
  }

  /// A window whose elements were all omitted gets a position of all ones.
  HWY_INLINE void store(Decoder<Key>& decoder, std::byte* values, std::byte* positions,
                        std::int64_t place) {
    if (!kIndices || Decoder<Key>::kIsRotated) decoder.note(key);
    V value = decoder.decode(key);
    if constexpr (kCarriesElements) {
      const auto is_omitted = decoder.is_omitted(key);
      value = hn::IfThenElse(is_omitted, decoder.plain_nan(), element);
      position = hn::IfThenElse(is_omitted, splat<T>(-1), position);
    }
    store_vector<T>(value, values);
    if (kIndices) store_vector<T>(position, positions + place);
  }

  V key;
  V position;
  V element;
};

}  // namespace argpeak::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
