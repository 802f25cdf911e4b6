// Decodes the arguments of a call from JavaScript. They arrive as a request: an array of doubles
// that package/spelling.ts has written. Each operation's bind() in operations.cc lists its
// arguments by calling a Reader, which stores each one in the C++ field that bind() passes.
#pragma once

#include <cstdint>
#include <optional>
#include <type_traits>
#include <vector>

#include "argpeak/argpeak.h"
#include "results.h"

namespace argpeak::web {

/// A request starts with one number for each of the operation's arguments, in the order in which
/// bind() lists them. That number is the position in the request where the argument's value starts.
/// It is 0 if the caller left the argument out, and the field then keeps its default. The Reader
/// ignores the names that bind() passes, which are there for describer.h.
class Reader {
 public:
  explicit Reader(const double* request) : request_(request), next_start_(request) {}

  template <typename T>
  void option(const char* /*name*/, T& field, const char* /*spelling*/ = nullptr) {
    if (seek_next_argument()) take(field);
  }

  // Required and positional arguments are read just like options, because JavaScript has already
  // checked that the caller gave them.
  void required(auto&&... argument) { option(argument...); }
  void positional(auto&&... argument) { option(argument...); }

 private:
  bool seek_next_argument() {
    const auto start = static_cast<std::size_t>(*next_start_++);
    next_ = request_ + start;
    return start != 0;
  }

  template <typename T>
  T taken() {
    T field;
    take(field);
    return field;
  }

  template <typename T>
    requires std::is_integral_v<T> || std::is_enum_v<T>
  void take(T& field) {
    field = static_cast<T>(static_cast<std::int64_t>(*next_++));
  }

  template <typename T>
  void take(T*& field) {
    field = reinterpret_cast<T*>(taken<std::uintptr_t>());  // NOLINT(performance-no-int-to-ptr)
  }

  template <typename T>
  void take(std::optional<T>& field) {
    take(field.emplace());
  }

  void take(double& field) { field = *next_++; }
  void take(Flag& field) { field = taken<bool>(); }
  void take(Axes& field) { field = taken<Dims>(); }
  void take(Device& field) { field = {taken<Backend>(), taken<int>()}; }

  void take(Dims& field) {
    for (auto left = taken<int>(); left > 0; --left) field.push_back(taken<std::int64_t>());
  }

  void take(std::vector<double>& field) {
    const View list = taken_view();
    const auto* const first = static_cast<const double*>(list.data());
    field.assign(first, first + list.size());
  }

  void take(Rectangle& field) { field = taken<std::vector<double>>(); }

  void take(Quantiles& field) {
    const bool is_bare = taken<bool>();
    field = is_bare ? Quantiles(taken<double>()) : Quantiles(taken<std::vector<double>>());
  }

  void take(Setting& field) {
    const bool is_bare = taken<bool>();
    field = is_bare ? Setting(taken<double>()) : Setting(taken_view());
  }

  void take(PerAxis& field) {
    const bool is_bare = taken<bool>();
    field = is_bare ? PerAxis(taken<std::int64_t>()) : PerAxis(taken<Dims>());
  }

  /// Reads a number that is sent as the sum of two doubles, since one double cannot hold every
  /// 64-bit integer. The first is the nearest double, and the second is the remainder, which is
  /// often 0.
  void take(Number& field) {
    field = taken<double>();
    field += taken<double>();
  }

  void take(Padding& field) {
    const auto form = taken<Padding::Form>();
    if (form != Padding::Form::listed) {
      field = form == Padding::Form::same ? Padding::same() : Padding::same_lower();
    } else if (const bool is_bare = taken<bool>(); is_bare) {
      field = taken<std::int64_t>();
    } else {
      const auto before = taken<Dims>();
      field = Padding::listed(before, taken<Dims>());
    }
  }

  /// Reads a tensor. The first number is a pointer to a Tensor, if JavaScript passed one that the
  /// module holds for it (a DeviceArray). Otherwise the first number is 0, and it is followed by an
  /// address in the module's memory, a type, a shape and strides.
  template <std::derived_from<View> AnyView>
  void take(std::optional<AnyView>& field) {
    if (const auto* tensor = taken<const Tensor*>()) {
      field.emplace(*tensor);
      return;
    }
    auto* const data = taken<void*>();
    const auto dtype = taken<DType>();
    const auto shape = taken<Dims>();
    field.emplace(data, dtype, shape, taken<Dims>());
  }

  View taken_view() { return *taken<std::optional<View>>(); }

  /// Reads the option `over`, which cuts an axis into sets of elements with a result for each. The
  /// first number is the index of an alternative in the std::variant Over, whose fields follow.
  void take(Over& field) {
    switch (taken<int>()) {
      case 1:
        field = Blocks{taken<std::int64_t>()};
        break;
      case 2:
        field = Offsets{taken_view()};
        break;
      case 3:
        field = Labels{taken_view()};
        if (const bool has_count = taken<bool>(); has_count) take(std::get<Labels>(field).count);
        break;
      case 4:
        field = Rolling{taken<std::int64_t>(), taken<bool>()};
        break;
      case 5:
        field = Running{};
        break;
      default:
        field = Ranges{taken_view(), taken_view()};
    }
  }

  void take(Results& field) {
    for (auto left = taken<int>(); left > 0; --left) take(field.add_callers_output());
  }

  const double* request_;
  const double* next_start_;
  const double* next_ = nullptr;
};

}  // namespace argpeak::web
