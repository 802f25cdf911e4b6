// The kernel that reduces the columns of many small matrices, or of one narrow matrix. The winners
// stay in registers for a whole column.
//
// If rows are narrower than a vector, one load takes several of them; `folds` is their number. A
// column then has `folds` partial winners in one vector. That vector is stored in a "slot" of
// scratch memory, and its upper rows are merged into its lower rows until one row is left.
#include <algorithm>
#include <cassert>
#include <cstdlib>

#include "core/arithmetic.h"
#include "cpu/reduce/scan.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/reduce/matrices.cc"
#include <hwy/foreach_target.h>

#include "cpu/reduce/scan-inl.h"

HWY_BEFORE_NAMESPACE();
namespace argpeak::cpu::HWY_NAMESPACE {

/// A copy of the tensor's last bytes, with zeros after them. A vector that would reach past the end
/// of the tensor is loaded from here.
class PaddedEnd {
 public:
  HWY_NOINLINE explicit PaddedEnd(const Block& block)
      : start_(block.end -
               std::min<std::int64_t>(block.end - block.data, kVectorBytes<float> - 1)) {
    std::copy(start_, block.end, copy_.begin());
  }

  HWY_INLINE const std::byte* safe_for(const std::byte* address) const {
    return address < start_ ? address : copy_.data() + (address - start_);
  }

 private:
  const std::byte* start_;
  std::array<std::byte, 2 * kVectorBytes<float>> copy_{};
};

/// The loops of one kernel. The code that chooses among them is shared by all kernels for elements
/// of one width, which keeps programs small.
template <typename T>
struct MatrixLoops {
  using Fold = void (*)(const Block& block, core::Range sets, const KeyRule& rule,
                        std::int64_t folds, Vector<T> fold_rows, Winners winners,
                        std::int64_t pitch, const PaddedEnd* end);

  bool has_indices;
  std::size_t sides;
  std::int64_t streams;
  Fold narrow_abreast;
  Fold wide_abreast;
  Fold in_parts;
  Fold near_end;
  void (*merge_halves)(std::int64_t sets, Winners slots, std::int64_t shift, Winners into,
                       std::int64_t lane, std::int64_t pitch);
};

/// Gives each lane the number of its row among the `folds` rows that one vector holds, counted in
/// the order in which ties are won.
template <typename T>
HWY_INLINE Vector<T> rows_of_lanes(const Block& block, std::int64_t folds, std::int64_t pitch) {
  std::array<T, 2 * kLanes<T>> rows{};
  for (std::int64_t fold = 0; fold < folds; ++fold)
    std::fill_n(&rows[fold * pitch], block.lanes,
                static_cast<T>(block.prefers_last ? folds - 1 - fold : fold));
  return hn::LoadU(Tag<T>(), rows.data());
}

/// Finds the winners of every matrix in the block. Those of consecutive matrices are stored
/// `pitch` lanes apart.
template <typename T>
void fold_down(const MatrixLoops<T>& loops, const Block& block, const KeyRule& rule,
               std::int64_t folds, Vector<T> fold_rows, const Winners& winners,
               std::int64_t pitch) {
  // A whole vector loaded from one of the last matrices could reach past the end of the tensor.
  // `safe` counts the matrices for which that cannot happen.
  const std::int64_t room = block.end - block.data - (block.steps - folds) * block.step_stride -
                            std::max(block.lanes, kLanes<T>) * kWidth<T>;
  std::int64_t safe = block.sets;
  while (safe > 0 && (safe - 1) * block.set_stride > room) --safe;
  // A matrix that takes this many loads is tall enough to be cut into parts.
  constexpr std::int64_t kManyLoads = 32;
  const bool is_wide = block.lanes >= loops.streams * kLanes<T>;
  const bool goes_in_parts =
      !is_wide && (safe < loops.streams || block.steps >= kManyLoads * folds);
  const auto abreast = block.lanes <= kLanes<T> ? loops.narrow_abreast : loops.wide_abreast;
  const auto fold = goes_in_parts ? loops.in_parts : abreast;
  fold(block, {0, safe}, rule, folds, fold_rows, winners, pitch, nullptr);
  if (safe == block.sets) return;
  const PaddedEnd end(block);
  loops.near_end(block, {safe, block.sets}, rule, folds, fold_rows, winners, pitch, &end);
}

template <typename T>
HWY_NOINLINE void scan_matrices(const MatrixLoops<T>& loops, const Block& block,
                                const KeyRule& rule, const Winners& winners) {
  const std::int64_t folds =
      folds_for(block.lanes, block.steps, block.step_stride, kWidth<T>, kLanes<T>);
  if (folds == 1) return fold_down(loops, block, rule, 1, splat<T>(0), winners, block.lanes);
  const std::int64_t pitch = block.step_stride / kWidth<T>;
  const Vector<T> fold_rows =
      loops.has_indices ? rows_of_lanes<T>(block, folds, pitch) : splat<T>(0);

  constexpr std::int64_t kBatch = 64;
  constexpr std::int64_t kSlotBytes = (kBatch + 1) * kVectorBytes<T>;
  Winners slots{};
  for (std::size_t side = 0; side < loops.sides; ++side) {
    slots.keys[side] = block.scratch + 2 * side * kSlotBytes;
    slots.positions[side] = slots.keys[side] + kSlotBytes;
  }
  for (std::int64_t done = 0; done < block.sets; done += kBatch) {
    Block batch = block;
    batch.destinations = {};
    batch.data += done * block.set_stride;
    batch.sets = std::min(kBatch, block.sets - done);
    fold_down(loops, batch, rule, folds, fold_rows, slots, kLanes<T>);
    // The merge loads past the last slot, into lanes whose results are ignored. Zero that memory,
    // because a stray NaN there would raise the invalid flag and force a second scan.
    for (std::size_t side = 0; side < loops.sides; ++side)
      store_vector<T>(splat<T>(0), slots.keys[side] + batch.sets * kVectorBytes<T>);
    for (std::int64_t left = folds; left > 1; left = (left + 1) / 2) {
      const bool is_last = left == 2;
      loops.merge_halves(batch.sets, slots, left / 2 * pitch, is_last ? winners : slots,
                         is_last ? done * block.lanes : 0, is_last ? block.lanes : kLanes<T>);
    }
  }
}

template <typename Key, bool kIndices, std::size_t kSides>
class Matrices {
 public:
  static void run(const Block& block, const KeyRule& rule, const Winners& winners) {
    static constexpr MatrixLoops<T> kLoops{kIndices,
                                           kSides,
                                           kStreams,
                                           fold_abreast<false>,
                                           fold_abreast<true>,
                                           fold_in_parts<false>,
                                           fold_in_parts<true>,
                                           merge_halves};
    scan_matrices(kLoops, block, rule, winners);
  }

