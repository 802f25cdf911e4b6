// The kernels of a resized argmax. A strip is one row of kStripWidth outputs, for each of some
// classes, one class after another.
#pragma once

#include <array>
#include <cstdint>

#include "core/key.h"
#include "cpu/softmax/lanes.h"

namespace argpeak::cpu {

inline constexpr std::int64_t kStripWidth = 32;

/// Where a strip's outputs lie in a row of the input.
template <typename Real>
struct StripColumns {
  using Position = typename LaneSums<Real>::Position;

  /// They never fall.
  std::array<Position, kStripWidth> first;
  std::array<Real, kStripWidth> weight;
  /// No output is more than one element beyond the last.
  bool is_enlarged;
};

/// (1 - weight) * first + weight * second, each step rounded.
template <typename Real>
struct StripMixture {
  const Real* first;
  const Real* second;
  Real weight;
  std::int64_t classes;
};

/// `first_class` is the number of the classes that `sums` has seen.
template <typename Real>
struct StripKernels {
  /// Makes a strip of rows of the input, and says whether it is tame: finite, and too small for any
  /// mixture to overflow.
  bool (*stretch)(const LogitTile<Real>& rows, const StripColumns<Real>& columns, Real* strip);
  void (*mix)(const StripMixture<Real>& mixture, Real* strip);
  /// For tame strips, and only after such.
  void (*rank_mixture)(const LaneSums<Real>& sums, const StripMixture<Real>& mixture,
                       std::int64_t first_class);
  /// For any strip, by the rule for Reals. A lane that has no winner gets -1.
  void (*rank_by_keys)(const LaneSums<Real>& sums, const Real* strip, std::int64_t classes,
                       std::int64_t first_class, const core::KeyRule& rule);
};

template <typename Real>
StripKernels<Real> strip_kernels(Target target);

}  // namespace argpeak::cpu
