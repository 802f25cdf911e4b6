#include "core/operation.h"

#include "core/layout.h"

namespace argpeak::core {

Dims Operation::strides(std::size_t output) const {
  return follows_input_ ? strides_like(input_, shape_, size_of(dtypes_[output])) : Dims();
}

void Operation::add_output(DType dtype, Outputs outputs) {
  count_elements(shape_, size_of(dtype));
  if (!outputs.empty()) check_output(outputs, output_count_, shape_, dtype);
  dtypes_[output_count_++] = dtype;
}

}  // namespace argpeak::core