 private:
  using T = typename Key::T;
  using V = Vector<T>;
  using State = LaneWinners<Key, kIndices, kSides>;

  /// How many independent vectors are scanned together: as many as can keep their winners in
  /// registers. The streams are different matrices, neighbouring vectors of a wide matrix, or parts
  /// of a tall one.
  static constexpr std::int64_t kStreams = 4 / kSides;
  using States = std::array<State, kStreams>;

  /// A walk through a matrix's rows, `folds` rows at a time. It starts at the top, or at the bottom
  /// if the last of equal elements is to win.
  struct Descent {
    HWY_INLINE Descent(const Block& block, std::int64_t rows, std::int64_t folds, V fold_rows)
        : rounds(rows / folds),
          first(block.prefers_last ? (rows - folds) * block.step_stride : 0),
          step((block.prefers_last ? -folds : folds) * block.step_stride),
          last((rows - folds) * block.step_stride - first),
          has_overlap(rows % folds != 0),
          first_position(fold_rows),
          position_step(splat<T>(folds)),
          last_position(hn::Add(fold_rows, splat<T>(rows - folds))) {}

    template <bool kMayOverlap, bool kIsNearEnd>
    HWY_INLINE void fold(const Key& key, const std::byte* top, std::int64_t apart,
                         std::int64_t ahead, const PaddedEnd* end, States& states) const {
      const auto visit = [&](const std::byte* row, V position,
                             auto is_first) HWY_ATTR ARGPEAK_INLINE_LAMBDA {
        const std::byte* coming = opaque(row, ahead);
#pragma GCC unroll 4
        for (std::int64_t i = 0; i < kStreams; ++i) {
          prefetch(coming, i * apart);
          const std::byte* const address = row + i * apart;
          const V bits = load_vector<T>(kIsNearEnd ? end->safe_for(address) : address);
          is_first ? states[i].start(key, bits, position) : states[i].offer(key, bits, position);
        }
      };
      const std::byte* row = opaque(top, first);
      V position = first_position;
      visit(row, position, std::true_type());
#pragma GCC unroll 1
      for (std::int64_t left = rounds - 1; left > 0; --left) {
        row = opaque(row, step);
        position = hn::Add(position, position_step);
        visit(row, position, std::false_type());
      }
      if (kMayOverlap && has_overlap) visit(top + last, last_position, std::false_type());
    }

    std::int64_t rounds;
    std::int64_t first;
    std::int64_t step;
    std::int64_t last;
    bool has_overlap;
    V first_position;
    V position_step;
    V last_position;
  };

  /// Gives a distance to prefetch ahead: a multiple of `unit` bytes that is about 2 KiB or more.
  static std::int64_t lead(std::int64_t unit) { return unit * (1 + 2048 / (std::abs(unit) + 1)); }

