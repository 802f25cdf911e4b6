// Sampling settings that may differ from one row of logits to the next, such as a temperature for
// each request to a server. The code calls such a row a set. A set finds its entry in an array by
// its ordinal, which is its number in C order among all the sets.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "argpeak/probabilities.h"
#include "core/loops.h"
#include "core/odometer.h"

namespace argpeak::core {

/// Finds each set's entry in one array, from the shape of the sets and the array's strides.
class SetLayout {
 public:
  SetLayout() = default;
  SetLayout(const Dims& sets, const Dims& strides);

  std::int64_t offset_of(std::int64_t ordinal) const {
    return Odometer(loops_, {}, ordinal).offsets().input;
  }

 private:
  Loops loops_;
};

/// What is needed to tell whether a setting's array has a shape that fits the call.
struct SettingShapes {
  /// The logits' shape without their axis.
  Dims sets;
  /// Whether the result has that axis, at `axis`, as it does for most_likely with k.
  bool result_has_axis;
  std::size_t axis;
};

/// The values that a setting may have, and the words for the error if it has another.
struct SettingRule {
  const char* name;
  /// The value to use if the caller leaves the setting out.
  double absent;
  double least;
  double most;
  bool is_whole;
  /// The allowed values in words, which complete a message such as "top_p is 2, but must be ...".
  const char* allowed;
};

/// One setting's value for every set. An array is checked and copied, so another thread cannot
/// change it during the call.
class SetValues {
 public:
  /// Throws if the setting breaks the rule, and names the entry that does.
  SetValues(const Setting& setting, const SettingRule& rule, const SettingShapes& shapes);

  bool is_same_for_all() const { return entries_.empty(); }
  double of(std::int64_t ordinal) const {
    return is_same_for_all() ? common_ : entries_[layout_.offset_of(ordinal)];
  }

  /// Whether test(value) holds for any set.
  template <typename Test>
  bool any(const Test& test) const {
    return is_same_for_all() ? test(common_) : std::any_of(entries_.begin(), entries_.end(), test);
  }

 private:
  double common_;
  std::vector<double> entries_;
  SetLayout layout_;
};

/// Spells the place of an array's entry as Python does, such as "[2, 0]". It is empty at rank 0.
std::string subscript_of(const Dims& shape, std::int64_t flat_position);

/// Returns the loops that walk an array in C order.
Loops loops_over(const View& array);

}  // namespace argpeak::core
