// Allocates the results of a call, as arrays of the same library as the input, and hands them to
// Python. If the caller passed `out`, those arrays are used instead.

#include "outputs.h"

#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <utility>

#include "api/devices.h"
#include "argpeak/errors.h"
#include "errors.h"
#include "tensors.h"

namespace argpeak::python {
namespace {

void* allocated(nb::handle allocate, nb::object& array, DType dtype, const Dims& shape,
                const Dims& strides) {
  const nb::object made = allocate(std::vector(shape.begin(), shape.end()),
                                   std::vector(strides.begin(), strides.end()), name_of(dtype));
  array = made[0];
  return PyLong_AsVoidPtr(made[1].ptr());
}

/// Wraps the tensor's memory, without a copy, in an array of the same library as the input.
nb::object array_over(const Tensor& tensor, const Input& input) {
  if (is_tensor(input.array)) return tensor_over(tensor);
  const nb::object owner = nb::cast(tensor, nb::rv_policy::copy);
  return is_ndarray(input.array) ? ndarray_over(tensor, owner, input.array) : owner;
}

}  // namespace

void Outputs::take(nb::handle out) {
  is_given_ = true;
  const bool is_tuple = nb::isinstance<nb::tuple>(out);
  const core::Outputs all(pointers_.data(), is_tuple ? nb::len(out) : 1);
  for (; count_ < all.size(); ++count_) {
    arrays_.at(count_) = is_tuple ? out[count_] : nb::borrow(out);
    pointers_[count_] =
        &views_[count_].emplace(view_of(core::output_name(all, count_), arrays_[count_], true));
  }
}

void Outputs::expect(std::size_t count) const {
  if (is_given_ && count != count_) core::fail<ValueError>("out must be ", count, " arrays");
}

void Outputs::add(const Tensor& result, const Input& input) { add(array_over(result, input)); }

void Outputs::add_new(const Input& input, const core::Results& results, nb::handle allocate) {
  const View& x = input.view();
  const std::size_t i = count_++;
  const DType dtype = results.dtypes[i];
  if (allocate.is_valid()) {
    const Dims strides = View(this, dtype, results.shape, results.strides(x, i)).strides();
    const DeviceMemory memory{x.memory().queue,
                              allocated(allocate, arrays_[i], dtype, results.shape, strides)};
    pointers_[i] = &views_[i].emplace(memory, dtype, results.shape, strides);
  } else if (!is_ndarray(input.array)) {
    const Tensor tensor = api::new_output(x, results, i);
    arrays_[i] = array_over(tensor, input);
    pointers_[i] = &views_[i].emplace(tensor);
  } else if (results.shape.empty()) {
    pointers_[i] = &views_[i].emplace(&scalars_[i], dtype, results.shape);
  } else {
    arrays_[i] = new_ndarray(dtype, results.shape, results.strides(x, i), input.array);
    pointers_[i] = &views_[i].emplace(view_of_ndarray("out", arrays_[i], true));
  }
}

void Outputs::lend_scratch(const View& x, nb::handle allocate) {
  api::lend_scratch(x.memory().queue, [&](std::int64_t bytes) {
    return allocated(allocate, scratch_, DType::uint8, {bytes}, {1});
  });
}

nb::object Outputs::for_user(nb::handle pair_type) const {
  if (count_ == 1) return arrays_[0];
  // Call tuple.__new__ directly, because a named tuple's own __new__ is slow Python code.
  static const auto kNew = reinterpret_cast<newfunc>(PyType_GetSlot(&PyTuple_Type, Py_tp_new));
  return checked(kNew(reinterpret_cast<PyTypeObject*>(pair_type.ptr()),
                      nb::make_tuple(as_tuple()).ptr(), nullptr));
}

nb::object Outputs::as_tuple() const {
  return count_ == 1 ? nb::make_tuple(arrays_[0]) : nb::make_tuple(arrays_[0], arrays_[1]);
}

}  // namespace argpeak::python
