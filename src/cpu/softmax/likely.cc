// most_likely and log_probabilities, which give the softmax probabilities of a few logits in each
// set. A "set" is the logits of one softmax. most_likely picks the k best logits itself, while
// log_probabilities takes indices that the caller has "given". A logit is "hidden" if the `where`
// mask excludes it.
//
// Sets are taken a "block" of neighbouring sets at a time. For each set, the first step finds the
// best logit and the total weight, where a logit's "weight" is its exponential relative to the
// best. Any logit's probability follows from those two numbers. The `rows` method does that step
// one set at a time, and the `lanes` method with one set in each vector lane. For most_likely with
// k > 1, top-k first writes the indices of the k best logits, and their probabilities are then
// computed as for given indices.
#include <atomic>
#include <cmath>
#include <cstdlib>
#include <functional>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "core/odometer.h"
#include "cpu/keys/writer.h"
#include "cpu/softmax/lanes.h"
#include "cpu/softmax/row.h"
#include "cpu/softmax/softmax.h"
#include "cpu/threads/threads.h"
#include "cpu/topk/topk.h"
#include "system/float_unit.h"

namespace argpeak::cpu {
namespace {

std::atomic<std::optional<LikelyMethod>> forced;

/// With fewer sets than this, the `lanes` method would leave most lanes idle.
constexpr std::int64_t kFewestSets = 8;
/// Sets up to this length use the `lanes` method even if their logits must be transposed for it.
/// The `rows` method has a fixed cost for each set, which for such short sets exceeds the cost of
/// transposing.
constexpr std::int64_t kShortRow = 160;

LikelyMethod choose(const core::LikelyPlan& plan) {
  using enum LikelyMethod;
  const bool has_ranks = plan.has_given_indices() && plan.output_count() == 2;
  if (plan.along.length > INT32_MAX || has_ranks) return rows;
  const bool is_strided = plan.sets[0].step.input < std::abs(plan.along.step.input);
  const bool suits_lanes =
      plan.sets[0].length >= kFewestSets && (is_strided || plan.along.length <= kShortRow);
  return forced.load().value_or(suits_lanes ? lanes : rows);
}

template <typename Real>
class LikelyBlocks {
 public:
  LikelyBlocks(const core::LikelyPlan& plan, LikelyMethod method, std::int64_t sets, Target target)
      : most_sets(std::min(block_for(plan.along.length), core::round_up(sets, kLine))),
        plan_(plan),
        across_(plan.sets[0].step),
        rule_(core::key_rule(plan.input.dtype, Order::max, Nan::propagate, true)),
        kernels_(lane_kernels<Real>(target)),
        reader_(plan, target),
        writer_(rule_, target, sizeof(Real)),
        sums_(most_sets, 1, memory_),
        winners_(memory_.list<std::int64_t>(most_sets).data()),
        logits_(memory_.list<Real>(most_sets + kSpareKeys).data()),
        probabilities_(memory_.list<float>(most_sets + kSpareKeys).data()) {
    if (method == LikelyMethod::rows) {
      row_.emplace(plan, plan.along, target);
    } else {
      tile_ = memory_.zeros<Real>(std::min(plan.along.length, kMostTerms) * pitch());
    }
  }

  /// Writes the results of `count` sets from `first` on, which all have this temperature.
  void run(const core::Offsets& first, std::int64_t count, double temperature) {
    sums_.lanes = count;
    sums_.scale = scale_for<Real>(temperature);
    const Positions winners = row_ ? sum_by_rows(*row_, first) : sum_by_lanes(first);
    if (wants_winners()) return write_winners(first, winners);
    for (std::int64_t place = 0; place < plan_.k; ++place) write_place(first, place);
  }

  const std::int64_t most_sets;

 private:
  static constexpr std::int64_t kLine = kCacheLine / sizeof(Real);

  /// Chooses how many sets of this length form a block. More sets mean longer contiguous reads,
  /// while fewer keep the copy of their logits (the tile) in a nearer cache.
  static std::int64_t block_for(std::int64_t length) {
    // The tile should take about kTileLines cache lines in all. It has one row for each position in
    // a set, with one logit of every set in the block. A row's length is kept between kFewestLines
    // and kMostLines cache lines, and that length decides the number of sets.
    constexpr std::int64_t kTileLines = 384;
    constexpr std::int64_t kFewestLines = 8;
    constexpr std::int64_t kMostLines = 32;
    return kLine * std::clamp(kTileLines / length, kFewestLines, kMostLines);
  }

