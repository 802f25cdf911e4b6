// Either method finds the best logit and the total weight for a block of sets. The results follow
// from those. For k above 1, top-k has written the indices first.
#include <atomic>
#include <cmath>
#include <cstdlib>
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

/// Fewer sets leave the lanes idle.
constexpr std::int64_t kFewestSets = 8;
/// Up to here, setting a row up costs more than transposing it.
constexpr std::int64_t kShortRow = 160;

LikelyMethod choose(const core::LikelyPlan& plan) {
  using enum LikelyMethod;
  if (plan.along.length > INT32_MAX) return rows;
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
        sums_(most_sets, scale_for<Real>(plan.temperature), memory_),
        winners_(memory_.list<std::int64_t>(most_sets).data()),
        logits_(memory_.list<Real>(most_sets + kSpareKeys).data()),
        probabilities_(memory_.list<float>(most_sets + kSpareKeys).data()) {
    if (method == LikelyMethod::rows) {
      row_.emplace(plan, plan.along, plan.temperature, target);
    } else {
      tile_ = memory_.zeros<Real>(std::min(plan.along.length, kMostTerms) * pitch());
    }
  }

  /// For `count` sets from `first` on.
  void run(const core::Offsets& first, std::int64_t count) {
    sums_.lanes = count;
    const Positions winners = row_ ? sum_by_rows(*row_, first) : sum_by_lanes(first);
    if (plan_.k == 1) return write_winners(first, winners);
    for (std::int64_t place = 0; place < plan_.k; ++place) write_place(first, place);
  }

  const std::int64_t most_sets;

 private:
  static constexpr std::int64_t kLine = kCacheLine / sizeof(Real);

  /// Long runs read faster, and a small tile stays in a nearer cache.
  static std::int64_t block_for(std::int64_t length) {
    constexpr std::int64_t kTileLines = 384;
    return kLine * std::clamp<std::int64_t>(kTileLines / length, 8, 32);
  }

  /// A power of two would crowd a few sets of the cache.
  std::int64_t pitch() const { return most_sets + kLine; }

  Positions sum_by_rows(LogitRow<Real>& row, const core::Offsets& first) {
    for (std::int64_t i = 0; i < sums_.lanes; ++i) {
      row.load(first.moved(across_, i));
      const bool is_finite = std::isfinite(row.best);
      const WeightSum sum = is_finite ? row.weigh(row.logits) : WeightSum{};
      sums_.best[i] = row.best;
      sums_.high[i] = static_cast<double>(sum.high);
      sums_.low[i] = static_cast<double>(sum.low);
      const std::int64_t rank = plan_.ties == Ties::first ? 0 : INT64_MAX;
      winners_[i] = plan_.k == 1 ? row.kernels.locate(row.logits, row.best, rank) : 0;
    }
    return {winners_, 8, 0, 1};
  }

  Positions sum_by_lanes(const core::Offsets& first) {
    const std::int64_t length = plan_.along.length;
    // The first of equals wins, so the last needs a walk from the end.
    const std::int64_t base = plan_.ties == Ties::first ? 0 : length - 1;
    const std::int64_t sign = plan_.ties == Ties::first ? 1 : -1;
    const core::Offsets step = plan_.along.step.times(sign);
    for (const auto kernel : {kernels_.rank, kernels_.weigh}) {
      for (std::int64_t done = 0; done < length; done += kMostTerms) {
        const std::int64_t positions = std::min(kMostTerms, length - done);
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

  /// For a set with a NaN or only -inf, which floats can neither order nor tell from the masked.
  std::int64_t winner_without_number(const core::Offsets& set) const {
    std::int64_t winner = -1;
    std::int64_t best = INT64_MIN;
    for (std::int64_t i = 0; i < plan_.along.length; ++i) {
      const core::Offsets at = set.moved(plan_.along.step, i);
      if (plan_.mask.handle != nullptr && !plan_.mask.allows(at.mask)) continue;
      const std::int64_t key =
          core::key_of(rule_, core::load_index(plan_.input.data() + at.input, rule_.width, true));
      if (winner < 0 || key > best || (key == best && plan_.ties == Ties::last)) winner = i;
      best = std::max(best, key);
    }
    return winner;
  }

  void write_place(const core::Offsets& first, std::int64_t place) {
    const core::Offsets results = first.moved(plan_.along.step, place);
    const Slots indices = slots_of(plan_, 1, results, across_);
    for (std::int64_t i = 0; i < sums_.lanes; ++i) {
      const std::int64_t index = indices.load(i);
      winners_[i] = index >= 0 && index < plan_.along.length ? index : -1;
      const core::Offsets set = first.moved(across_, i);
      reader_.read(set.moved(plan_.along.step, std::max<std::int64_t>(winners_[i], 0)), {1, {}},
                   {1, {}}, logits_ + i, 0);
    }
    kernels_.probabilities(sums_, logits_, plan_.log, probabilities_);
    for (std::int64_t i = 0; i < sums_.lanes; ++i) {
      if (winners_[i] < 0) probabilities_[i] = leftover();
    }
    write_probabilities(results);
  }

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
  /// Each method has one of these.
  std::optional<LogitRow<Real>> row_;
  Real* tile_ = nullptr;
};

void write_best_indices(const core::LikelyPlan& plan) {
  core::TopKPlan ranking{plan, &core::ranking_rule(plan.input.dtype, Order::max, Nan::propagate),
                         plan.ties, plan.k};
  ranking.outputs[0] = {};
  ranking.rows = plan.sets;
  core::sort_and_merge(ranking.rows);
  for (core::Loop& loop : ranking.rows) loop.step.output[0] = 0;
  ranking.origin = plan.origin;
  ranking.origin.output[0] = 0;
  const auto& [length, step] = plan.along;
  ranking.along = core::forwards({length, {step.input, {}, 1, step.mask}}, ranking.origin);
  ranking.place_step.output[1] = step.output[1];
  run(ranking);
}

template <typename Real>
void run_as(const core::LikelyPlan& plan) {
  const LikelyMethod method = choose(plan);
  const std::int64_t sets = core::iteration_count(plan.sets);
  const double work = 16 * static_cast<double>(sets) * static_cast<double>(plan.along.length);
  const auto workers = static_cast<int>(std::min<std::int64_t>(worker_count(work), sets));
  // All scratch memory is allocated first, so that a lack of it leaves the outputs untouched.
  std::vector<std::unique_ptr<LikelyBlocks<Real>>> all_blocks(workers);
  for (auto& blocks : all_blocks) {
    const system::FloatUnit unit;
    blocks = std::make_unique<LikelyBlocks<Real>>(plan, method, core::divide_up(sets, workers),
                                                  active_target());
  }
  if (plan.k > 1) write_best_indices(plan);
  for_each_share(workers, sets, [&](int worker, Range share) {
    const system::FloatUnit unit;
    LikelyBlocks<Real>& blocks = *all_blocks[worker];
    for (std::int64_t next = share.begin; next < share.end;) {
      const core::Odometer set(plan.sets, plan.origin, next);
      const std::int64_t count =
          std::min({blocks.most_sets, share.end - next, plan.sets[0].length - set.counter(0)});
      blocks.run(set.offsets(), count);
      next += count;
    }
  });
}

}  // namespace

void force_likely_method(std::optional<LikelyMethod> method) { forced = method; }

void run(const core::LikelyPlan& given) {
  core::LikelyPlan plan = given;
  if (plan.sets.empty()) plan.sets.push_back({1, {}});
  if (plan.sets.size() > 1 && plan.sets[0].length < kFewestSets)
    std::swap(plan.sets[0], plan.sets[1]);
  needs_doubles(plan.input.dtype, plan.temperature) ? run_as<double>(plan) : run_as<float>(plan);
}

}  // namespace argpeak::cpu
