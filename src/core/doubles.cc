// Converts elements of any type to float64, by choosing the C++ type that matches the DType.
#include "core/doubles.h"

#include <type_traits>

#include "core/arithmetic.h"
#include "core/half.h"

namespace argpeak::core {

void read_doubles(DType dtype, const std::byte* first, std::int64_t step, std::int64_t count,
                  double* numbers) {
  const auto read_as = [&]<typename Element>(Element) {
    // The structs from half.h, such as Float16, have a conversion to float but none to double. A
    // float holds their values exactly, so going through it loses nothing.
    using Exact = std::conditional_t<std::is_class_v<Element>, float, double>;
    for (std::int64_t i = 0; i < count; ++i)
      numbers[i] = static_cast<Exact>(load<Element>(first + i * step));
  };
  if (dtype == DType::float64) return read_as(double{});
  if (dtype == DType::float32) return read_as(float{});
  if (dtype == DType::float16) return read_as(Float16{});
  if (dtype == DType::bfloat16) return read_as(BFloat16{});
  if (dtype == DType::float8_e4m3fn) return read_as(Float8E4M3{});
  if (dtype == DType::float8_e5m2) return read_as(Float8E5M2{});
  if (dtype == DType::boolean) return read_as(Truth{});
  with_width(size_of(dtype), [&](auto zero) {
    is_signed_integer(dtype) ? read_as(zero) : read_as(std::make_unsigned_t<decltype(zero)>{});
  });
}

}  // namespace argpeak::core
