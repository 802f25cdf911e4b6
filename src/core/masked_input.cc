// Implements MaskedInput (see requests.h), which pairs a call's input x with its optional `where`
// mask, an array of bools that says which elements compete. The functions here check the mask,
// broadcast it to x's shape, and choose the KeyRule by which x's elements are compared.
#include "argpeak/errors.h"
#include "core/message.h"
#include "core/requests.h"

namespace argpeak::core {

const KeyRule& MaskedInput::key(Order order, Nan nan, bool with_indices) const {
  return flags.is_time ? time_rule(order, nan) : key_rule(x->dtype(), order, nan, with_indices);
}

const KeyRule& MaskedInput::ranking(Order order, Nan nan) const {
  return flags.is_time ? time_rule(order, nan) : ranking_rule(x->dtype(), order, nan);
}

bool MaskedInput::may_lack_winners(Nan nan) const {
  return where != nullptr || (nan == Nan::omit && (flags.is_time || is_float(x->dtype())));
}

void MaskedInput::check(Order order, Outputs outputs, const char* name) const {
  if (flags.is_time && is_abs(order))
    throw TypeError("x holds times, which have only the orders max and min");
  check_apart(outputs, name, *x);
  if (where == nullptr) return;
  if (where->dtype() != DType::boolean)
    fail<TypeError>("where has dtype ", where->dtype(), ", but must be bool");
  bool broadcasts = where->rank() <= x->rank();
  for (std::size_t i = 1; broadcasts && i <= where->rank(); ++i) {
    const std::int64_t length = where->shape()[where->rank() - i];
    broadcasts = length == 1 || length == x->shape()[x->rank() - i];
  }
  if (!broadcasts) {
    fail<ValueError>("where has shape ", where->shape(), ", which does not broadcast to that of ",
                     name, ", ", x->shape());
  }
  check_is_with(*x, "where", *where);
  check_apart(outputs, "where", *where);
}

Loop MaskedInput::loop_along(std::size_t axis) const {
  Loop loop{x->shape()[axis], {x->strides()[axis]}};
  if (where == nullptr || axis + where->rank() < x->rank()) return loop;
  const std::size_t own = axis + where->rank() - x->rank();
  if (where->shape()[own] > 1) loop.step.mask = where->strides()[own];
  return loop;
}

Buffers MaskedInput::buffers(Outputs outputs) const {
  Buffers buffers(*x, *outputs[0], second_of(outputs));
  if (where != nullptr) buffers.mask = {*where, flags.where_hides};
  return buffers;
}

}  // namespace argpeak::core
