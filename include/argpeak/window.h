// How pooling windows lie on a tensor. docs/pooling.md defines each term.
#pragma once

#include <concepts>
#include <cstdint>
#include <initializer_list>

#include "argpeak/dims.h"

namespace argpeak {

/// `3` for every spatial axis, or one entry for each: `{3}`, `{3, 5}` or a container.
class PerAxis {
 public:
  /// The option's default.
  PerAxis() = default;

  template <std::integral T>
  PerAxis(T all) : is_bare_(true), entries_(all) {}

  template <std::integral T>
  PerAxis(std::initializer_list<T> entries) : entries_(entries) {}

  template <std::integral A, std::integral B, std::integral... Rest>
  PerAxis(A first, B second, Rest... rest) : entries_(first, second, rest...) {}

  template <detail::IntegerRange Range>
  PerAxis(const Range& entries) : entries_(entries) {}

  bool is_bare() const { return is_bare_; }
  const Dims& entries() const { return entries_; }

 private:
  bool is_bare_ = false;
  Dims entries_;
};

/// `1` all round, one entry for each axis as in `{1, 2}` or `{{0, 1}, {0, 1}}`, or a named form.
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

  /// For a number of axes that is known only at run time.
  static Padding listed(const Dims& before, const Dims& after) {
    Padding padding;
    padding.before_ = before;
    padding.after_ = after;
    return padding;
  }

  static Padding valid() { return 0; }
  /// Gives ceil(length / stride) windows. An odd cell goes after the input.
  static Padding same() { return named(Form::same); }
  /// The same, with an odd cell before it.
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

/// The logical order of the axes. The strides may be anything.
enum class Layout : std::uint8_t { channels_first, channels_last };

/// What an index counts within, in C order.
enum class Index : std::uint8_t {
  plane,   ///< The spatial axes.
  sample,  ///< The spatial axes and the channel axis.
  tensor,  ///< The whole input.
  window,  ///< The window's taps, padded ones included.
};

}  // namespace argpeak
