// Integer helpers for sizes, and access to elements at any address.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "core/dtype.h"

namespace argpeak::core {

/// For a >= 0 and b > 0. Never overflows.
constexpr std::int64_t divide_up(std::int64_t a, std::int64_t b) {
  return a <= b ? std::int64_t{a != 0} : (a - 1) / b + 1;
}

constexpr std::int64_t round_up(std::int64_t a, std::int64_t multiple) {
  return divide_up(a, multiple) * multiple;
}

template <typename T>
T load(const std::byte* address) {
  T value;
  std::memcpy(&value, address, sizeof(T));
  return value;
}

template <typename T>
void store(std::byte* address, T value) {
  std::memcpy(address, &value, sizeof(T));
}

/// Into an integer of `width` bytes. -1 becomes all ones.
inline void store_index(std::byte* address, std::int64_t width, std::int64_t index) {
  with_width(width, [&](auto zero) { store(address, static_cast<decltype(zero)>(index)); });
}

}  // namespace argpeak::core
