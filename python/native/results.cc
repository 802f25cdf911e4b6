#include "results.h"

#include <utility>

#include "arguments.h"
#include "numpy.h"

namespace argpeak::python {

Delivery::Delivery(nb::handle input, nb::handle out) : input_(input), is_given_(!out.is_none()) {
  if (!is_given_) return;
  const core::Outputs all(pointers_.data(), nb::len(out));
  for (; count_ < all.size(); ++count_) {
    const char* name = core::output_name(all, count_);
    pointers_.at(count_) = &views_.at(count_).emplace(view_of(name, out[count_], true));
  }
}

void Delivery::add(const View& x, const core::Results& results) {
  const std::size_t i = count_++;
  if (!is_ndarray(input_)) {
    const Tensor tensor = api::new_output(x, results, i);
    arrays_[i] = nb::cast(tensor, nb::rv_policy::copy);
    pointers_[i] = &views_[i].emplace(tensor);
  } else if (results.shape.empty()) {
    pointers_[i] = &views_[i].emplace(&scalars_[i], results.dtypes[i], results.shape);
  } else {
    arrays_[i] = new_ndarray(results.dtypes[i], results.shape, results.strides(x, i), input_);
    pointers_[i] = &views_[i].emplace(view_of_ndarray("out", arrays_[i], true));
  }
}

nb::object Delivery::object(std::size_t i) {
  if (arrays_[i].is_valid()) return std::move(arrays_[i]);
  return new_scalar(pointers_[i]->dtype(), &scalars_[i], input_);
}

nb::object Delivery::objects() {
  if (is_given_) return nb::none();
  if (count_ == 1) return object(0);
  return nb::make_tuple(object(0), object(1));
}

}  // namespace argpeak::python
