// Holds one set of logits (the inputs of one softmax) at a time, as adjacent floats or doubles. It
// copies them if the input's type, its strides or a `where` mask require that. It also keeps the
// maxima of each "group" of kGroupVectors vectors, one maximum for each lane, so that later passes
// can skip the groups whose logits are all too low.
//
// A logit's "weight" is its exponential relative to the set's best logit:
// 2^((logit - best) * scale). See core/weight.h.
#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>

#include "cpu/keys/floats.h"
#include "cpu/simd/scratch.h"
#include "cpu/softmax/row_kernels.h"

namespace argpeak::cpu {

template <typename Real>
class LogitRow {
 public:
  LogitRow(const core::Buffers& buffers, const core::Loop& along, Target target)
      : kernels(row_kernels<Real>(target)),
        input_(buffers.input),
        along_(along),
        reader_(buffers, target),
        lanes_(vector_lanes(target, sizeof(Real))),
        maxima_(new_list(along.length / kGroupVectors)),
        copy_(reader_.can_use_in_place(along) ? nullptr : new_list(along.length)) {}

  /// Loads the set that starts at the offsets `set`, and fills in `logits` and `best`, the largest
  /// logit. `best` is NaN if any logit is. `weight_scale` is log2(e) / temperature, from
  /// scale_for().
  void load(const core::Offsets& set, Real weight_scale) {
    scale = weight_scale;
    logits = {input_.data() + set.input, along_.length, input_.end()};
    if (copy_ != nullptr) {
      reader_.read(set, along_, {1, {}}, copy_, 0);
      logits = listed(copy_, along_.length);
    }
    best = kernels.scan(logits, maxima_);
    logits.maxima = maxima_;
  }

  /// Allocates a list for `count` logits. It is freed with this object.
  Real* new_list(std::int64_t count) {
    return memory_.aligned_list<Real>(count + kSpareKeys).data();
  }

  static Logits<Real> listed(const Real* list, std::int64_t count) {
    return {reinterpret_cast<const std::byte*>(list), count,
            reinterpret_cast<const std::byte*>(list + count + kSpareKeys)};
  }

  /// Views the group maxima of the logits `some` as a list of logits in its own right, so that the
  /// kernels can run on it. `maxima` is where scan() wrote them, with one vector for each group.
  Logits<Real> maxima_of(const Logits<Real>& some, const Real* maxima) const {
    return listed(maxima, core::divide_up(some.count, kGroupVectors * lanes_) * lanes_);
  }

  /// Gives the logit whose weight is 2^-depth times the best logit's. With the default depth, all
  /// lower logits have weights that round to 0. The result is never below the lowest finite number,
  /// so a logit of -inf never reaches it.
  Real level(Real depth = kWeightlessDepth) const {
    return std::max(best - depth / scale, std::numeric_limits<Real>::lowest());
  }

  /// Adds up the weights of those logits that are at least `least`.
  WeightSum weigh(const Logits<Real>& some,
                  Real least = std::numeric_limits<Real>::lowest()) const {
    return kernels.weigh(some, std::max(least, level()), best, scale);
  }

  const RowKernels<Real> kernels;
  Real scale = 1;
  Logits<Real> logits{};
  Real best = 0;

 private:
  const core::Buffer& input_;
  core::Loop along_;
  FloatReader<Real> reader_;
  std::int64_t lanes_;
  Arena memory_;
  Real* maxima_;
  Real* copy_;
};

}  // namespace argpeak::cpu
