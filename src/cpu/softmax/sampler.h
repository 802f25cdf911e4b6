// Draws a token (an index) at random from one set of logits, without sorting them. A logit's
// "weight" is its exponential relative to the best logit, as a whole number of tiny units
// (core/weight.h). So the weight is proportional to the token's probability.
//
// Imagine the logits sorted from the best down, and call the sum of the weights up to a logit the
// "running weight". Each of the filters top_k, top_p and min_p keeps a prefix of that order. So a
// filter's whole effect is one number: the total weight that it keeps. The token drawn is the first
// logit at which the running weight exceeds a random fraction of the kept weight.
//
// A quickselect by weight finds that logit. It runs on a short list of "candidates": the logits
// that are heavy enough to matter.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <limits>

#include "core/softmax_plan.h"
#include "cpu/keys/random.h"
#include "cpu/softmax/row.h"

namespace argpeak::cpu {

/// draw() returns one of these in place of an index if nothing can be drawn from the set.
enum DrawFault : std::int8_t { kHasNan = -1, kHasInfinity = -2, kHasNothing = -3 };

/// One set's settings. A top_k of the set's length, a top_p of 1 and a min_p of 0 keep everything.
struct DrawSettings {
  double temperature;
  std::int64_t top_k;
  double top_p;
  double min_p;
};

template <typename Real>
class Sampler {
 public:
  Sampler(const core::SamplePlan& plan, Target target)
      : length_(plan.along.length),
        row_(plan, plan.along, target),
        lists_(row_.new_list(3 * (length_ + kSpareKeys))) {}

  /// Draws with the random number `uniform`, from [0, 1). Returns the token's index, or a
  /// DrawFault.
  std::int64_t draw(const core::Offsets& set, const DrawSettings& settings, double uniform) {
    row_.load(set, scale_for<Real>(settings.temperature));
    if (std::isnan(row_.best)) return kHasNan;
    if (std::isinf(row_.best)) return row_.best > 0 ? kHasInfinity : kHasNothing;
    if (settings.top_k == 1) return row_.kernels.locate(row_.logits, row_.best, 0);

    candidates_weight_ = 0;
    const bool has_top_k = settings.top_k < length_;
    const bool has_top_p = settings.top_p < 1;
    const bool has_min_p = settings.min_p > 0;
    // min_p keeps the logits that reach a threshold, which depends on the best logit but not on the
    // set's total weight. So if min_p is the only filter, only those logits are listed and weighed.
    const bool has_only_min_p = has_min_p && !has_top_k && !has_top_p;
    const Weight total = has_only_min_p ? list_candidates(least_for_min_p(settings))
                         : has_top_k    ? weight_after_top_k(settings.top_k)
                                        : row_.weigh(row_.logits).whole();
    Weight kept = has_top_p ? weight_after_top_p(settings.top_p, total) : total;
    if (has_min_p && !has_only_min_p) kept = std::min(kept, weight_after_min_p(settings));

    const auto target = static_cast<Weight>(uniform * static_cast<double>(kept));
    const Place drawn = first_beyond(std::min(target, kept - 1), total);
    return row_.kernels.locate(row_.logits, drawn.logit, drawn.equals_before);
  }

 private:
  static constexpr Real kInfinity = std::numeric_limits<Real>::infinity();

  /// Identifies one logit in the order from the best down: its value, and how many logits of the
  /// same value come before it.
  struct Place {
    Real logit;
    std::int64_t equals_before;
    /// The total weight of this logit and all before it. If select() was asked to measure by count,
    /// this is their number instead.
    Weight running;
  };

  enum class Measure : std::uint8_t { count, weight };

  /// Lists candidates that include the best k logits, and returns the total weight of those k. To
  /// keep the list short, it uses the maxima that LogitRow has recorded for small groups of logits.
  /// Each maximum is itself a logit, so at least k logits reach the k-th largest maximum, and no
  /// logit below that threshold can be among the best k.
  Weight weight_after_top_k(std::int64_t k) {
    Logits<Real> maxima = row_.maxima_of(row_.logits, row_.logits.maxima);
    // Fewer maxima are quicker to select from, but give a looser threshold. Each scan() merges
    // kGroupVectors groups into one, which is repeated as long as it leaves at least this many
    // maxima for each of the k logits.
    constexpr std::int64_t kMaximaAfterMerging = 4;
    while (maxima.count > kMaximaAfterMerging * kGroupVectors * std::max(k, kSpareKeys)) {
      row_.kernels.scan(maxima, list(0));
      maxima = row_.maxima_of(maxima, list(0));
    }
    maxima = gathered(maxima, row_.level(), kInfinity, list(0));
    // With fewer than this many maxima for each of the k logits, the threshold would exclude too
    // few logits to be worth finding. Every logit that has any weight is then listed.
    constexpr std::int64_t kFewestUsefulMaxima = 2;
    list_candidates(maxima.count < kFewestUsefulMaxima * k
                        ? -kInfinity
                        : select(maxima, k - 1, Measure::count).logit);
    if (candidates_.count <= k) return candidates_weight_;
    const Place last = select(candidates_, k - 1, Measure::count);
    const Weight above_last =
        row_.weigh(candidates_, std::nextafter(last.logit, kInfinity)).whole();
    return above_last + (last.equals_before + 1) * weight_of(last.logit);
  }

  Weight weight_after_top_p(double top_p, Weight total) {
    const auto needed = static_cast<Weight>(std::ceil(top_p * static_cast<double>(total)));
    return first_beyond(needed - 1, total).running;
  }

