// Some options take one of a few names, such as ties="first", and are enums in C++. This file lists
// each enum's names, for parsing and for error messages, and checks that an enum's value is valid.
#pragma once

#include <array>
#include <span>
#include <string_view>

#include "argpeak/quantile.h"
#include "argpeak/select.h"
#include "core/message.h"

namespace argpeak::core {

// The tables are in an unnamed namespace because GCC would otherwise export them from the library,
// whatever -fvisibility says.
namespace {

/// The name of each of the enum's values, in the order of those values.
template <typename Enum>
inline constexpr auto kNames = nullptr;
template <>
[[maybe_unused]] inline constexpr std::array kNames<Order>{"max", "min", "absmax", "absmin"};
template <>
[[maybe_unused]] inline constexpr std::array kNames<Nan>{"propagate", "omit"};
template <>
[[maybe_unused]] inline constexpr std::array kNames<Ties>{"first", "last"};
template <>
[[maybe_unused]] inline constexpr std::array kNames<Layout>{"channels_first", "channels_last"};
template <>
[[maybe_unused]] inline constexpr std::array kNames<Index>{"plane", "sample", "tensor", "window"};
template <>
[[maybe_unused]] inline constexpr std::array kNames<QuantileMethod>{"linear", "lower", "higher",
                                                                    "nearest", "midpoint"};
template <>
[[maybe_unused]] inline constexpr std::array kNames<Per>{"plane", "sample"};
template <>
[[maybe_unused]] inline constexpr std::array kNames<Padding::Form>{"valid", "same", "same_lower"};
template <>
[[maybe_unused]] inline constexpr std::array kNames<Backend>{"cpu", "opencl", "cuda", "gl"};

}  // namespace

/// Throws a ValueError that lists the allowed names and quotes what was given.
[[noreturn]] void fail_choice(const char* argument, std::span<const char* const> names,
                              std::string_view given);

template <typename Enum>
void check_choice(const char* argument, Enum value) {
  if (static_cast<std::size_t>(value) >= kNames<Enum>.size())
    fail_choice(argument, kNames<Enum>, message(static_cast<int>(value)));
}

}  // namespace argpeak::core
