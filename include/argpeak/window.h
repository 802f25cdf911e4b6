// The types of the options that say how pooling windows lie on a tensor, and what a pooling's
// indices mean. The spatial axes are the 1 to 3 axes along which the windows slide, such as height
// and width. A window's winner is its best element. docs/pooling.md defines each term in full.
#pragma once

#include <concepts>
#include <cstdint>
#include <initializer_list>

#include "argpeak/dims.h"

namespace argpeak {

/// An option with a number for each spatial axis, such as a kernel's size. Write `3` to use one
/// number for every axis, or give an entry for each, as in `{3}`, `{3, 5}` or a container.
class PerAxis {
 public:
  /// Leaves the option out, so that it takes its default.
  PerAxis() = default;

  template <std::integral T>
  PerAxis(T all) : is_bare_(true), entries_(all) {}

  template <std::integral T>
  PerAxis(std::initializer_list<T> entries) : entries_(entries) {}

  template <std::integral A, std::integral B, std::integral... Rest>
  PerAxis(A first, B second, Rest... rest) : entries_(first, second, rest...) {}

  template <detail::IntegerRange Range>
  PerAxis(const Range& entries) : entries_(entries) {}

  /// Whether this is one number for every axis, such as `3`, rather than a list, such as `{3}`.
  bool is_bare() const { return is_bare_; }
  const Dims& entries() const { return entries_; }

 private:
  bool is_bare_ = false;
  Dims entries_;
};

/// The padding around a pooling's input. `1` pads every side by 1. `{1, 2}` pads both sides of the
/// first spatial axis by 1, and both sides of the second by 2. `{{0, 1}, {0, 1}}` gives (before,
/// after) for each axis. valid(), same() and same_lower() choose the amounts for you.
class Padding {
 public:
  enum class Form : std::uint8_t { listed, same, same_lower };

  struct Sides {
    Sides(std::int64_t both) : before(both), after(both) {}
    Sides(std::int64_t first, std::int64_t last) : before(first), after(last) {}
    std::int64_t before;
    std::int64_t after;
  };

  Padding(std::int64_t all = 0) : before_(all), after_(all) {}

  Padding(std::initializer_list<Sides> axes) {
    Dims before;
    Dims after;
    for (const Sides& sides : axes) {
      before.push_back(sides.before);
      after.push_back(sides.after);
    }
    *this = listed(before, after);
  }

  /// Makes a padding from two lists, for a number of axes that is known only at run time.
  static Padding listed(const Dims& before, const Dims& after) {
    Padding padding;
    padding.before_ = before;
    padding.after_ = after;
    return padding;
  }

  /// Adds no padding.
  static Padding valid() { return 0; }
  /// Pads just enough to give ceil(length / stride) windows, half on each side. If the total is
  /// odd, the extra cell goes after the input.
  static Padding same() { return named(Form::same); }
  /// Pads as same() does, but the extra cell goes before the input.
  static Padding same_lower() { return named(Form::same_lower); }

  Form form() const { return form_; }
  const PerAxis& before() const { return before_; }
  const PerAxis& after() const { return after_; }

 private:
  static Padding named(Form form) {
    Padding padding;
    padding.form_ = form;
    return padding;
  }

  Form form_ = Form::listed;
  PerAxis before_;
  PerAxis after_;
};

/// Says whether the channel axis comes before or after the spatial axes in the shape. It says
/// nothing about the order in memory: the strides may be anything.
enum class Layout : std::uint8_t { channels_first, channels_last };

/// Says what a pooling's indices mean. Each is the winner's flat position, in C order, within:
enum class Index : std::uint8_t {
  plane,   ///< Its plane, which is the spatial axes.
  sample,  ///< Its sample, which is the spatial axes and the channel axis.
  tensor,  ///< The whole input.
  window,  ///< Its window, counting the positions that lie in the padding too.
};

}  // namespace argpeak
