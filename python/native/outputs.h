// Holds the outputs of one call. They are either the arrays that the caller passed as `out`, or new
// arrays of the same library as the input.
#pragma once

#include <nanobind/nanobind.h>

#include <array>
#include <cstdint>
#include <optional>

#include "api/run.h"
#include "arguments.h"
#include "interpreter.h"
#include "numpy.h"

namespace argpeak::python {

class Outputs {
 public:
  Outputs() = default;
  Outputs(const Outputs&) = delete;
  Outputs& operator=(const Outputs&) = delete;

  /// Uses the caller's `out`, which is an array or a tuple of arrays, as the outputs.
  void take(nb::handle out);
  bool are_given() const { return is_given_; }
  core::Outputs views() const { return {pointers_.data(), count_}; }
  /// Throws if the caller passed `out` with a number of arrays other than `count`.
  void expect(std::size_t count) const;

  /// Checks the request, allocates any outputs that were not given, and runs it. Unless `allocate`
  /// is null, it is the Python function that allocates them: it takes a shape, strides and a type's
  /// name, and returns an array and its address.
  template <typename Request>
  void run(const Request& request, const Input& input, nb::handle allocate) {
    const View& x = *request.x;
    const core::Results results = check(request, views());
    while (count_ < results.count) add_new(input, results, allocate);
    if (allocate.is_valid()) lend_scratch(x, allocate);
    const bool is_on_host =
        x.memory().queue.is_host() && request.options.device.value_or(Device()) == Device();
    if (is_on_host && x.size() + pointers_[0]->size() < kElementsWorthTheGil) {
      api::run(request, views());
    } else {
      run_without_gil(!is_on_host, [&] { api::run(request, views()); });
    }
    for (std::size_t i = 0; i < count_; ++i) {
      if (!arrays_[i].is_valid())
        arrays_[i] = new_scalar(pointers_[i]->dtype(), &scalars_[i], input.array);
    }
  }

  /// Appends a result that has already been computed, in place of calling run().
  void add(const Tensor& result, const Input& input);
  void add(nb::object array) { arrays_.at(count_++) = std::move(array); }

  /// Gives the single result, or both results as a named tuple of the class `pair_type`.
  nb::object for_user(nb::handle pair_type) const;
  nb::object as_tuple() const;

 private:
  /// An optional view that starts empty without zeroing its storage. GCC fills an array of ordinary
  /// optionals with zeros, which would take a sixth of a small call's time. The user-provided
  /// constructor prevents that.
  struct LaterView : std::optional<MutableView> {
    LaterView() {}  // NOLINT(modernize-use-equals-default)
  };

  void add_new(const Input& input, const core::Results& results, nb::handle allocate);
  void lend_scratch(const View& x, nb::handle allocate);

  bool is_given_ = false;
  std::size_t count_ = 0;
  std::array<LaterView, 2> views_;
  std::array<const MutableView*, 2> pointers_{};
  std::array<nb::object, 2> arrays_;
  nb::object scratch_;
  /// A result without axes is written here first, and is then turned into a NumPy scalar.
  std::array<std::int64_t, 2> scalars_{};
};

inline void convert(const char* /*name*/, nb::handle value, Outputs& field) {
  if (!value.is_none()) field.take(value);
}

}  // namespace argpeak::python
