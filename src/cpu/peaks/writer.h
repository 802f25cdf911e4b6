// Writes the results of a search for peaks: the value of each element that was found, and a row of
// its coordinates. An element is identified by its place, which is its position when the input is
// counted in C (row-major) order. A key is an integer made from an element so that the better
// element has the larger key (core/key.h).
#pragma once

#include <array>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "argpeak/select.h"
#include "core/arithmetic.h"
#include "core/select_plan.h"

namespace argpeak::cpu {

inline Peaks new_peaks(const core::SearchPlan& plan, std::int64_t count) {
  return {Tensor(plan.input.dtype, count), Tensor(plan.index_dtype, {count, plan.axes.size()})};
}

/// Writes one row of the results for each peak, starting at row `row`. T is an integer type of the
/// same size as an element, and Index is one of the same size as a coordinate.
template <typename T, typename Index>
class PeakWriter {
 public:
  PeakWriter(const core::SearchPlan& plan, const Peaks& results, std::int64_t row)
      : plan_(plan),
        key_(*plan.key),
        kind_(plan.key->kind),
        last_(plan.axes.size() - 1),
        values_(static_cast<T*>(results.values.data()) + row),
        coordinates_(static_cast<Index*>(results.coordinates.data()) +
                     row * std::ssize(plan.axes)) {
    for (std::size_t axis = 1; axis <= last_; ++axis)
      lengths_[axis] = core::Divisor(plan.axes[axis].length);
  }

  /// Writes the rows of many elements. for_each_place(visit) must call visit(place) for each of
  /// them, in increasing order of place. Elements on the same line of the input then share the
  /// divisions that find their leading coordinates. The values are read from the input.
  template <typename ForEachPlace>
  void write_in_order(const ForEachPlace& for_each_place) {
    // The members are copied to locals. The compiler cannot prove that a store to the results
    // leaves the members unchanged, so it would otherwise load them again after each store.
    const core::Loop line = plan_.axes[last_];
    const std::size_t last = last_;
    const core::ScalarKey<T> key = key_;
    T* values = values_;
    Index* coordinates = coordinates_;
    std::array<Index, kMaxRank> leading{};
    const std::byte* first = nullptr;
    std::int64_t start = -line.length;
    for_each_place([&](std::int64_t place) {
      if (place >= start + line.length) {
        start = place - place % line.length;
        locate(start, leading.data());
        first = address_of(leading.data());
      }
      // The first coordinate is copied separately from the loop below. If the loop copied them all,
      // the compiler would turn it into a call of memcpy, which is slow for so few bytes.
      if (last > 0) *coordinates++ = leading[0];
      for (std::size_t axis = 1; axis < last; ++axis) *coordinates++ = leading[axis];
      *coordinates++ = static_cast<Index>(place - start);
      *values++ = key.result(kind_, core::load<T>(first + (place - start) * line.step.input));
    });
    values_ = values;
    coordinates_ = coordinates;
  }

  /// Writes the row of one element. Successive calls may give places in any order. The value is
  /// decoded from `key`, which avoids a random access to the input. Only a float zero is read from
  /// the input, because -0 and +0 may share a key. Adding a float's bits to themselves drops the
  /// sign bit, so the sum is 0 for exactly those two.
  [[gnu::always_inline]] void write(std::int64_t place, std::int64_t key) {
    locate(place, coordinates_);
    const T value = key_.decode(kind_, static_cast<T>(key));
    const bool is_zero = kind_ == core::KeyKind::floating && core::wrapping_add(value, value) == 0;
    *values_++ = is_zero ? core::load<T>(address_of(coordinates_)) : value;
    coordinates_ += last_ + 1;
  }

 private:
  void locate(std::int64_t place, Index* coordinates) const {
    for (std::size_t axis = last_; axis > 0; --axis) {
      const std::int64_t outer = lengths_[axis].take(place);
      coordinates[axis] = static_cast<Index>(std::exchange(place, outer));
    }
    coordinates[0] = static_cast<Index>(place);
  }

  const std::byte* address_of(const Index* coordinates) const {
    const std::byte* element = plan_.input.data();
    for (std::size_t axis = 0; axis <= last_; ++axis) {
      const auto coordinate = static_cast<std::make_unsigned_t<Index>>(coordinates[axis]);
      element += static_cast<std::int64_t>(coordinate) * plan_.axes[axis].step.input;
    }
    return element;
  }

  const core::SearchPlan& plan_;
  core::ScalarKey<T> key_;
  core::KeyKind kind_;
  std::size_t last_;
  T* values_;
  Index* coordinates_;
  std::array<core::Divisor, kMaxRank> lengths_;
};

/// Calls use(writer) with the PeakWriter for the plan's element and coordinate types.
template <typename Use>
void with_writer(const core::SearchPlan& plan, const Peaks& results, std::int64_t row,
                 const Use& use) {
  core::with_width(plan.input.width, [&](auto element) {
    core::with_width(size_of(plan.index_dtype), [&](auto index) {
      use(PeakWriter<decltype(element), decltype(index)>(plan, results, row));
    });
  });
}

}  // namespace argpeak::cpu
