// Many small matrices, or a narrow one, reduced down the columns with the winners in registers. A
// vector holds several narrow rows, whose winners are then merged in halves.
#include <algorithm>

#include "core/arithmetic.h"
#include "cpu/reduce/scan.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/reduce/matrices.cc"
#include <hwy/foreach_target.h>

#include "cpu/reduce/scan-inl.h"

HWY_BEFORE_NAMESPACE();
namespace argpeak::cpu::HWY_NAMESPACE {

template <typename Key, bool kIndices, std::size_t kSides>
class Matrices {
 public:
  static void run(const Block& block, const KeyRule& rule, const Winners& winners) {
    const std::int64_t folds =
        folds_for(block.lanes, block.steps, block.step_stride, kWidth<T>, kLanes<T>);
    const std::int64_t pitch = folds > 1 ? block.step_stride / kWidth<T> : kLanes<T>;
    std::array<T, 2 * kLanes<T>> rows{};
    for (std::int64_t fold = 1; kIndices && fold < folds; ++fold)
      std::fill_n(&rows[fold * pitch], block.lanes, static_cast<T>(fold));
    const V fold_rows = hn::LoadU(Tag<T>(), rows.data());
    if (folds == 1) return fold_down(block, rule, 1, fold_rows, winners, block.lanes);

    Winners slots{};
    for (std::size_t side = 0; side < kSides; ++side) {
      slots.keys[side] = block.scratch + 2 * side * kSlotBytes;
      slots.positions[side] = slots.keys[side] + kSlotBytes;
    }
    for (std::int64_t done = 0; done < block.sets; done += kBatch) {
      Block batch = block;
      batch.data += done * block.set_stride;
      batch.sets = std::min(kBatch, block.sets - done);
      fold_down(batch, rule, folds, fold_rows, slots, kLanes<T>);
      // The last slot's idle lanes read on, and must not find a NaN.
      for (std::size_t side = 0; side < kSides; ++side)
        store_vector<T>(splat<T>(0), slots.keys[side] + batch.sets * kVectorBytes<T>);
      for (std::int64_t left = folds; left > 1; left = (left + 1) / 2) {
        const bool is_last = left == 2;
        merge_halves(batch, slots, left / 2 * pitch, is_last ? winners : slots,
                     is_last ? done * block.lanes : 0, is_last ? block.lanes : kLanes<T>);
      }
    }
  }

 private:
  using T = typename Key::T;
  using V = Vector<T>;
  using State = LaneWinners<Key, kIndices, kSides>;

  static constexpr std::int64_t kBatch = 64;
  static constexpr std::int64_t kSlotBytes = (kBatch + 1) * kVectorBytes<T>;
  /// As many as the registers hold winners for: matrices, or the parts of a tall one.
  static constexpr std::int64_t kStreams = (HWY_TARGET == HWY_AVX3 || !kIndices ? 4 : 2) / kSides;
  using Starts = std::array<const std::byte*, kStreams>;
  using States = std::array<State, kStreams>;

  /// Down `rows` rows, `folds` at a time. The last round overlaps the one before it.
  struct Descent {
    std::int64_t rows;
    std::int64_t folds;
    std::int64_t stride;
    bool is_upwards;
    std::int64_t ahead;
    const std::byte* end;
  };

  template <bool kIsNearEnd>
  static HWY_INLINE void descend(const Key& key, const Descent& way, const Starts& starts,
                                 V fold_rows, States& states) {
    const std::int64_t last = way.rows - way.folds;
    const auto visit = [&](std::int64_t walked, auto is_first) HWY_ATTR ARGPEAK_INLINE_LAMBDA {
      const std::int64_t row = way.is_upwards ? last - walked : walked;
      const V position = hn::Add(fold_rows, splat<T>(row));
      const std::int64_t offset = row * way.stride;
#pragma GCC unroll 4
      for (std::int64_t i = 0; i < kStreams; ++i) {
        prefetch(starts[i], offset + way.ahead);
        const V bits = kIsNearEnd ? load_vector_before<T>(starts[i] + offset, way.end)
                                  : load_vector<T>(starts[i] + offset);
        is_first ? states[i].start(key, bits, position) : states[i].offer(key, bits, position);
      }
    };
    visit(0, std::true_type());
#pragma GCC unroll 1
    for (std::int64_t walked = way.folds; walked < way.rows; walked += way.folds)
      visit(std::min(walked, last), std::false_type());
  }

  static HWY_NOINLINE void descend_near_end(const KeyRule& rule, const Descent& way,
                                            const Starts& starts, V fold_rows, States& states) {
    descend<true>(Key(rule), way, starts, fold_rows, states);
  }

