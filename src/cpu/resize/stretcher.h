// Resizes rows of the input along the last axis, into strips.
#pragma once

#include <algorithm>
#include <cstdint>

#include "core/resize_plan.h"
#include "cpu/keys/floats.h"
#include "cpu/resize/strip_kernels.h"

namespace argpeak::cpu {

template <typename Real>
class Stretcher {
 public:
  Stretcher(const core::ResizePlan& plan, std::int64_t most_classes, Target target, Arena& memory)
      : axis_(plan.axes[2]),
        class_step_(plan.classes.step),
        stretch_(strip_kernels<Real>(target).stretch),
        reader_(plan, target),
        rows_(memory.zeros<Real>(most_classes * (kWidestSpan + 2 * kLine) + kSpareKeys)) {
    reader_.ahead = 2 * plan.axes[0].step.input;
  }

  /// Later strips are of these outputs. The last fills the lanes that are left.
  void aim_at(core::Range outputs) {
    for (std::int64_t lane = 0; lane < kStripWidth; ++lane) {
      const auto [first, weight] =
          axis_.blend_of<Real>(std::min(outputs.begin + lane, outputs.end - 1));
      elements_[lane] = first;
      columns_.weight[lane] = weight;
    }
    span_ = elements_.back() + (columns_.weight.back() != 0 ? 2 : 1) - elements_[0];
    columns_.is_enlarged = true;
    for (std::int64_t lane = 0; lane < kStripWidth; ++lane) {
      columns_.first[lane] = static_cast<typename StripColumns<Real>::Position>(
          is_sparse() ? 2 * lane : elements_[lane] - elements_[0]);
      columns_.is_enlarged &= lane == 0 || columns_.first[lane] <= columns_.first[lane - 1] + 1;
    }
  }

  /// For so many classes from the start of a row. Says whether the strip is tame.
  bool stretch(const core::Offsets& row, std::int64_t classes, Real* strip) {
    const core::Offsets step{axis_.step.input};
    const std::int64_t pitch = is_sparse() ? 2 * kStripWidth + kLine : core::round_up(span_, kLine);
    if (!is_sparse())
      reader_.read(row.moved(step, elements_[0]), {span_, step}, {classes, class_step_}, rows_,
                   pitch);
    for (std::int64_t lane = 0; is_sparse() && lane < kStripWidth; ++lane) {
      reader_.read(row.moved(step, elements_[lane]), {columns_.weight[lane] != 0 ? 2 : 1, step},
                   {classes, class_step_}, rows_ + 2 * lane, pitch);
    }
    return stretch_({rows_, pitch, classes}, columns_, strip);
  }

 private:
  static constexpr std::int64_t kLine = kCacheLine / sizeof(Real);
  static constexpr std::int64_t kWidestSpan = 8 * kStripWidth;

  /// Then only each output's own two elements are read.
  bool is_sparse() const { return span_ > kWidestSpan; }

  const core::ResizeAxis& axis_;
  core::Offsets class_step_;
  decltype(StripKernels<Real>::stretch) stretch_;
  FloatReader<Real> reader_;
  Real* rows_;
  std::array<std::int64_t, kStripWidth> elements_{};
  StripColumns<Real> columns_{};
  std::int64_t span_ = 0;
};

}  // namespace argpeak::cpu
