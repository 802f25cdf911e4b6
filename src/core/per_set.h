// Arrays that have an entry for each set of logits, such as a server's temperatures. A set finds
// its entry by its ordinal, which is its number in C order among all the sets.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "argpeak/probabilities.h"
#include "core/loops.h"
#include "core/odometer.h"

namespace argpeak::core {

/// Loops over the sets in C order, whose `input` steps lead through one such array.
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

/// The shapes that a setting's array may have.
struct SettingShapes {
  /// The logits' shape without their axis.
  Dims sets;
  /// Whether the result has that axis, at `axis`, as it does for most_likely with k.
  bool result_has_axis;
  std::size_t axis;
};

struct SettingRule {
  const char* name;
  /// It stands for a setting that is left out.
  double absent;
  double least;
  double most;
  bool is_whole;
  /// It completes the sentence "but must be".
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

/// Gives the loops that walk an array in C order.
Loops loops_over(const View& array);

}  // namespace argpeak::core
