// Tells JavaScript which arguments an operation takes, so that they are listed only in its bind().
#pragma once

#include <optional>
#include <span>
#include <string>
#include <type_traits>

#include "argpeak/argpeak.h"
#include "core/choices.h"
#include "results.h"

namespace argpeak::web {

/// Adds an item to a JSON array or object that is still open.
inline void append_item(std::string& json, const std::string& item) {
  if (json.back() != '[' && json.back() != '{') json += ',';
  json += item;
}

inline std::string json_array_of(std::span<const char* const> names) {
  std::string json = "[";
  for (const char* name : names) append_item(json, core::message("\"", name, "\""));
  return json + "]";
}

/// The function in package/spelling.ts that writes an argument of this C++ type.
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

/// Writes each argument as JSON, in the form of `Parameter` in package/native.ts.
class Describer {
 public:
  /// An argument that the caller may give in the object of options.
  void option(auto&&... argument) { add("option", argument...); }
  /// One that the caller must give there.
  void required(auto&&... argument) { add("required", argument...); }
  /// One that comes before the options.
  void positional(auto&&... argument) { add("positional", argument...); }

  std::string json() const { return json_ + "]"; }

 private:
  template <typename T>
  void add(const char* role, const char* name, const T& /*field*/,
           const char* spelling = spelling_of(std::type_identity<T>())) {
    std::span<const char* const> choices;
    if constexpr (std::is_enum_v<T> && !std::is_same_v<T, DType>) choices = core::kNames<T>;
    // In Python `axis=None` means all axes, so null must not stand for a default of one axis.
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
