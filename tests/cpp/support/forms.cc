#include "support/forms.h"

#include <array>

namespace argpeak::test {

std::vector<bool> which_hold_indices(Form form) {
  if (form <= Form::indices) return {form == Form::indices};
  return {form == Form::argminmax, form != Form::minmax};
}

using One = void (*)(const View&, const MutableView&, const ReduceOptions&);
using Two = void (*)(const View&, const MutableView&, const MutableView&, const ReduceOptions&);

void call(Form form, Order order, const View& x, const Views& out, const ReduceOptions& options) {
  constexpr std::array<One, 4> kValues = {max, min, absmax, absmin};
  constexpr std::array<One, 4> kIndices = {argmax, argmin, argabsmax, argabsmin};
  constexpr std::array<Two, 4> kBoth = {max_with_indices, min_with_indices, absmax_with_indices,
                                        absmin_with_indices};
  const auto i = static_cast<std::size_t>(order);
  if (form == Form::values) kValues[i](x, out[0], options);
  if (form == Form::indices) kIndices[i](x, out[0], options);
  if (form == Form::with_indices) kBoth[i](x, out[0], out[1], options);
  if (form == Form::minmax) minmax(x, out[0], out[1], options);
  if (form == Form::argminmax) argminmax(x, out[0], out[1], options);
}

void call_reference(Form form, Order order, const View& x, const Views& out,
                    const ReduceOptions& options) {
  const MutableView* first = &out.front();
  const MutableView* second = &out.back();
  if (form == Form::values) reduce(x, order, options, first, nullptr);
  if (form == Form::indices) reduce(x, order, options, nullptr, first);
  if (form == Form::with_indices) reduce(x, order, options, first, second);
  if (form == Form::minmax) reduce(x, Order::min, options, first, nullptr);
  if (form == Form::minmax) reduce(x, Order::max, options, second, nullptr);
  if (form == Form::argminmax) reduce(x, Order::min, options, nullptr, first);
  if (form == Form::argminmax) reduce(x, Order::max, options, nullptr, second);
}

}  // namespace argpeak::test
