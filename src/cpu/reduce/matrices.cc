// The kernel that reduces the columns of many small matrices, or of one narrow matrix. Each
// column's best element so far (its "winner") stays in a register from the top of the matrix to the
// bottom. In the Block (scan.h), a "slab" is one matrix, its "lanes" are the columns, and its
// "steps" are the rows.
//
// If rows are narrower than a vector, one load takes several rows, and `folds` is their number. A
// column then ends up with `folds` partial winners in one vector. That vector is stored in a "slot"
// of scratch memory, and the rows in its upper half are merged into those in its lower half, again
// and again until one row is left.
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

/// The inner loops of one instantiation of Matrices, as function pointers. fold_down() and
/// scan_matrices() call the loops through this table, so those two functions are compiled once for
/// each element width rather than for each instantiation. That keeps programs small.
template <typename T>
struct MatrixLoops {
  using Fold = void (*)(const Block& block, core::Range slabs, const KeyRule& rule,
                        std::int64_t folds, Vector<T> fold_rows, Winners winners,
                        std::int64_t pitch, const PaddedEnd* end);

  bool has_indices;
  std::size_t sides;
  std::int64_t streams;
  Fold narrow_abreast;
  Fold wide_abreast;
  Fold in_parts;
  Fold near_end;
  void (*merge_halves)(std::int64_t slabs, Winners slots, std::int64_t shift, Winners into,
                       std::int64_t lane, std::int64_t pitch);
};

/// One vector holds `folds` rows, which start `pitch` elements apart. This gives a vector that says
/// which of those rows each element belongs to: {0, 0, 1, 1} for two rows of two columns. With
/// prefers_last the rows are numbered in reverse, so that the lower number always wins a tie.
template <typename T>
HWY_INLINE Vector<T> rows_of_lanes(const Block& block, std::int64_t folds, std::int64_t pitch) {
  std::array<T, 2 * kLanes<T>> rows{};
  for (std::int64_t fold = 0; fold < folds; ++fold)
    std::fill_n(&rows[fold * pitch], block.lanes,
                static_cast<T>(block.prefers_last ? folds - 1 - fold : fold));
  return hn::LoadU(Tag<T>(), rows.data());
}