  bool wants_winners() const { return plan_.k == 1 && !plan_.has_given_indices(); }

  /// The distance between the rows of `tile_`, in logits. It has one cache line of padding, because
  /// rows that are a power of two apart would map to the same few places in the processor's cache
  /// and evict each other.
  std::int64_t pitch() const { return most_sets + kLine; }

  Positions sum_by_rows(LogitRow<Real>& row, const core::Offsets& first) {
    for (std::int64_t i = 0; i < sums_.lanes; ++i) {
      row.load(first.moved(across_, i), sums_.scale);
      const bool is_finite = std::isfinite(row.best);
      const WeightSum sum = is_finite ? row.weigh(row.logits) : WeightSum{};
      sums_.best[i] = row.best;
      sums_.high[i] = static_cast<double>(sum.high);
      sums_.low[i] = static_cast<double>(sum.low);
      const std::int64_t rank = plan_.ties == Ties::first ? 0 : INT64_MAX;
      winners_[i] = wants_winners() ? row.kernels.locate(row.logits, row.best, rank) : 0;
      if (plan_.has_given_indices() && plan_.output_count() == 2)
        write_ranks(row, first.moved(across_, i));
    }
    return {winners_, 8, 0, 1};
  }

  Positions sum_by_lanes(const core::Offsets& first) {
    const std::int64_t length = plan_.along.length;
    // The kernel lets the first of equal logits win. So for ties="last" the set is read backwards.
    const std::int64_t base = plan_.ties == Ties::first ? 0 : length - 1;
    const std::int64_t sign = plan_.ties == Ties::first ? 1 : -1;
    const core::Offsets step = plan_.along.step.times(sign);
    for (const auto kernel : {kernels_.rank, kernels_.weigh}) {
      for (std::int64_t done = 0; done < length; done += kMostTerms) {
        const std::int64_t positions = std::min(kMostTerms, length - done);
        // If the sets fit in one tile, weigh() reuses the tile that was read for rank().
        if (kernel == kernels_.rank || positions < length) {
          reader_.read(first.moved(plan_.along.step, base + sign * done), {sums_.lanes, across_},
                       {positions, step}, tile_, pitch());
        }
        kernel(sums_, {tile_, pitch(), positions}, done);
      }
    }
    return {sums_.winner, sizeof(Real), base, sign};
  }

  void write_winners(const core::Offsets& first, const Positions& winners) {
    const Slots indices = slots_of(plan_, 1, first, across_);
    writer_.write_indices(winners, sums_.lanes, indices);
    kernels_.probabilities(sums_, sums_.best, plan_.log, probabilities_);
    for (std::int64_t i = 0; i < sums_.lanes; ++i) {
      if (sums_.best[i] > -std::numeric_limits<Real>::infinity()) continue;
      const std::int64_t winner = winner_without_number(first.moved(across_, i));
      indices.store(i, winner);
      if (winner < 0) probabilities_[i] = leftover();
    }
    write_probabilities(first);
  }

  bool allows(const core::Offsets& set, std::int64_t index) const {
    return plan_.mask.handle == nullptr ||
           plan_.mask.allows(set.mask + index * plan_.along.step.mask);
  }

  std::int64_t key_at(const core::Offsets& set, std::int64_t index) const {
    const std::byte* const element =
        plan_.input.data() + set.input + index * plan_.along.step.input;
    return core::key_of(rule_, core::load_index(element, rule_.width, true));
  }

  /// Finds the index of the best logit in a set whose best is NaN or -inf. Returns -1 if the
  /// `where` mask hides all the logits. It compares the logits' integer keys (core/key.h) and looks
  /// up the mask itself. The float kernels cannot do this: a NaN has no order as a float, and they
  /// read a hidden logit as -inf, just like a real -inf.
  std::int64_t winner_without_number(const core::Offsets& set) const {
    std::int64_t winner = -1;
    std::int64_t best = INT64_MIN;
    for (std::int64_t i = 0; i < plan_.along.length; ++i) {
      if (!allows(set, i)) continue;
      const std::int64_t key = key_at(set, i);
      if (winner < 0 || key > best || (key == best && plan_.ties == Ties::last)) winner = i;
      best = std::max(best, key);
    }
    return winner;
  }

