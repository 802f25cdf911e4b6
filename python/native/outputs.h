// One call's outputs: the caller's, or new ones of the same kind as the input.
#pragma once

#include <nanobind/nanobind.h>

#include <array>
#include <cstdint>
#include <optional>

#include "api/run.h"
#include "arguments.h"
#include "interpreter.h"

namespace argpeak::python {

namespace nb = nanobind;

class Delivery {
 public:
  /// `out` is None, or a tuple of ndarrays or capsules. `allocate`, unless it is None, is the
  /// input's library's: it takes a shape, strides and a type's name, and gives an array and its
  /// address.
  Delivery(nb::handle input, nb::handle out, nb::handle allocate);
  Delivery(const Arguments& arguments, const char* input)
      : Delivery(arguments[input], arguments["out"], arguments["allocate"]) {}
  Delivery(const Delivery&) = delete;
  Delivery& operator=(const Delivery&) = delete;

  /// Returns the new result, a tuple of two, or None if the caller gave outputs.
  template <typename Request>
  nb::object run(const Request& request) {
    const View& x = *request.x;
    const core::Results results = check(request, outputs());
    while (count_ < results.count) add(x, results);
    if (!allocate_.is_none()) lend_scratch(x);
    const bool is_on_host =
        x.memory().queue.is_host() && request.options.device.value_or(Device()) == Device();
    if (is_on_host && x.size() + pointers_[0]->size() < kElementsWorthTheGil) {
      api::run(request, outputs());
    } else {
      run_without_gil(!is_on_host, [&] { api::run(request, outputs()); });
    }
    return objects();
  }

 private:
  core::Outputs outputs() const { return {pointers_.data(), count_}; }
  void add(const View& x, const core::Results& results);
  void* allocate(nb::object& array, DType dtype, const Dims& shape, const Dims& strides) const;
  void lend_scratch(const View& x);
  nb::object object(std::size_t i);
  nb::object objects();

  nb::handle input_;
  nb::handle allocate_;
  nb::object scratch_;
  bool is_given_;
  std::size_t count_ = 0;
  std::array<std::optional<MutableView>, 2> views_;
  std::array<const MutableView*, 2> pointers_{};
  std::array<nb::object, 2> arrays_;
  /// Where results that become NumPy scalars are written.
  std::array<std::int64_t, 2> scalars_{};
};

}  // namespace argpeak::python
