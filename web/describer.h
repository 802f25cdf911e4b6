// Describes an operation's arguments to JavaScript, as JSON. Each operation in operations.cc has a
// bind() function, which calls option(), required() or positional() for each of its arguments.
// Passing it a Describer collects that list, so the JavaScript side needs no list of its own.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <type_traits>

#include "argpeak/argpeak.h"
#include "core/choices.h"
#include "results.h"

namespace argpeak::web {

/// Appends an item to the text of a JSON array or object whose closing bracket has not been written
/// yet, after a comma unless it is the first item.
inline void append_item(std::string& json, const std::string& item) {
  if (json.back() != '[' && json.back() != '{') json += ',';
  json += item;
}

inline std::string json_array_of(std::span<const char* const> names) {
  std::string json = "[";
  for (const char* name : names) append_item(json, core::message("\"", name, "\""));
  return json + "]";
}

/// Returns the spelling for an argument of the C++ type T. A spelling is the name of the function
/// in package/spelling.ts that checks such an argument, and encodes it as numbers for the C++ side.
template <typename T>
constexpr const char* spelling_of(std::type_identity<T> /*type*/) {
  if constexpr (std::is_enum_v<T>) return std::is_same_v<T, DType> ? "dtype" : "choice";
  if (std::is_same_v<T, bool> || std::is_same_v<T, Flag>) return "flag";
  if (std::is_same_v<T, std::int64_t>) return "integer";
  if (std::is_same_v<T, double>) return "real";
  if (std::is_same_v<T, Setting>) return "setting";
  if (std::is_same_v<T, Quantiles>) return "quantiles";
  if (std::is_same_v<T, Rectangle>) return "numbers";
  if (std::is_same_v<T, Number>) return "exact";
  if (std::is_same_v<T, Axes>) return "axes";
  if (std::is_same_v<T, PerAxis>) return "perAxis";
  if (std::is_same_v<T, Padding>) return "padding";
  if (std::is_same_v<T, Device>) return "device";
  if (std::is_same_v<T, View>) return "tensor";
  if (std::is_same_v<T, Over>) return "over";
  if (std::is_same_v<T, Results>) return "out";
  return "unknown";
}

template <typename T>
constexpr const char* spelling_of(std::type_identity<std::optional<T>> /*type*/) {
  return spelling_of(std::type_identity<T>());
}

/// Builds a JSON array with an object for each argument that bind() lists. `Parameter` in
/// package/native.ts gives the form of those objects.
class Describer {
 public:
  /// Lists an argument that the JavaScript caller may give in the options object, such as `axis` in
  /// max(x, {axis: 0}).
  void option(auto&&... argument) { add("option", argument...); }
  /// Lists an argument that the caller must give in the options object, such as topk's `k`.
  void required(auto&&... argument) { add("required", argument...); }
  /// Lists an argument that is passed by position, before the options object, such as `x`.
  void positional(auto&&... argument) { add("positional", argument...); }

  std::string json() const { return json_ + "]"; }

 private:
  template <typename T>
  void add(const char* role, const char* name, const T& /*field*/,
           const char* spelling = spelling_of(std::type_identity<T>())) {
    std::span<const char* const> choices;
    if constexpr (std::is_enum_v<T> && !std::is_same_v<T, DType>) choices = core::kNames<T>;
    // Passing null usually selects an option's default, but a plain integer refuses null. Otherwise
    // topk's `axis: null` would select the last axis, where a reader who knows Python's `axis=None`
    // would expect all axes.
    const bool takes_null = !std::is_same_v<T, std::int64_t>;
    add_item(role, name, spelling, choices, takes_null);
  }

  [[gnu::noinline]] void add_item(const char* role, const char* name, const char* spelling,
                                  std::span<const char* const> choices, bool takes_null) {
    append_item(json_,
                core::message(R"({"name":")", name, R"(","role":")", role, R"(","spelling":")",
                              spelling, R"(","choices":)", json_array_of(choices),
                              R"(,"takesNull":)", takes_null ? "true}" : "false}"));
  }

  std::string json_ = "[";
};

}  // namespace argpeak::web
