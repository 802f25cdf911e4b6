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

  /// The first of the two elements that each output mixes. They never fall.
  std::array<Position, kStripWidth> first;
  std::array<Real, kStripWidth> weight;
  /// Each output is at most one element on from the one before, so a shuffle can replace a gather.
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
  /// Resizes rows of the input into a strip. It says whether all of the strip's numbers are
  /// ordinary: finite, and too small for any mixture of them to overflow.
  bool (*stretch)(const LogitTile<Real>& rows, const StripColumns<Real>& columns, Real* strip);
  void (*mix)(const StripMixture<Real>& mixture, Real* strip);
  /// Mixes and compares as floats. These strips and all earlier ones must hold ordinary numbers.
  void (*rank_mixture)(const LaneSums<Real>& sums, const StripMixture<Real>& mixture,
                       std::int64_t first_class);
  /// Compares any strip, by exact keys. A lane that has no winner gets -1.
  void (*rank_by_keys)(const LaneSums<Real>& sums, const Real* strip, std::int64_t classes,
                       std::int64_t first_class, const core::KeyRule& rule);
};

template <typename Real>
StripKernels<Real> strip_kernels(Target target);

}  // namespace argpeak::cpu
