// One call's outputs: the caller's, or new ones of the same kind as the input.
#pragma once

#include <nanobind/nanobind.h>

#include <array>
#include <cstdint>
#include <optional>

#include "api/run.h"

namespace argpeak::python {

namespace nb = nanobind;

class Results {
 public:
  /// `out` is None, or a tuple of ndarrays or capsules.
  Results(nb::handle input, nb::handle out);
  Results(const Results&) = delete;
  Results& operator=(const Results&) = delete;

  /// Until run(), only the caller's.
  core::Outputs outputs() const { return {pointers_.data(), count_}; }

  /// Returns the new result, a tuple of two, or None if the caller gave outputs.
  template <typename Operation>
  nb::object run(const Operation& operation) {
    while (count_ < operation.output_count()) add(operation);
    const bool is_on_host =
        operation.input().memory().queue.is_host() && operation.destination().is_host();
    if (is_on_host && operation.input().size() + pointers_[0]->size() < kElementsWorthTheGil) {
      api::run(operation, outputs());
    } else {
      const nb::gil_scoped_release release;
      api::run(operation, outputs());
    }
    return objects();
  }

 private:
  /// Below this, handing the GIL over and back takes about as long as the work.
  static constexpr std::int64_t kElementsWorthTheGil = 2048;

  void add(const core::Operation& operation);
  nb::object object(std::size_t i);
  nb::object objects();

  nb::handle input_;
  bool is_given_;
  std::size_t count_ = 0;
  std::array<std::optional<MutableView>, 2> views_;
  std::array<const MutableView*, 2> pointers_{};
  std::array<nb::object, 2> arrays_;
  /// Where results that become NumPy scalars are written.
  std::array<std::int64_t, 2> scalars_{};
};

}  // namespace argpeak::python