  /// Counts the logits that rank before the one at `index`: the higher ones, and equal ones at
  /// lower indices, but no hidden ones. This is the slow path for when the set has a NaN or that
  /// logit is -inf. It compares integer keys, for the same reasons as winner_without_number().
  std::int64_t rank_without_number(const core::Offsets& set, std::int64_t index) const {
    const std::int64_t own = key_at(set, index);
    std::int64_t rank = 0;
    for (std::int64_t i = 0; i < plan_.along.length; ++i) {
      const std::int64_t key = key_at(set, i);
      rank += allows(set, i) && (key > own || (key == own && i < index)) ? 1 : 0;
    }
    return rank;
  }

  /// Returns `index`, or -1 if it is outside the set or names a logit that the mask hides.
  std::int64_t if_competing(const core::Offsets& set, std::int64_t index) const {
    return index >= 0 && index < plan_.along.length && allows(set, index) ? index : -1;
  }

  /// Writes the rank of each given index of `set`. `row` must have loaded that set.
  void write_ranks(const LogitRow<Real>& row, const core::Offsets& set) const {
    const Slots ranks = slots_of(plan_, 1, set, plan_.along.step);
    for (std::int64_t place = 0; place < plan_.k; ++place) {
      const std::int64_t index = if_competing(set, plan_.given.at(set.ordinal, place));
      if (index < 0) {
        ranks.store(place, -1);
        continue;
      }
      const auto logit = core::load<Real>(row.logits.first + index * std::int64_t{sizeof(Real)});
      const bool is_number =
          !std::isnan(row.best) && logit > -std::numeric_limits<Real>::infinity();
      ranks.store(place, is_number ? row.kernels.rank_of(row.logits, logit, index)
                                   : rank_without_number(set, index));
    }
  }

  /// Each set has k indices, which the caller has given or top-k has written. For every set in the
  /// block, this takes index number `place` of those k, and writes the probability of the logit
  /// there.
  void write_place(const core::Offsets& first, std::int64_t place) {
    const core::Offsets results = first.moved(plan_.along.step, place);
    const Slots best_indices = slots_of(plan_, 1, results, across_);
    for (std::int64_t i = 0; i < sums_.lanes; ++i) {
      const core::Offsets set = first.moved(across_, i);
      winners_[i] = if_competing(set, plan_.has_given_indices() ? plan_.given.at(set.ordinal, place)
                                                                : best_indices.load(i));
      reader_.read(set.moved(plan_.along.step, std::max<std::int64_t>(winners_[i], 0)), {1, {}},
                   {1, {}}, logits_ + i, 0);
    }
    kernels_.probabilities(sums_, logits_, plan_.log, probabilities_);
    for (std::int64_t i = 0; i < sums_.lanes; ++i) {
      if (winners_[i] < 0) probabilities_[i] = leftover();
    }
    write_probabilities(results);
  }

  /// The result for an index that names no usable logit, because it is -1, outside the set, or
  /// hidden. That is a probability of 0, or -inf if logarithms are wanted.
  float leftover() const { return plan_.log ? -std::numeric_limits<float>::infinity() : 0; }

  void write_probabilities(const core::Offsets& first) const {
    slots_of(plan_, 0, first, across_).store_each(probabilities_, sums_.lanes);
  }

