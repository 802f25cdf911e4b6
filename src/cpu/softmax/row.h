// One set of logits at a time, as adjacent floats with their groups' maxima.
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

  /// Sets `logits` and `best`, which is NaN if any logit is. The scale is from scale_for().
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

  /// Room for so many logits, which lasts as long as the row does.
  Real* new_list(std::int64_t count) {
    return memory_.aligned_list<Real>(count + kSpareKeys).data();
  }

  static Logits<Real> listed(const Real* list, std::int64_t count) {
    return {reinterpret_cast<const std::byte*>(list), count,
            reinterpret_cast<const std::byte*>(list + count + kSpareKeys)};
  }

  /// The list that scan() wrote for these logits.
  Logits<Real> maxima_of(const Logits<Real>& some, const Real* maxima) const {
    return listed(maxima, core::divide_up(some.count, kGroupVectors * lanes_) * lanes_);
  }

  /// The logit that weighs 2^-depth times as much as the best, or else the lowest finite number.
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
