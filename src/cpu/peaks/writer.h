// Writes the value and the coordinates of each element that a search has found.
#pragma once

#include <array>
#include <cstdint>

#include "argpeak/select.h"
#include "core/arithmetic.h"
#include "core/select_plan.h"

namespace argpeak::cpu {

inline Peaks new_peaks(const core::SearchPlan& plan, std::int64_t count) {
  return {Tensor(plan.input.dtype, count), Tensor(plan.index_dtype, {count, plan.axes.size()})};
}

/// Fills the results from one row on. T and Index are as wide as an element and a coordinate.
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
                     row * std::ssize(plan.axes)) {}

  /// Of the element with that place in C order.
  void write(std::int64_t place) { *values_++ = key_.result(kind_, core::load<T>(locate(place))); }

  /// The same, without a read from a far part of the input. Only a zero's key leaves a doubt.
  void write(std::int64_t place, std::int64_t key) {
    const std::byte* element = locate(place);
    const T value = key_.decode(kind_, static_cast<T>(key));
    const bool is_zero = kind_ == core::KeyKind::floating && core::wrapping_add(value, value) == 0;
    *values_++ = is_zero ? core::load<T>(element) : value;
  }

 private:
  /// Writes the coordinates.
  const std::byte* locate(std::int64_t place) {
    const core::Loop& line = plan_.axes[last_];
    if (line_ == nullptr || static_cast<std::uint64_t>(place - line_start_) >=
                                static_cast<std::uint64_t>(line.length)) {
      std::int64_t rest = place / line.length;
      line_start_ = rest * line.length;
      line_ = plan_.input.data();
      for (std::size_t axis = last_; axis-- > 0;) {
        const std::int64_t outer = axis == 0 ? 0 : rest / plan_.axes[axis].length;
        const std::int64_t coordinate = rest - outer * plan_.axes[axis].length;
        leading_[axis] = static_cast<Index>(coordinate);
        line_ += coordinate * plan_.axes[axis].step.input;
        rest = outer;
      }
    }
    // The first is apart, or the loop would become a call of memcpy.
    if (last_ > 0) *coordinates_++ = leading_[0];
    for (std::size_t axis = 1; axis < last_; ++axis) *coordinates_++ = leading_[axis];
    *coordinates_++ = static_cast<Index>(place - line_start_);
    return line_ + (place - line_start_) * line.step.input;
  }

  const core::SearchPlan& plan_;
  core::ScalarKey<T> key_;
  core::KeyKind kind_;
  std::size_t last_;
  T* values_;
  Index* coordinates_;
  /// The line along the last axis that the last element was in.
  const std::byte* line_ = nullptr;
  std::int64_t line_start_ = 0;
  std::array<Index, kMaxRank> leading_;
};

/// Calls use(writer).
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
