// Seeded tensors with awkward values and layouts, placed against unreadable pages.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <optional>
#include <random>
#include <span>
#include <string>

#include "support/reference.h"

namespace argpeak::test {

class Random {
 public:
  explicit Random(std::uint64_t seed) : engine_(seed) {}

  Bits bits() { return engine_(); }
  /// Both ends included.
  std::int64_t between(std::int64_t low, std::int64_t high) {
    return low + static_cast<std::int64_t>(engine_() % static_cast<Bits>(high - low + 1));
  }
  bool one_in(int n) { return between(1, n) == 1; }

  template <typename Range>
  auto among(const Range& range) {
    return *(std::begin(range) + between(0, std::ssize(range) - 1));
  }
  template <typename T>
  T among(std::initializer_list<T> list) {
    return among(std::span(list));
  }

 private:
  std::mt19937_64 engine_;
};

/// Byte strides, and at which end of its memory a tensor touches the guard page.
struct Placement {
  Dims strides;
  bool ends_at_guard = true;
  /// Bytes left between the tensor and that page, to misalign it.
  std::int64_t slack = 0;
};

Placement c_order(Random& random, DType dtype, const Dims& shape);
/// Permuted, reversed, with gaps, misaligned and, if allowed, broadcast, in any mix.
Placement any_order(Random& random, DType dtype, const Dims& shape, bool may_broadcast);

/// A tensor between two pages that fault when touched. Its bytes start as a fixed pattern.
class Guarded {
 public:
  Guarded(DType dtype, const Dims& shape, const Placement& placement);

  const MutableView& view() const { return view_; }
  /// All that lies between the guard pages, gaps included.
  std::span<std::byte> bytes() const { return bytes_; }

 private:
  MutableView map(DType dtype, const Dims& shape, const Placement& placement);

  std::shared_ptr<std::byte> mapping_;
  std::span<std::byte> bytes_;
  MutableView view_;
};

/// Ties, NaNs of both signs, infinities, zeros, subnormals and integer extremes.
void fill_awkwardly(Random& random, const MutableView& view);

/// It broadcasts to the shape. From none to all of it is true.
Guarded any_mask(Random& random, const Dims& shape);

/// Valid sets of the form with that place in Over, for an axis of that length.
class AnySets {
 public:
  AnySets(Random& random, int form, std::int64_t length);

  Over over;

 private:
  std::optional<Guarded> list_;
};

/// Empty if both hold the same bytes, gaps included; else the first difference.
std::string difference(const Guarded& actual, const Guarded& expected);

std::string describe(const Dims& dims);
std::string describe(const View& view);

}  // namespace argpeak::test
