#include "core/dtype.h"

#include <array>

namespace argpeak {

std::string_view name_of(DType dtype) {
  static constexpr std::array<std::string_view, core::kDTypeCount> kNames = {
      "bool",   "int8",   "int16",   "int32",    "int64",   "uint8",  "uint16",
      "uint32", "uint64", "float16", "bfloat16", "float32", "float64"};
  const auto index = static_cast<std::size_t>(dtype);
  return index < kNames.size() ? kNames[index] : "unknown";
}

}  // namespace argpeak