  /// Each matrix's winners go `pitch` lanes after those of the last.
  static HWY_NOINLINE void fold_down(const Block& given, const KeyRule& rule, std::int64_t folds,
                                     V fold_rows, const Winners& into, std::int64_t pitch) {
    const Block block = given;
    const Winners winners = into;
    const Key key(rule);
    const std::int64_t bytes = block.steps * block.step_stride;
    const bool is_tall = block.steps >= (block.sets < kStreams ? kStreams : 32) * folds;
    const std::int64_t rows = is_tall ? core::divide_up(block.steps, kStreams) : block.steps;
    const std::int64_t together = is_tall ? 1 : kStreams;
    // What is read next: the matrices to come or, in a large one, the rows.
    const std::int64_t unit = block.sets > 1 && (bytes <= 16384 || !is_tall)
                                  ? block.set_stride * together
                                  : folds * block.step_stride;
    const std::int64_t ahead = unit * (1 + 2048 / (unit + 1));
    const bool is_backwards = block.prefers_last && unit == folds * block.step_stride;
    const Descent way{
        rows,     folds, block.step_stride, block.prefers_last, is_backwards ? -ahead : ahead,
        block.end};
    // The tie rule's favourite comes first.
    std::array<std::int64_t, kStreams> tops{};
    for (std::int64_t i = 0; i < kStreams && is_tall; ++i)
      tops[block.prefers_last ? kStreams - 1 - i : i] = std::min(i * rows, block.steps - rows);
    const std::int64_t last_column = std::max<std::int64_t>(block.lanes - kLanes<T>, 0);
    const std::int64_t reach =
        bytes - folds * block.step_stride + (last_column + kLanes<T>)*kWidth<T>;

    for (std::int64_t set = 0; set < block.sets; set += together) {
      std::array<std::int64_t, kStreams> sets;
#pragma GCC unroll 4
      for (std::int64_t i = 0; i < kStreams; ++i)
        sets[i] = std::min(set + (is_tall ? 0 : i), block.sets - 1);
      const bool is_near_end = block.end - block.data < sets.back() * block.set_stride + reach;
      for (std::int64_t next = 0; next < block.lanes; next += kLanes<T>) {
        const std::int64_t column = std::min(next, last_column);
        Starts starts;
#pragma GCC unroll 4
        for (std::int64_t i = 0; i < kStreams; ++i)
          starts[i] = opaque(block.data, sets[i] * block.set_stride + tops[i] * block.step_stride +
                                             column * kWidth<T>);
        States states;
        if (HWY_UNLIKELY(is_near_end)) {
          States spilled;
          descend_near_end(rule, Descent(way), Starts(starts), fold_rows, spilled);
          states = spilled;
        } else {
          descend<false>(key, way, starts, fold_rows, states);
        }
        if (is_tall) {
          states[0].shift(splat<T>(tops[0]));
#pragma GCC unroll 4
          for (std::int64_t i = 1; i < kStreams; ++i) {
            states[i].shift(splat<T>(tops[i]));
            states[0].merge(states[i]);
          }
          states[0].store(winners, set * pitch + column);
          continue;
        }
#pragma GCC unroll 4
        for (std::int64_t i = 0; i < kStreams; ++i)
          states[i].store(winners, sets[i] * pitch + column);
      }
    }
  }

  /// Each slot's lanes meet those `shift` further on.
  static HWY_NOINLINE void merge_halves(const Block& batch, const Winners slots, std::int64_t shift,
                                        const Winners into, std::int64_t lane, std::int64_t pitch) {
    // As signed numbers, the favourite is then the least.
    const V order = hn::Xor(lowest_keys<T>(), splat<T>(batch.prefers_last ? -1 : 0));
    const std::int64_t end = batch.sets * kLanes<T>;
#pragma GCC unroll 2
    for (std::int64_t slot = 0; slot < end; slot += kLanes<T>, lane += pitch) {
      State lower;
      State upper;
      lower.load(slots, slot);
      upper.load(slots, slot + shift);
      lower.merge_by_position(upper, order);
      lower.store(into, lane);
    }
  }
};

ScanKernel select_matrices(const ScanChoice& choice) { return select_scan<Matrices>(choice); }

}  // namespace argpeak::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace argpeak::cpu {

ScanKernel matrices_kernel(Target target, const ScanChoice& choice) {
  return ARGPEAK_DISPATCH(target, select_matrices)(choice);
}

}  // namespace argpeak::cpu
#endif