  /// Scans kStreams matrices side by side, or kStreams vectors of one wide matrix. If the count
  /// does not divide evenly, the last group is moved back and repeats some work.
  template <bool kHasSeveralVectors>
  static HWY_NOINLINE void fold_abreast(const Block& block, core::Range range, const KeyRule& rule,
                                        std::int64_t folds, V fold_rows, const Winners winners,
                                        std::int64_t pitch, const PaddedEnd* /*end*/) {
    assert(range.begin == 0);
    const std::int64_t sets = range.end;
    const Key key(rule);
    const Descent descent(block, block.steps, folds, fold_rows);
    const bool is_wide = kHasSeveralVectors && block.lanes >= kStreams * kLanes<T>;
    const std::int64_t together = is_wide ? 1 : kStreams;
    const std::int64_t across = (is_wide ? kStreams : 1) * kLanes<T>;
    const std::int64_t apart = is_wide ? kVectorBytes<T> : block.set_stride;
    const std::int64_t lanes_apart = is_wide ? kLanes<T> : pitch;
    const std::int64_t last_column = kHasSeveralVectors ? block.lanes - across : 0;
    const std::byte* const data = block.data;
    const std::int64_t set_stride = block.set_stride;
    const std::int64_t ahead = lead(together * set_stride);
    const std::int64_t lanes = block.lanes;
    const Destinations destinations = block.destinations;
    std::int64_t announced = 0;
    for (std::int64_t next = 0; next < sets; next += together) {
      const std::int64_t set = std::min(next, sets - together);
      for (std::int64_t done = 0; done < last_column + across; done += across) {
        const std::int64_t column = std::min(done, last_column);
        States states;
        descent.template fold<!kHasSeveralVectors, false>(
            key, data + set * set_stride + column * kWidth<T>, apart, ahead, nullptr, states);
#pragma GCC unroll 4
        for (std::int64_t i = 0; i < kStreams; ++i)
          states[i].store(winners, set * pitch + column + i * lanes_apart);
        for (; announced < (set + together) * lanes - last_column + column; announced += kLanes<T>)
          prefetch_results<T, kIndices>(destinations, announced);
      }
    }
  }

  /// Scans one matrix at a time, as kStreams ranges of rows whose winners are merged at the end.
  /// The ranges may overlap a little, so that they are equally long and evenly spaced.
  template <bool kIsNearEnd>
  static HWY_NOINLINE void fold_in_parts(const Block& given, core::Range sets, const KeyRule& rule,
                                         std::int64_t folds, V fold_rows, const Winners winners,
                                         std::int64_t pitch, const PaddedEnd* end) {
    // The stores below cannot alias a copy, so its fields stay in registers.
    const Block block = given;
    const Key key(rule);
    const std::int64_t part = block.steps >= kStreams * folds ? block.steps / kStreams : 0;
    const Descent descent(block, block.steps - (kStreams - 1) * part, folds, fold_rows);
    const std::int64_t top = block.prefers_last ? (kStreams - 1) * part : 0;
    const std::int64_t rows_apart = block.prefers_last ? -part : part;
    const bool is_small = block.sets > 1 && block.steps * block.step_stride <= 16384;
    const std::int64_t ahead = lead(is_small ? block.set_stride : descent.step);
    const std::int64_t last_column = std::max<std::int64_t>(block.lanes - kLanes<T>, 0);
    for (std::int64_t set = sets.begin; set < sets.end; ++set) {
      for (std::int64_t done = 0; done < block.lanes; done += kLanes<T>) {
        const std::int64_t column = std::min(done, last_column);
        States states;
        descent.template fold<true, kIsNearEnd>(
            key, block.data + set * block.set_stride + top * block.step_stride + column * kWidth<T>,
            rows_apart * block.step_stride, ahead, end, states);
#pragma GCC unroll 4
        for (std::int64_t i = 0; i < kStreams; ++i) {
          states[i].shift(splat<T>(i * part));
          if (i > 0) states[0].merge(states[i]);
        }
        states[0].store(winners, set * pitch + column);
      }
    }
  }

  /// In each slot, merges every lane's winner with the winner `shift` lanes further on. The results
  /// go to `into`, starting at `lane` and `pitch` lanes apart.
  static HWY_NOINLINE void merge_halves(std::int64_t sets, const Winners slots, std::int64_t shift,
                                        const Winners into, std::int64_t lane, std::int64_t pitch) {
    const std::int64_t end = sets * kLanes<T>;
#pragma GCC unroll 2
    for (std::int64_t slot = 0; slot < end; slot += kLanes<T>, lane += pitch) {
      State lower;
      State upper;
      lower.load(slots, slot);
      upper.load(slots, slot + shift);
      lower.merge_by_position(upper);
      lower.store(into, lane);
    }
  }
};

ScanKernel select_matrices(const ScanChoice& choice) {
  return select_vector_scan<Matrices>(choice);
}

}  // namespace argpeak::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace argpeak::cpu {

ScanKernel matrices_kernel(Target target, const ScanChoice& choice) {
  return ARGPEAK_DISPATCH(target, select_matrices)(choice);
}

}  // namespace argpeak::cpu
#endif