/// Finds the winners of every matrix in the block. The winners of matrix m are stored in `winners`
/// from entry m * pitch on.
template <typename T>
void fold_down(const MatrixLoops<T>& loops, const Block& block, const KeyRule& rule,
               std::int64_t folds, Vector<T> fold_rows, const Winners& winners,
               std::int64_t pitch) {
  // A whole vector loaded from one of the last matrices could reach past the end of the tensor.
  // `safe` counts the matrices for which that cannot happen.
  const std::int64_t room = block.end - block.data - (block.steps - folds) * block.step_stride -
                            std::max(block.lanes, kLanes<T>) * kWidth<T>;
  std::int64_t safe = block.slabs;
  while (safe > 0 && (safe - 1) * block.slab_stride > room) --safe;
  // If a column takes at least this many loads, the matrix is tall enough to scan as several ranges
  // of rows side by side, and to pay for merging their winners.
  constexpr std::int64_t kManyLoads = 32;
  const bool is_wide = block.lanes >= loops.streams * kLanes<T>;
  const bool goes_in_parts =
      !is_wide && (safe < loops.streams || block.steps >= kManyLoads * folds);
  const auto abreast = block.lanes <= kLanes<T> ? loops.narrow_abreast : loops.wide_abreast;
  const auto fold = goes_in_parts ? loops.in_parts : abreast;
  fold(block, {0, safe}, rule, folds, fold_rows, winners, pitch, nullptr);
  if (safe == block.slabs) return;
  const PaddedEnd end(block);
  loops.near_end(block, {safe, block.slabs}, rule, folds, fold_rows, winners, pitch, &end);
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
  static_assert(4 * kSlotBytes <= kShortRowScratch, "Two sides' keys and positions must fit.");
  Winners slots{};
  for (std::size_t side = 0; side < loops.sides; ++side) {
    slots.keys[side] = block.scratch + 2 * side * kSlotBytes;
    slots.positions[side] = slots.keys[side] + kSlotBytes;
  }
  for (std::int64_t done = 0; done < block.slabs; done += kBatch) {
    Block batch = block;
    batch.destinations = {};
    batch.data += done * block.slab_stride;
    batch.slabs = std::min(kBatch, block.slabs - done);
    fold_down(loops, batch, rule, folds, fold_rows, slots, kLanes<T>);
    // merge_halves() loads a little past the last slot, though it ignores those results. Zero that
    // memory: a leftover NaN there would raise the processor's invalid-operation flag, and the
    // caller would conclude that the input has a NaN and scan the block again.
    for (std::size_t side = 0; side < loops.sides; ++side)
      store_vector<T>(splat<T>(0), slots.keys[side] + batch.slabs * kVectorBytes<T>);
    for (std::int64_t left = folds; left > 1; left = (left + 1) / 2) {
      const bool is_last = left == 2;
      loops.merge_halves(batch.slabs, slots, left / 2 * pitch, is_last ? winners : slots,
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
    assert(block.slabs >= 1 && block.lanes >= 1 && block.steps >= 1);
    assert(!kIndices || can_count_steps<T>(block.steps));
    scan_matrices(kLoops, block, rule, winners);
  }

 private:
  using T = typename Key::T;
  using V = Vector<T>;
  using State = LaneWinners<Key, kIndices, kSides>;

  /// How many independent vectors ("streams") are scanned together: as many as can keep their
  /// winners in registers. The streams are different matrices, neighbouring vectors of a wide
  /// matrix, or ranges of rows of a tall one. kSides is 2 if each stream tracks both a maximum and
  /// a minimum.
  static constexpr std::int64_t kStreams = kMatrixStreams / kSides;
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

  /// Roughly the least distance to prefetch ahead, so that the data has time to arrive from memory.
  static constexpr std::int64_t kLeadBytes = 2048;

  /// Gives a distance to prefetch ahead, of about kLeadBytes or more. It is a multiple of the
  /// stride `unit`, so that the prefetches land on addresses that the scan will really read.
  static std::int64_t lead(std::int64_t unit) {
    return unit * (1 + kLeadBytes / (std::abs(unit) + 1));
  }

  /// Scans kStreams matrices side by side, or kStreams vectors of one wide matrix. If the number of
  /// matrices or columns is not a multiple of what is taken at once, the last group is moved back
  /// to overlap the one before it, and computes some of the same winners again.
  template <bool kHasSeveralVectors>
  static HWY_NOINLINE void fold_abreast(const Block& block, core::Range range, const KeyRule& rule,
                                        std::int64_t folds, V fold_rows, const Winners winners,
                                        std::int64_t pitch, const PaddedEnd* /*end*/) {
    assert(range.begin == 0);
    const std::int64_t slabs = range.end;
    const Key key(rule);
    const Descent descent(block, block.steps, folds, fold_rows);
    const bool is_wide = kHasSeveralVectors && block.lanes >= kStreams * kLanes<T>;
    const std::int64_t together = is_wide ? 1 : kStreams;
    const std::int64_t across = (is_wide ? kStreams : 1) * kLanes<T>;
    const std::int64_t apart = is_wide ? kVectorBytes<T> : block.slab_stride;
    const std::int64_t lanes_apart = is_wide ? kLanes<T> : pitch;
    const std::int64_t last_column = kHasSeveralVectors ? block.lanes - across : 0;
    const std::byte* const data = block.data;
    const std::int64_t slab_stride = block.slab_stride;
    const std::int64_t ahead = lead(together * slab_stride);
    const std::int64_t lanes = block.lanes;
    const Destinations destinations = block.destinations;
    std::int64_t announced = 0;
    for (std::int64_t next = 0; next < slabs; next += together) {
      const std::int64_t slab = std::min(next, slabs - together);
      for (std::int64_t done = 0; done < last_column + across; done += across) {
        const std::int64_t column = std::min(done, last_column);
        States states;
        descent.template fold<!kHasSeveralVectors, false>(
            key, data + slab * slab_stride + column * kWidth<T>, apart, ahead, nullptr, states);
#pragma GCC unroll 4
        for (std::int64_t i = 0; i < kStreams; ++i)
          states[i].store(winners, slab * pitch + column + i * lanes_apart);
        for (; announced < (slab + together) * lanes - last_column + column; announced += kLanes<T>)
          prefetch_results<T, kIndices>(destinations, announced);
      }
    }
  }

  /// Scans one matrix at a time, as kStreams ranges of rows whose winners are merged at the end.
  /// The ranges may overlap a little, so that they are equally long and evenly spaced.
  template <bool kIsNearEnd>
  static HWY_NOINLINE void fold_in_parts(const Block& given, core::Range slabs, const KeyRule& rule,
                                         std::int64_t folds, V fold_rows, const Winners winners,
                                         std::int64_t pitch, const PaddedEnd* end) {
    // Work on a local copy. The compiler then knows that the stores of winners cannot change the
    // block's fields, and keeps the fields in registers.
    const Block block = given;
    const Key key(rule);
    const std::int64_t part = block.steps >= kStreams * folds ? block.steps / kStreams : 0;
    const Descent descent(block, block.steps - (kStreams - 1) * part, folds, fold_rows);
    const std::int64_t top = block.prefers_last ? (kStreams - 1) * part : 0;
    const std::int64_t rows_apart = block.prefers_last ? -part : part;
    const bool is_small = block.slabs > 1 && block.steps * block.step_stride <= kSmallMatrixBytes;
    const std::int64_t ahead = lead(is_small ? block.slab_stride : descent.step);
    const std::int64_t last_column = std::max<std::int64_t>(block.lanes - kLanes<T>, 0);
    for (std::int64_t slab = slabs.begin; slab < slabs.end; ++slab) {
      for (std::int64_t done = 0; done < block.lanes; done += kLanes<T>) {
        const std::int64_t column = std::min(done, last_column);
        States states;
        descent.template fold<true, kIsNearEnd>(
            key,
            block.data + slab * block.slab_stride + top * block.step_stride + column * kWidth<T>,
            rows_apart * block.step_stride, ahead, end, states);
#pragma GCC unroll 4
        for (std::int64_t i = 0; i < kStreams; ++i) {
          states[i].shift(splat<T>(i * part));
          if (i > 0) states[0].merge(states[i]);
        }
        states[0].store(winners, slab * pitch + column);
      }
    }
  }

  /// Halves the number of rows in each of the first `slabs` slots, by merging every entry with the
  /// entry `shift` places further on, which is the same column in a later row. The result for slot
  /// s goes to `into`, from entry lane + s * pitch on.
  static HWY_NOINLINE void merge_halves(std::int64_t slabs, const Winners slots, std::int64_t shift,
                                        const Winners into, std::int64_t lane, std::int64_t pitch) {
    const std::int64_t end = slabs * kLanes<T>;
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