  /// Gives the total weight of the candidates that pass min_p. Logits that are not candidates may
  /// pass too, but they do not matter: top_k or top_p has already listed every logit that it keeps,
  /// and the caller takes the smaller of the two kept weights.
  Weight weight_after_min_p(const DrawSettings& settings) const {
    return row_.weigh(candidates_, least_for_min_p(settings)).whole();
  }

  /// The lowest logit whose weight is at least min_p times the best's.
  Real least_for_min_p(const DrawSettings& settings) const {
    // min_p is raised to at least this value, because natural_log() does not accept a subnormal
    // number. That changes no result: a logit 2^100 times lighter than the best has the weight 0
    // anyway.
    constexpr double kLeastShare = 0x1p-100;
    const double logarithm = natural_log(std::max(settings.min_p, kLeastShare));
    const double least = row_.best + (logarithm == 0 ? 0 : settings.temperature * logarithm);
    const auto rounded = static_cast<Real>(std::max<double>(least, row_.level()));
    return rounded < least ? std::nextafter(rounded, kInfinity) : rounded;
  }

  /// Replaces the list of candidates with the logits that are at least `least` and have any weight.
  /// Returns the sum of their weights.
  Weight list_candidates(Real least) {
    const Real below = std::nextafter(std::max(least, row_.level()), -kInfinity);
    candidates_ = gathered(row_.logits, below, kInfinity, list(0));
    candidates_weight_ = row_.weigh(candidates_).whole();
    return candidates_weight_;
  }

  /// Going from the best logit down, finds the first at which the running weight exceeds `target`.
  /// `total` is the weight of all the logits in question. To keep the quickselect short, it lists
  /// only the logits above a threshold as candidates. If their weight does not exceed the target,
  /// it lowers the threshold and lists again.
  Place first_beyond(Weight target, Weight total) {
    // The logits that are not listed may weigh up to total - target together. The first threshold
    // is a weight about 2^kFirstMargin times smaller than that, since logits so light seldom add up
    // to it. Each retry divides the threshold by 2^kLowering. A threshold is given as a `depth` d,
    // which means 2^-d times the weight of the best logit.
    constexpr int kFirstMargin = 6;
    constexpr int kLowering = 5;
    const auto may_be_left_out = static_cast<double>(total - target);
    int depth = ARGPEAK_WEIGHT_BITS - std::ilogb(std::max(may_be_left_out, 1.0)) + kFirstMargin;
    for (; candidates_weight_ <= target; depth += kLowering) {
      list_candidates(row_.level(static_cast<Real>(std::max(depth, 1))));
      if (depth >= kWeightlessDepth) break;
    }
    return select(candidates_, target, Measure::weight);
  }

  /// Takes the logits `rest` from the best down, and finds the first at which their running count
  /// or weight exceeds `target`. It is a quickselect, whose random pivots make the expected time
  /// linear for any input.
  Place select(Logits<Real> rest, Weight target, Measure measure) {
    const bool by_weight = measure == Measure::weight;
    Weight before_rest = 0;
    for (std::int64_t spare = 1; rest.count > 0; spare = 3 - spare) {
      const Real pivot = pivot_of(rest);
      const Logits<Real> higher = gathered(rest, pivot, kInfinity, list(spare));
      const Weight before_pivot =
          before_rest + (by_weight ? row_.weigh(higher).whole() : higher.count);
      if (before_pivot > target) {
        rest = higher;
        continue;
      }
      const Logits<Real> lower = gathered(rest, -kInfinity, pivot, list(spare));
      const Weight each = by_weight ? weight_of(pivot) : 1;
      before_rest = before_pivot + each * (rest.count - higher.count - lower.count);
      if (before_rest > target) {
        const auto equals_before = static_cast<std::int64_t>((target - before_pivot) / each);
        return {pivot, equals_before, before_pivot + (equals_before + 1) * each};
      }
      rest = lower;
    }
    // The callers' target is always below the total of `rest`, so the loop returns. It can run out
    // of logits only if another thread has written to the input meanwhile, and any answer will then
    // do.
    return {row_.best, 0, 1};
  }

  /// Chooses a pivot for the quickselect: the median of three logits drawn at random from `some`.
  Real pivot_of(const Logits<Real>& some) {
    const auto any = [&] {
      return core::load<Real>(some.first + pivots_.below(some.count) * std::int64_t{sizeof(Real)});
    };
    const auto [a, b, c] = std::array{any(), any(), any()};
    return std::max(std::min(a, b), std::min(std::max(a, b), c));
  }

  Weight weight_of(Real logit) const {
    const auto exponent = static_cast<float>((logit - row_.best) * row_.scale);
    return static_cast<std::int64_t>(argpeak_weight(exponent));
  }

  /// Lists the logits that lie strictly between two bounds.
  Logits<Real> gathered(const Logits<Real>& some, Real below, Real above, Real* to) const {
    return LogitRow<Real>::listed(to, row_.kernels.gather(some, below, above, to));
  }

  /// Gives one of three scratch lists, each with room for a whole set. List 0 holds the candidates.
  /// select() writes to lists 1 and 2 in turn, so that one round can read what the round before
  /// wrote.
  Real* list(std::int64_t i) const { return lists_ + i * (length_ + kSpareKeys); }

  std::int64_t length_;
  LogitRow<Real> row_;
  Real* lists_;
  RandomPlaces pivots_;
  Logits<Real> candidates_{};
  Weight candidates_weight_ = 0;
};

}  // namespace argpeak::cpu
