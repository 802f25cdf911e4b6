// Resizes rows of the input along the last axis. It produces a "strip" at a time: kStripWidth
// adjacent outputs for each row. Each output mixes (interpolates between) two neighbouring
// elements.
#pragma once

#include <algorithm>
#include <cstdint>

#include "core/resize_plan.h"
#include "cpu/keys/floats.h"
#include "cpu/resize/strip_kernels.h"

namespace argpeak::cpu {

/// Which elements of an input row one strip of outputs needs, and how it mixes them.
template <typename Real>
struct StripAim {
  /// When an axis shrinks so much that a strip spans more elements than this, only the two beside
  /// each output are read.
  static constexpr std::int64_t kWidestSpan = 8 * kStripWidth;

  /// Works out the elements and weights for `outputs`. If those are fewer than kStripWidth, the
  /// last output is repeated to fill the strip.
  void aim_at(const core::ResizeAxis& axis, core::Range outputs) {
    for (std::int64_t lane = 0; lane < kStripWidth; ++lane) {
      const auto [first, weight] =
          axis.blend_of<Real>(std::min(outputs.begin + lane, outputs.end - 1));
      elements[lane] = first;
      columns.weight[lane] = weight;
    }
    span = elements.back() + (columns.weight.back() != 0 ? 2 : 1) - elements[0];
    columns.is_enlarged = true;
    for (std::int64_t lane = 0; lane < kStripWidth; ++lane) {
      columns.first[lane] = static_cast<typename StripColumns<Real>::Position>(
          is_sparse() ? 2 * lane : elements[lane] - elements[0]);
      columns.is_enlarged &= lane == 0 || columns.first[lane] <= columns.first[lane - 1] + 1;
    }
  }

  bool is_sparse() const { return span > kWidestSpan; }

  /// The first of the two elements that each output mixes.
  std::array<std::int64_t, kStripWidth> elements{};
  StripColumns<Real> columns{};
  /// The number of elements from the first that the strip needs to the last.
  std::int64_t span = 0;
};

template <typename Real>
class Stretcher {
 public:
  /// stretch() can then take up to `most_rows` rows of the input at a time, which are `row_step`
  /// apart.
  Stretcher(const core::Buffers& buffers, const core::ResizeAxis& columns,
            const core::Offsets& row_step, std::int64_t most_rows, Target target, Arena& memory)
      : reader(buffers, target),
        step_{columns.step.input},
        row_step_{row_step.input},
        stretch_(strip_kernels<Real>(target).stretch),
        rows_(memory.zeros<Real>(most_rows * (StripAim<Real>::kWidestSpan + 2 * kLine) +
                                 kSpareKeys)) {}

  /// Resizes `count` rows into `strip`, starting with the one at `row`. Returns true if all the
  /// results are "ordinary": finite, and too small to overflow when they are interpolated further.
  bool stretch(const StripAim<Real>& aim, const core::Offsets& row, std::int64_t count,
               Real* strip) {
    const core::Loop rows{count, row_step_};
    const std::int64_t pitch =
        aim.is_sparse() ? 2 * kStripWidth + kLine : core::round_up(aim.span, kLine);
    if (!aim.is_sparse())
      reader.read(row.moved(step_, aim.elements[0]), {aim.span, step_}, rows, rows_, pitch);
    for (std::int64_t lane = 0; aim.is_sparse() && lane < kStripWidth; ++lane) {
      const core::Loop taps{aim.columns.weight[lane] != 0 ? 2 : 1, step_};
      reader.read(row.moved(step_, aim.elements[lane]), taps, rows, rows_ + 2 * lane, pitch);
    }
    return stretch_({rows_, pitch, count}, aim.columns, strip);
  }

  FloatReader<Real> reader;

 private:
  static constexpr std::int64_t kLine = kCacheLine / sizeof(Real);

  core::Offsets step_;
  core::Offsets row_step_;
  decltype(StripKernels<Real>::stretch) stretch_;
  Real* rows_;
};

}  // namespace argpeak::cpu
