// argmax_resized: resizes a tensor of class scores by linear interpolation, and finds the best
// class at each output position, without ever storing the resized tensor.
//
// There are three resized axes. A "layer" is one position of the input along the first, a "row" is
// a position along the middle one, and a "strip" is kStripWidth adjacent outputs along the last,
// with their values for each class. To "mix" two values is to interpolate linearly between them.
//
// A thread takes a "tile" of outputs that is one strip wide. For a few rows at a time, it "walks"
// through the tile along the first axis. It holds the two layers on either side of its position,
// already resized along the other two axes. For each output it mixes those two layers and compares
// the classes, in registers. Very many classes are split into "chunks", which are walked one after
// another.
#include "cpu/resize/resize.h"

#include <memory>
#include <utility>

#include "core/odometer.h"
#include "cpu/keys/writer.h"
#include "cpu/resize/stretcher.h"
#include "cpu/threads/threads.h"
#include "system/float_unit.h"

namespace argpeak::cpu {
namespace {

using core::Blend;

/// The size of a tile along each axis, in outputs.
constexpr std::array<std::int64_t, 3> kTile{128, 24, kStripWidth};
/// Up to this many rows (outputs of the middle axis) are computed in one walk, if they lie between
/// the same two rows of the input.
constexpr std::int64_t kMostRows = 4;

template <typename Real>
class TileResizer {
 public:
  TileResizer(const core::ResizePlan& plan, Target target)
      : plan_(plan),
        chunk_(core::even_piece(plan.classes.length, kMostTerms)),
        rule_(core::key_rule(dtype_of<Real>(), Order::max, plan.nan, true)),
        strips_(strip_kernels<Real>(target)),
        softmax_(lane_kernels<Real>(target)),
        writer_(rule_, target, sizeof(Real)),
        stretcher_(plan, plan.axes[2], plan.classes.step, chunk_, target, memory_),
        sums_((is_chunked() ? kTile[0] * kMostRows : 1) * kStripWidth, scale_for<Real>(1), memory_),
        spare_{new_strips(1), new_strips(1)},
        layers_{{{new_strips(kMostRows)}, {new_strips(kMostRows)}}} {
    // Prefetch this many layers ahead, which is the next layer beyond the two that a walk holds.
    constexpr std::int64_t kLayersAhead = 2;
    stretcher_.reader.ahead = kLayersAhead * plan.axes[0].step.input;
  }

  void run(const core::Offsets& image, const std::array<Range, 3>& tile) {
    image_ = image;
    tile_ = tile;
    aim_.aim_at(plan_.axes[2], tile[2]);
    for (std::int64_t y = tile[1].begin; y < tile[1].end; y = rows_.end) {
      row_blends_[0] = plan_.axes[1].blend_of<Real>(y);
      for (rows_ = {y, y + 1}; rows_.end < std::min(y + kMostRows, tile[1].end); ++rows_.end) {
        const Blend<Real> blend = plan_.axes[1].blend_of<Real>(rows_.end);
        if (blend.first != row_blends_[0].first) break;
        row_blends_[rows_.size()] = blend;
      }
      are_all_ordinary_ = true;
      // The winner's probability needs the sum of every class's softmax weight, exp(value - best).
      // So no weight can be computed until the best of all classes is known. If the classes come in
      // several chunks, one walk finds the best, and a second walk adds up the weights.
      const bool weighs_later = has_probabilities() && is_chunked();
      walk({true, has_probabilities() && !weighs_later, !weighs_later});
      if (weighs_later) walk({false, true, true});
    }
  }

 private:
  /// Which jobs one call of walk() does. `ranks` finds the best class of each output, `weighs` adds
  /// up the softmax weights of the classes, and `writes` stores the results.
  struct Pass {
    bool ranks;
    bool weighs;
    bool writes;
  };

  /// A cache slot for one layer of the input, already resized along the other two axes. `strips`
  /// has a strip for each output row of this walk. `element` is the layer's position along the
  /// first axis, or -1 if the slot is empty.
  struct Layer {
    Real* strips;
    std::int64_t element = -1;
  };

  bool is_chunked() const { return chunk_ < plan_.classes.length; }
  bool has_probabilities() const { return plan_.output_count() == 2; }
  Real* new_strips(std::int64_t count) {
    return memory_.aligned_list<Real>(count * chunk_ * kStripWidth).data();
  }

  void walk(const Pass& pass) {
    for (classes_.begin = 0; classes_.begin < plan_.classes.length; classes_.begin += chunk_) {
      classes_.end = std::min(classes_.begin + chunk_, plan_.classes.length);
      layers_[0].element = layers_[1].element = -1;
      for (std::int64_t z = tile_[0].begin; z < tile_[0].end; ++z) {
        const auto [element, weight] = plan_.axes[0].blend_of<Real>(z);
        const Real* first = layer(element);
        const Real* second = weight != 0 ? layer(element + 1) : first;
        for (std::int64_t row = 0; row < rows_.size(); ++row) {
          const std::int64_t start = row * chunk_ * kStripWidth;
          const LaneSums<Real> sums =
              sums_.part(is_chunked() ? ((z - tile_[0].begin) * kMostRows + row) * kStripWidth : 0,
                         kStripWidth);
          compare(pass, sums, {first + start, second + start, weight, classes_.size()});
          if (pass.writes && classes_.end == plan_.classes.length)
            write(sums, z, rows_.begin + row);
        }
      }
    }
  }

