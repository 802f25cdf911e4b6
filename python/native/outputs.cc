#include "results.h"

#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <utility>

#include "api/devices.h"
#include "numpy.h"

namespace argpeak::python {

Delivery::Delivery(nb::handle input, nb::handle out, nb::handle allocate)
    : input_(input), allocate_(allocate), is_given_(!out.is_none()) {
  if (!is_given_) return;
  const core::Outputs all(pointers_.data(), nb::len(out));
  for (; count_ < all.size(); ++count_) {
    const char* name = core::output_name(all, count_);
    pointers_.at(count_) = &views_.at(count_).emplace(view_of(name, out[count_], true));
  }
}

void Delivery::add(const View& x, const core::Results& results) {
  const std::size_t i = count_++;
  if (!allocate_.is_none()) {
    const DType dtype = results.dtypes[i];
    const Dims strides = View(this, dtype, results.shape, results.strides(x, i)).strides();
    const DeviceMemory memory{x.memory().queue,
                              allocate(arrays_[i], dtype, results.shape, strides)};
    pointers_[i] = &views_[i].emplace(memory, dtype, results.shape, strides);
  } else if (!is_ndarray(input_)) {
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

void* Delivery::allocate(nb::object& array, DType dtype, const Dims& shape,
                         const Dims& strides) const {
  const nb::object made = allocate_(std::vector(shape.begin(), shape.end()),
                                    std::vector(strides.begin(), strides.end()), name_of(dtype));
  array = made[0];
  return PyLong_AsVoidPtr(made[1].ptr());
}

void Delivery::lend_scratch(const View& x) {
  api::lend_scratch(x.memory().queue, [&](std::int64_t bytes) {
    return allocate(scratch_, DType::uint8, {bytes}, {1});
  });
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
