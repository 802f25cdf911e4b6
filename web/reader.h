// Reads a request's fields, which JavaScript gives by name as the lists of numbers that
// package/spelling.ts makes.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "argpeak/argpeak.h"

namespace argpeak::web {

/// One field at a time, and then the results.
inline std::array<double, 1024> numbers;
inline std::size_t place = 0;

/// Fills `numbers`, unless the field was left out.
bool fetch(const char* name);

inline std::int64_t next() { return static_cast<std::int64_t>(numbers[place++]); }

template <typename T>
void take(T& field) {
  if constexpr (std::is_pointer_v<T>) {
    field = reinterpret_cast<T>(next());  // NOLINT(performance-no-int-to-ptr)
  } else {
    field = static_cast<T>(next());
  }
}

template <typename T>
T taken(T field = {}) {
  take(field);
  return field;
}

template <>
inline void take(Dims& field) {
  for (std::int64_t left = next(); left > 0; --left) field.push_back(next());
}
inline void take(double& field) { field = numbers[place++]; }
inline void take(Flag& field) { field = taken<bool>(); }
inline void take(Axes& field) { field = taken<Dims>(); }
inline void take(PerAxis& field) {
  field = taken<bool>() ? PerAxis(next()) : PerAxis(taken<Dims>());
}
inline void take(Device& field) { field = {taken<Backend>(), taken<int>()}; }

/// The nearest double, and what an integer has beyond it.
inline void take(Number& field) {
  field = numbers[place++];
  field += numbers[place++];
}

inline void take(Padding& field) {
  const auto form = taken<Padding::Form>();
  if (form != Padding::Form::listed) {
    field = form == Padding::Form::same ? Padding::same() : Padding::same_lower();
  } else if (taken<bool>()) {
    field = next();
  } else {
    const auto before = taken<Dims>();
    field = Padding::listed(before, taken<Dims>());
  }
}

/// A tensor's handle, or else 0 and a view of the module's memory.
inline MutableView taken_view() {
  if (const auto* tensor = taken<const Tensor*>()) return *tensor;
  return {taken<void*>(), taken<DType>(), taken<Dims>(), taken<Dims>()};
}

inline void take(std::optional<View>& field) { field = taken_view(); }

template <typename T>
void take(std::optional<T>& field) {
  take(field.emplace());
}

/// A field that was left out keeps its default.
template <typename T>
void read(const char* name, T& field) {
  if (fetch(name)) take(field);
}

template <typename T>
T get(const char* name) {
  T field{};
  read(name, field);
  return field;
}

/// JavaScript has checked that it is there.
inline MutableView get_view(const char* name) {
  fetch(name);
  return taken_view();
}

}  // namespace argpeak::web
