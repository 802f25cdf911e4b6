// Resizes ("stretches") rows of the input along the last axis, by linear interpolation. It produces
// one "strip" at a time: kStripWidth adjacent outputs for each of several rows. Each output "mixes"
// two neighbouring input elements, as (1 - weight) * first + weight * second.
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
  /// Normally all the input elements from a strip's first to its last are read in one piece. If the
  /// axis shrinks so much that they number more than this, most would go unused. The strip is then
  /// called "sparse", and only the two elements that each output mixes are read.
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

  /// For each output, the position in the input row of the first of the two elements that it mixes.
  std::array<std::int64_t, kStripWidth> elements{};
  StripColumns<Real> columns{};
  /// How many input elements the strip covers, from the first that it needs to the last, inclusive.
  std::int64_t span = 0;
};

template <typename Real>
class Stretcher {
 public:
  /// Allocates room in `memory` for stretch() to take up to `most_rows` input rows in one call.
  /// `row_step` leads from one of those rows to the next, and `columns` is the axis that is
  /// resized.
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
