// Sampling settings that may differ from one row of logits to the next, such as a temperature for
// each request to a server. The caller gives a setting as one number or as an array. The code calls
// a row of logits a set. A set's ordinal is its number among all the sets, in C order, and is what
// finds the set's entry in the array.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "argpeak/probabilities.h"
#include "core/loops.h"
#include "core/odometer.h"

namespace argpeak::core {

/// Maps a set's ordinal to the offset of its entry in an array. `sets` is the logits' shape without
/// the axis along which a row lies, and `strides` has the array's stride along each of those axes.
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

/// The shapes against which a setting's array is checked.
struct SettingShapes {
  /// The logits' shape without the axis along which a row lies, so that it has one position for
  /// each set.
  Dims sets;
  /// Whether the result keeps the axis along which a row lies, as most_likely's does when it gives
  /// k results for each row. `axis` is that axis's number.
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

/// Holds one setting's value for every set. If the caller gave an array, it is copied as it is
/// checked, so that another thread cannot change the values during the call.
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
