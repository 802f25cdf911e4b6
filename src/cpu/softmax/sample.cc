// Every filter keeps the best few, so all that it decides is how much weight is kept. Each cut, and
// the draw, is then a quickselect by weight among the logits that matter. Nothing is sorted.
#include <array>
#include <cmath>
#include <memory>
#include <vector>

#include "argpeak/errors.h"
#include "core/message.h"
#include "core/odometer.h"
#include "cpu/keys/random.h"
#include "cpu/softmax/row.h"
#include "cpu/softmax/softmax.h"
#include "cpu/threads/threads.h"
#include "system/float_unit.h"

namespace argpeak::cpu {
namespace {

/// These stand for the index of a set from which nothing can be drawn.
enum Fault : std::int8_t { kHasNan = -1, kHasInfinity = -2, kHasNothing = -3 };

template <typename Real>
class Sampler {
 public:
  Sampler(const core::SamplePlan& plan, Target target)
      : plan_(plan),
        row_(plan, plan.along, plan.temperature, target),
        lists_(row_.new_list(3 * (plan.along.length + kSpareKeys))) {}

  /// An index, or a Fault.
  std::int64_t draw(const core::Offsets& set, double uniform) {
    row_.load(set);
    if (std::isnan(row_.best)) return kHasNan;
    if (std::isinf(row_.best)) return row_.best > 0 ? kHasInfinity : kHasNothing;
    if (plan_.top_k == 1) return row_.kernels.locate(row_.logits, row_.best, 0);
    const Weight kept = weight_kept();
    const Place drawn = place_beyond(std::min(kept - 1, share_of(kept, uniform, false)));
    return row_.kernels.locate(row_.logits, drawn.logit, drawn.rank);
  }

 private:
  static constexpr Real kInfinity = std::numeric_limits<Real>::infinity();

  /// One of the logits, ranked best first.
  struct Place {
    Real logit;
    /// Among its equals.
    std::int64_t rank;
    /// The weight or the count of all up to it, with its own.
    Weight running;
  };

  static Weight share_of(Weight weight, double share, bool rounds_up) {
    const double product = share * static_cast<double>(weight);
    return static_cast<Weight>(rounds_up ? std::ceil(product) : product);
  }

  Weight weight_kept() {
    listed_weight_ = 0;
    total_ = 0;
    const bool has_top_k = plan_.top_k < plan_.along.length;
    if (has_top_k) {
      total_ = weight_of_top_k();
    } else if (plan_.top_p < 1 || plan_.min_p == 0) {
      total_ = row_.weigh(row_.logits).whole();
    }
    Weight kept = total_;
    if (plan_.top_p < 1) kept = place_beyond(share_of(total_, plan_.top_p, true) - 1).running;
    if (plan_.min_p == 0) return kept;
    const Real least = least_for_min_p();
    if (total_ != 0) return std::min(kept, row_.weigh(candidates_, least).whole());
    list_from(least);
    return listed_weight_;
  }

  Real least_for_min_p() const {
    const double logarithm = natural_log(std::max(plan_.min_p, 0x1p-100));
    const double least = row_.best + (logarithm == 0 ? 0 : plan_.temperature * logarithm);
    const auto rounded = static_cast<Real>(std::max<double>(least, row_.level()));
    return rounded < least ? std::nextafter(rounded, kInfinity) : rounded;
  }

  /// No logit below the k-th largest of some groups' maxima is among the best k.
  Weight weight_of_top_k() {
    const std::int64_t k = plan_.top_k;
    Logits<Real> maxima = row_.maxima_of(row_.logits, row_.logits.maxima);
    while (maxima.count > 4 * kGroupVectors * std::max(k, kSpareKeys)) {
      row_.kernels.scan(maxima, list(0));
      maxima = row_.maxima_of(maxima, list(0));
    }
    maxima = gathered(maxima, row_.level(), kInfinity, list(0));
    list_from(maxima.count < 2 * k ? -kInfinity : select(maxima, k - 1, false).logit);
    if (candidates_.count <= k) return listed_weight_;
    const Place last = select(candidates_, k - 1, false);
    return row_.weigh(candidates_, std::nextafter(last.logit, kInfinity)).whole() +
           (last.rank + 1) * weight_of(last.logit);
  }

  /// Makes candidates of the logits that are at least `least`, and have any weight.
  void list_from(Real least) {
    const Real below = std::nextafter(std::max(least, row_.level()), -kInfinity);
    candidates_ = gathered(row_.logits, below, kInfinity, list(0));
    listed_weight_ = row_.weigh(candidates_).whole();
  }