  const core::LikelyPlan& plan_;
  core::Offsets across_;
  const core::KeyRule& rule_;
  LaneKernels<Real> kernels_;
  FloatReader<Real> reader_;
  ResultWriter writer_;
  Arena memory_;
  LaneSums<Real> sums_;
  std::int64_t* winners_;
  Real* logits_;
  float* probabilities_;
  /// The `rows` method uses only row_, and the `lanes` method only tile_.
  std::optional<LogitRow<Real>> row_;
  Real* tile_ = nullptr;
};

/// Runs top-k on the logits, to write the indices of each set's k best to the second output.
void write_best_indices(const core::LikelyPlan& plan) {
  core::TopKPlan ranking{plan, &core::ranking_rule(plan.input.dtype, Order::max, Nan::propagate),
                         plan.ties, plan.k};
  ranking.outputs[0] = {};
  ranking.rows = plan.sets;
  core::sort_and_merge(ranking.rows);
  for (core::Loop& loop : ranking.rows) {
    loop.step.output[0] = 0;
    loop.step.ordinal = 0;
  }
  ranking.origin = plan.origin;
  ranking.origin.output[0] = 0;
  ranking.origin.ordinal = 0;
  const auto& [length, step] = plan.along;
  ranking.along = core::forwards({length, {step.input, {}, 1, step.mask}}, ranking.origin);
  ranking.place_step.output[1] = step.output[1];
  run(ranking);
}

/// Does one thread's share of the sets. A set is computed in float or in double, depending on the
/// type and its temperature. Memory is allocated only for the precisions that some set needs.
class LikelyWorker {
 public:
  LikelyWorker(const core::LikelyPlan& plan, LikelyMethod method, std::int64_t sets) : plan_(plan) {
    const auto is_wide = [&](double temperature) {
      return needs_doubles(plan.input.dtype, temperature);
    };
    if (plan.temperature.any(std::not_fn(is_wide)))
      in_singles_ = std::make_unique<LikelyBlocks<float>>(plan, method, sets, active_target());
    if (plan.temperature.any(is_wide))
      in_doubles_ = std::make_unique<LikelyBlocks<double>>(plan, method, sets, active_target());
  }

  void run(Range share) {
    const system::FloatUnit unit;
    for (std::int64_t next = share.begin; next < share.end;) {
      const core::Odometer set(plan_.sets, plan_.origin, next);
      const std::int64_t most = std::min(share.end - next, plan_.sets[0].length - set.counter(0));
      const double temperature = plan_.temperature.of(set.offsets().ordinal);
      next += needs_doubles(plan_.input.dtype, temperature)
                  ? run_block(*in_doubles_, set.offsets(), most, temperature)
                  : run_block(*in_singles_, set.offsets(), most, temperature);
    }
  }

 private:
  /// Processes one block: up to `most` consecutive sets from `first` on that have this temperature.
  /// Returns how many sets that was.
  template <typename Real>
  std::int64_t run_block(LikelyBlocks<Real>& blocks, const core::Offsets& first, std::int64_t most,
                         double temperature) const {
    most = std::min(most, blocks.most_sets);
    std::int64_t count = plan_.temperature.is_same_for_all() ? most : 1;
    const std::int64_t step = plan_.sets[0].step.ordinal;
    while (count < most && plan_.temperature.of(first.ordinal + count * step) == temperature)
      ++count;
    blocks.run(first, count, temperature);
    return count;
  }

  const core::LikelyPlan& plan_;
  std::unique_ptr<LikelyBlocks<float>> in_singles_;
  std::unique_ptr<LikelyBlocks<double>> in_doubles_;
};

}  // namespace

void force_likely_method(std::optional<LikelyMethod> method) { forced = method; }

void run(const core::LikelyPlan& given) {
  core::LikelyPlan plan = given;
  if (plan.sets.empty()) plan.sets.push_back({1, {}});
  if (plan.sets.size() > 1 && plan.sets[0].length < kFewestSets)
    std::swap(plan.sets[0], plan.sets[1]);
  // worker_count() chooses the number of threads from a job's size in bytes. Processing one logit
  // takes about as long as reading this many bytes.
  constexpr double kBytesPerLogit = 16;
  const std::int64_t sets = core::iteration_count(plan.sets);
  const double logits = static_cast<double>(sets) * static_cast<double>(plan.along.length);
  const auto count =
      static_cast<int>(std::min<std::int64_t>(worker_count(kBytesPerLogit * logits), sets));
  // All scratch memory is allocated first, so that a lack of it leaves the outputs untouched.
  std::vector<LikelyWorker> workers;
  workers.reserve(count);
  for (int i = 0; i < count; ++i)
    workers.emplace_back(plan, choose(plan), core::divide_up(sets, count));
  if (plan.k > 1 && !plan.has_given_indices()) write_best_indices(plan);
  for_each_share(count, sets, [&](int worker, Range share) { workers[worker].run(share); });
}

}  // namespace argpeak::cpu
