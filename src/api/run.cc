#include "api/run.h"

#include "cpu/pool/pool.h"
#include "cpu/reduce/reduce.h"

namespace argpeak::api {

Tensor new_output(const core::Operation& operation, std::size_t i) {
  return {operation.dtype(i), operation.shape(), operation.strides(i)};
}

void run(const core::Reduction& reduction, core::Outputs outputs) {
  if (outputs[0]->size() != 0) cpu::reduce(reduction, outputs);
}

void run(const core::Pooling& pooling, core::Outputs outputs) {
  if (outputs[0]->size() != 0) cpu::pool(pooling, outputs);
}

void run(const core::Unpooling& unpooling, core::Outputs outputs) {
  if (unpooling.indices().size() != 0) cpu::unpool(unpooling, *outputs[0]);
}

}  // namespace argpeak::api
