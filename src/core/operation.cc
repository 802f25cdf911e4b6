#include "core/operation.h"

#include "argpeak/errors.h"
#include "core/layout.h"
#include "core/message.h"

namespace argpeak::core {

Dims Operation::strides(std::size_t output) const {
  return follows_input_ ? strides_like(*input_, shape_, size_of(dtypes_[output])) : Dims();
}

void Operation::add_output(DType dtype, Outputs outputs) {
  count_elements(shape_, size_of(dtype));
  if (!outputs.empty()) {
    check_place(output_name(outputs, output_count_), *outputs[output_count_]);
    check_output(outputs, output_count_, shape_, dtype);
  }
  dtypes_[output_count_++] = dtype;
}

void Operation::choose_device(const std::optional<Device>& device) {
  const Queue& queue = input_->memory().queue;
  if (!device || *device == queue.device()) return;
  if (!queue.is_host()) {
    fail<ValueError>("device is '", device->name(), "', but the input is on '",
                     queue.device().name(),
                     "': leave device out, or move the input with to_device()");
  }
  destination_ = Queue(*device);
}

void Operation::check_place(const char* name, const View& view) const {
  const Queue& own = view.memory().queue;
  const Queue& wanted = input_->memory().queue;
  if (own.device() != wanted.device()) {
    fail<ValueError>(name, " is on '", own.device().name(), "', but must be with the input, on '",
                     wanted.device().name(), "'");
  }
  if (own.handle() != wanted.handle())
    fail<ValueError>(name, " must be on the same queue or stream as the input");
}

}  // namespace argpeak::core
