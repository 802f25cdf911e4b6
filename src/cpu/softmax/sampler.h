// Draws a token from one set of logits, without sorting them.
//
// Each filter keeps some of the best logits. So a filter's whole effect is one number: how much
// weight it keeps. The draw is then the logit at which the running weight, best first, passes a
// random share of the kept weight. A quickselect by weight finds that logit. It runs on a short
// list of candidates: the logits that are heavy enough to matter.
//
// A logit's weight is its exponential relative to the best logit, as a whole number of units
// (core/weight.h). So it is proportional to the token's probability.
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
    // min_p alone needs no total, which spares weighing the whole set.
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

  /// One logit's place when all are ranked, best first.
  struct Place {
    Real logit;
    std::int64_t equals_before;
    /// The weight or the count of all logits up to this one, itself included.
    Weight running;
  };

  enum class Measure : std::uint8_t { count, weight };

  /// Lists candidates that include the best k logits, and gives the total weight of those k. To
  /// list few, it uses the maxima of groups of logits: at least k logits reach the k-th largest of
  /// those maxima, so lower logits are left out.
  Weight weight_after_top_k(std::int64_t k) {
    Logits<Real> maxima = row_.maxima_of(row_.logits, row_.logits.maxima);
    // Merge the groups into larger ones, as long as that leaves at least four maxima for each of
    // the k logits.
    while (maxima.count > 4 * kGroupVectors * std::max(k, kSpareKeys)) {
      row_.kernels.scan(maxima, list(0));
      maxima = row_.maxima_of(maxima, list(0));
    }
    maxima = gathered(maxima, row_.level(), kInfinity, list(0));
    // With fewer than 2 k maxima, a threshold would exclude too few logits to be worth finding, so
    // all are listed.
    list_candidates(maxima.count < 2 * k ? -kInfinity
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

  /// Gives the total weight of the logits that pass min_p. It looks only at the candidates. That is
  /// enough, because top_k or top_p has already listed every logit that it keeps.
  Weight weight_after_min_p(const DrawSettings& settings) const {
    return row_.weigh(candidates_, least_for_min_p(settings)).whole();
  }

  /// The lowest logit whose weight is at least min_p times the best's.
  Real least_for_min_p(const DrawSettings& settings) const {
    // A smaller min_p than this keeps every logit that has any weight, just as this one does. The
    // limit is there because natural_log() needs a normal number.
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

  /// Finds the first logit, best first, at which the running weight exceeds `target`. It lists only
  /// the heavier logits at first. If their weight does not reach the target, it lowers the
  /// threshold and lists again.
  Place first_beyond(Weight target, Weight total) {
    // The first threshold is about 2^6 times lighter than total - target, which is the weight that
    // may be left out. Each later one is 2^5 times lighter again. A depth d stands for 2^-d times
    // the weight of the best logit.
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
    // This is reached only if another thread has written to the logits meanwhile.
    return {row_.best, 0, 1};
  }

  /// The middle one of three random logits.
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

  /// List 0 holds the candidates. select() uses lists 1 and 2 in turn.
  Real* list(std::int64_t i) const { return lists_ + i * (length_ + kSpareKeys); }

  std::int64_t length_;
  LogitRow<Real> row_;
  Real* lists_;
  RandomPlaces pivots_;
  Logits<Real> candidates_{};
  Weight candidates_weight_ = 0;
};

}  // namespace argpeak::cpu
