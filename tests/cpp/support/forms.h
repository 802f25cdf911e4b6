// Every form of reduction, in the library and in the reference.
#pragma once

#include <cstdint>
#include <vector>

#include "support/reference.h"

namespace argpeak::test {

using Views = std::vector<MutableView>;

/// The last two ignore the order.
enum class Form : std::uint8_t { values, indices, with_indices, minmax, argminmax };

/// For each output of the form.
std::vector<bool> which_hold_indices(Form form);

inline DType value_dtype(DType dtype, Order order) {
  return order >= Order::absmax ? magnitude_of(dtype) : dtype;
}

void call(Form form, Order order, const View& x, const Views& out, const ReduceOptions& options);
void call_reference(Form form, Order order, const View& x, const Views& out,
                    const ReduceOptions& options);

}  // namespace argpeak::test
