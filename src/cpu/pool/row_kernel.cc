// Vector lanes are windows along a row. Only the commonest widths and strides have this kernel,
// because each is compiled apart. With a stride of 1, folding axis by axis reads less.
#include <array>

#include "cpu/pool/kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/pool/row_kernel.cc"
#include <hwy/foreach_target.h>

#include "cpu/pool/phases-inl.h"
#include "cpu/pool/winner-inl.h"

HWY_BEFORE_NAMESPACE();
namespace argpeak::cpu::HWY_NAMESPACE {

template <typename Key, bool kIndices, std::size_t kColumns, std::size_t kStride>
class RowWindows {
 public:
  static Surprises run(const RowRun& given, const KeyRule& rule) {
    RowRun run = given;
    const Key key(rule);
    Decoder<Key> decoder(rule);
    const V worst = splat<T>(rule.worst);
    const std::int64_t last = run.windows - kLanes<T>;
    const std::array<Edge, 2> edges{edge_at(run, 0), edge_at(run, last)};
    const V first_position = splat<T>(run.taps[0].position);

    const auto pool_at = [&](std::int64_t window, const Edge* edge) HWY_ATTR ARGPEAK_INLINE_LAMBDA {
      const std::int64_t place = window * kWidth<T>;
      WindowWinners<Key, kIndices> winners;
      winners.start(edge != nullptr ? edge->first_position : first_position, worst);
      for (const Tap& tap : run.taps) {
        const std::byte* row = run.input + tap.offset + place * std::int64_t{kStride};
        V position = splat<T>(tap.position);
        std::array<V, kStride> phases;
#pragma GCC unroll 4
        for (std::size_t column = 0; column < kColumns; ++column) {
          if (column % kStride == 0)
            phases =
                load_phases<T, kStride>(row + column * sizeof(T), column == 0 ? kLookahead : 0);
          V candidate = key.encode(phases[column % kStride]);
          if (edge != nullptr)
            candidate = hn::IfVecThenElse(edge->inside[column], candidate, Key::lowest());
          winners.offer(key, candidate, phases[column % kStride], position);
          position = hn::Add(position, splat<T>(run.position_step));
        }
      }
      prefetch(run.values, place + kLookahead);
      winners.store(decoder, run.values + place, run.positions, place);
    };

    for (std::int64_t row = 0; row < run.rows; ++row) {
      if (row != 0) {
        run.input += run.input_stride;
        run.values += run.values_stride;
        if (kIndices) run.positions += run.windows * kWidth<T>;
      }
      pool_at(0, &edges[0]);
      for (std::int64_t window = kLanes<T>; window < last; window += kLanes<T>)
        pool_at(window, nullptr);
      // This corrects any window that the vector before took for an inner one.
      if (last > 0) pool_at(last, &edges[1]);
    }
    return decoder.surprises();
  }

 private:
  using T = typename Key::T;
  using V = Vector<T>;

  static constexpr std::int64_t kLookahead = 4096;

  struct Edge {
    std::array<V, kColumns> inside;
    V first_position;
  };

  static HWY_INLINE Edge edge_at(const RowRun& run, std::int64_t window) {
    Edge edge{};
    for (std::size_t column = kColumns; column-- > 0;) {
      const auto inside = lanes_within<T>(run.inside[column], window);
      const std::int64_t position =
          run.taps[0].position + static_cast<std::int64_t>(column) * run.position_step;
      edge.inside[column] = hn::VecFromMask(Tag<T>(), inside);
      edge.first_position = hn::IfThenElse(inside, splat<T>(position), edge.first_position);
    }
    return edge;
  }
};

template <typename Key, bool kIndices>
RowKernel select_shape(const RowShape& shape) {
  if (shape.columns == 2 && shape.stride == 2) return &RowWindows<Key, kIndices, 2, 2>::run;
  if (shape.columns == 3 && shape.stride == 2) return &RowWindows<Key, kIndices, 3, 2>::run;
  if (shape.columns == 4 && shape.stride == 4) return &RowWindows<Key, kIndices, 4, 4>::run;
  return nullptr;
}

RowKernel select_row(const KeyRule& rule, bool as_floats, const RowShape& shape) {
  return with_key(rule, as_floats, [&](auto identity) -> RowKernel {
    using Key = typename decltype(identity)::type;
    constexpr std::size_t kBytes = sizeof(typename Key::T);
    // The types that networks and images use.
    constexpr bool kIsCommon = Key::kKind == KeyKind::floating
                                   ? kBytes <= 4
                                   : Key::kKind == KeyKind::integer && kBytes <= 2;
    if constexpr (kIsCommon && HWY_TARGET != HWY_SCALAR) {
      return shape.with_indices ? select_shape<Key, true>(shape) : select_shape<Key, false>(shape);
    }
    return nullptr;
  });
}

}  // namespace argpeak::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace argpeak::cpu {

RowKernel row_kernel(Target target, const core::KeyRule& rule, bool as_floats,
                     const RowShape& shape) {
  return ARGPEAK_DISPATCH(target, select_row)(rule, as_floats, shape);
}

}  // namespace argpeak::cpu
#endif