  /// Gives the resized strips of the input's layer number `element`, and computes them if they are
  /// not cached. One slot caches an even layer and the other an odd one, so a walk computes each
  /// layer only once.
  const Real* layer(std::int64_t element) {
    Layer& own = layers_[element % 2];
    if (std::exchange(own.element, element) == element) return own.strips;
    const auto stretch = [&](std::int64_t row, Real* strip) {
      const std::int64_t offset = element * plan_.axes[0].step.input +
                                  row * plan_.axes[1].step.input +
                                  classes_.begin * plan_.classes.step.input;
      are_all_ordinary_ &=
          stretcher_.stretch(aim_, {image_.input + offset}, classes_.size(), strip);
    };
    const bool is_mixed = row_blends_[rows_.size() - 1].weight != 0;
    if (!is_mixed && rows_.size() == 1) {
      stretch(row_blends_[0].first, own.strips);
      return own.strips;
    }
    stretch(row_blends_[0].first, spare_[0]);
    if (is_mixed) stretch(row_blends_[0].first + 1, spare_[1]);
    for (std::int64_t row = 0; row < rows_.size(); ++row) {
      strips_.mix({spare_[0], spare_[1], row_blends_[row].weight, classes_.size()},
                  own.strips + row * chunk_ * kStripWidth);
    }
    return own.strips;
  }

  void compare(const Pass& pass, const LaneSums<Real>& sums, const StripMixture<Real>& mixture) {
    if (pass.ranks && are_all_ordinary_) strips_.rank_mixture(sums, mixture, classes_.begin);
    if (are_all_ordinary_ && !pass.weighs) return;
    strips_.mix(mixture, spare_[0]);
    if (pass.ranks && !are_all_ordinary_)
      strips_.rank_by_keys(sums, spare_[0], mixture.classes, classes_.begin, rule_);
    if (pass.weighs)
      softmax_.weigh(sums, {spare_[0], kStripWidth, mixture.classes}, classes_.begin);
  }

  void write(const LaneSums<Real>& sums, std::int64_t z, std::int64_t y) {
    const auto& [layers, rows, columns] = plan_.axes;
    const core::Offsets first =
        image_.moved(layers.step, z).moved(rows.step, y).moved(columns.step, tile_[2].begin);
    const std::int64_t count = tile_[2].size();
    const Slots indices = slots_of(plan_, 0, first, columns.step);
    writer_.write_indices({sums.winner, sizeof(Real), image_.ordinal, plan_.classes.step.ordinal},
                          count, indices);
    std::array<float, kStripWidth> probabilities;
    if (has_probabilities()) softmax_.probabilities(sums, sums.best, false, probabilities.data());
    for (std::int64_t i = 0; !are_all_ordinary_ && i < count; ++i) {
      if (sums.winner[i] >= 0) continue;
      indices.store(i, -1);
      probabilities[i] = 0;
    }
    if (has_probabilities())
      slots_of(plan_, 1, first, columns.step).store_each(probabilities.data(), count);
  }

  const core::ResizePlan& plan_;
  /// The most classes in one chunk. If the input has more, walk() goes along the first axis once
  /// for each chunk.
  std::int64_t chunk_;
  const core::KeyRule& rule_;
  StripKernels<Real> strips_;
  LaneKernels<Real> softmax_;
  ResultWriter writer_;
  Arena memory_;
  Stretcher<Real> stretcher_;
  StripAim<Real> aim_;
  LaneSums<Real> sums_;
  std::array<Real*, 2> spare_;
  std::array<Layer, 2> layers_;

  core::Offsets image_{};
  std::array<Range, 3> tile_{};
  /// The output rows and the classes that the current walk covers.
  Range rows_{};
  Range classes_{};
  std::array<Blend<Real>, kMostRows> row_blends_{};
  /// Whether all the values resized so far for the current rows are "ordinary": finite, and too
  /// small to overflow when mixed. Such values can be compared as floats. Once a NaN, an infinity
  /// or a huge number has been seen, the values are compared as integer keys (core/key.h), which
  /// order NaNs too.
  bool are_all_ordinary_ = true;
};

/// Processes one thread's share of the tiles. The first three loops of `tiles` count tiles along
/// the last, middle and first axis, and the rest go through the batch.
template <typename Real>
void run_share(const core::ResizePlan& plan, const core::Loops& tiles, Target target, Range share) {
  const system::FloatUnit unit;
  const auto resizer = std::make_unique<TileResizer<Real>>(plan, target);
  core::Odometer next(tiles, plan.origin, share.begin);
  for (std::int64_t left = share.size(); left > 0; --left, next.advance()) {
    std::array<Range, 3> tile;
    for (std::size_t i = 0; i < tile.size(); ++i) {
      const std::int64_t begin = next.counter(2 - i) * kTile[i];
      tile[i] = {begin, std::min(begin + kTile[i], plan.axes[i].outputs)};
    }
    resizer->run(next.offsets(), tile);
  }
}

}  // namespace

void run(const core::ResizePlan& plan) {
  // worker_count() chooses the number of threads from a job's size in bytes. Resizing and comparing
  // one class of one output is counted as reading this many bytes.
  constexpr double kBytesPerValue = 4;
  core::Loops tiles;
  double work = kBytesPerValue * static_cast<double>(plan.classes.length) *
                static_cast<double>(core::iteration_count(plan.batch));
  for (std::size_t i = plan.axes.size(); i-- > 0;) {
    tiles.push_back({core::divide_up(plan.axes[i].outputs, kTile[i]), {}});
    work *= static_cast<double>(plan.axes[i].outputs);
  }
  for (const core::Loop& loop : plan.batch) tiles.push_back(loop);
  const std::int64_t count = core::iteration_count(tiles);
  const Target target = active_target();
  const auto run_own = plan.input.width == 8 ? run_share<double> : run_share<float>;
  for_each_share(static_cast<int>(std::min<std::int64_t>(worker_count(work), count)), count,
                 [&](int, Range share) { run_own(plan, tiles, target, share); });
}

}  // namespace argpeak::cpu