  /// The first logit at which the running weight exceeds `target`.
  Place place_beyond(Weight target) {
    // Those that weigh under a 64th of what may be left out seldom add up to it.
    const auto spare = static_cast<double>(total_ - target);
    for (int depth = 2 * kLowBits + 6 - std::ilogb(std::max(spare, 1.0)); listed_weight_ <= target;
         depth += 5) {
      list_from(row_.level(static_cast<Real>(std::max(depth, 1))));
      if (depth >= kWeightlessDepth) break;
    }
    return select(candidates_, target, true);
  }

  /// The same by weight or by count. Random pivots make it linear for any input.
  Place select(Logits<Real> rest, Weight target, bool by_weight) {
    Weight before = 0;
    for (std::int64_t spare = 1; rest.count > 0;) {
      const Real pivot = pivot_of(rest);
      const Logits<Real> higher = gathered(rest, pivot, kInfinity, list(spare));
      const Weight above = before + (by_weight ? row_.weigh(higher).whole() : higher.count);
      Logits<Real> next = higher;
      if (above <= target) {
        next = gathered(rest, -kInfinity, pivot, list(spare));
        const Weight each = by_weight ? weight_of(pivot) : 1;
        before = above + each * (rest.count - higher.count - next.count);
        if (before > target) {
          const auto rank = static_cast<std::int64_t>((target - above) / each);
          return {pivot, rank, above + (rank + 1) * each};
        }
      }
      rest = next;
      spare = 3 - spare;
    }
    return {row_.best, 0, 1};  // Another thread has written to the logits.
  }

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

  Logits<Real> gathered(const Logits<Real>& some, Real below, Real above, Real* to) const {
    return LogitRow<Real>::listed(to, row_.kernels.gather(some, below, above, to));
  }

  /// The candidates', and two that select() takes in turns.
  Real* list(std::int64_t i) const { return lists_ + i * (plan_.along.length + kSpareKeys); }

  const core::SamplePlan& plan_;
  LogitRow<Real> row_;
  Real* lists_;
  RandomPlaces pivots_;
  /// What top_k leaves, or 0 if no filter needs to know.
  Weight total_ = 0;
  Logits<Real> candidates_{};
  Weight listed_weight_ = 0;
};

template <typename Real>
void draw_share(const core::SamplePlan& plan, Target target, Range share, std::int64_t* drawn) {
  const system::FloatUnit unit;
  const auto sampler = std::make_unique<Sampler<Real>>(plan, target);
  core::Odometer set(plan.sets, plan.origin, share.begin);
  for (std::int64_t left = share.size(); left > 0; --left, set.advance()) {
    // Another thread may have changed it since it was checked.
    const double uniform = core::load_uniform(plan.uniform, set.offsets().output[1]);
    drawn[set.offsets().ordinal] =
        sampler->draw(set.offsets(), uniform >= 0 && uniform < 1 ? uniform : 0);
  }
}

[[noreturn]] void fail_set(const core::SamplePlan& plan, std::int64_t set, std::int64_t fault) {
  std::string index;
  for (std::size_t axis = plan.shape.size(); axis-- > 0;) {
    index = core::message(axis == 0 ? "" : ", ",
                          axis == plan.axis ? ":" : core::message(set % plan.shape[axis]), index);
    if (axis != plan.axis) set /= plan.shape[axis];
  }
  const char* found = fault == kHasNan              ? "NaN"
                      : fault == kHasInfinity       ? "+inf"
                      : plan.mask.handle == nullptr ? "nothing above -inf"
                                                    : "nothing above -inf that where allows";
  core::fail<ValueError>("logits[", index, "] has ", found, ", so no index can be drawn from it");
}

}  // namespace

void run(const core::SamplePlan& plan) {
  const std::int64_t sets = core::iteration_count(plan.sets);
  const Target target = active_target();
  std::vector<std::int64_t> drawn(static_cast<std::size_t>(sets));
  const double work = static_cast<double>(sets) * (static_cast<double>(plan.along.length) + 1024);
  const auto workers = static_cast<int>(std::min<std::int64_t>(worker_count(8 * work), sets));
  const auto draw =
      needs_doubles(plan.input.dtype, plan.temperature) ? draw_share<double> : draw_share<float>;
  for_each_share(workers, sets, [&](int, Range share) { draw(plan, target, share, drawn.data()); });

  for (std::int64_t set = 0; set < sets; ++set) {
    if (drawn[set] < 0) fail_set(plan, set, drawn[set]);
  }
  core::Odometer set(plan.sets, plan.origin, 0);
  for (std::int64_t left = sets; left > 0; --left, set.advance()) {
    core::store_index(plan.outputs[0].data() + set.offsets().output[0], plan.outputs[0].width,
                      drawn[set.offsets().ordinal]);
  }
}

}  // namespace argpeak::cpu
