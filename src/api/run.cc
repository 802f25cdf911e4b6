#include "api/run.h"

#include "cpu/reduce/reduce.h"

namespace argpeak::api {

void run(const core::Reduction& reduction, core::Outputs outputs) {
  if (outputs[0]->size() != 0) cpu::reduce(reduction, outputs);
}

}  // namespace argpeak::api
