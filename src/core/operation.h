// What every checked operation tells the code that allocates or checks its outputs.
#pragma once

#include <array>
#include <cstddef>
#include <optional>

#include "argpeak/tensor.h"
#include "core/checks.h"

namespace argpeak::core {

class Operation {
 public:
  /// It must outlive the operation.
  const View& input() const { return *input_; }
  /// To a copy of it elsewhere.
  void move_input(const View& copy) { input_ = &copy; }
  /// The device that an input on the host is sent to, or else the host.
  const Queue& destination() const { return destination_; }
  std::size_t output_count() const { return output_count_; }
  const Dims& shape() const { return shape_; }
  DType dtype(std::size_t output) const { return dtypes_[output]; }

  /// The strides that a new output gets. None means C order.
  Dims strides(std::size_t output) const;

 protected:
  Operation(const View& input, const Dims& shape, bool follows_input)
      : input_(&input), follows_input_(follows_input), shape_(shape) {}

  /// Checks the caller's output in the next place, if there is one.
  void add_output(DType dtype, Outputs outputs);
  /// Opens the device, so it comes after the other checks.
  void choose_device(const std::optional<Device>& device);
  /// Checks that a view is where the input is.
  void check_place(const char* name, const View& view) const;

 private:
  const View* input_;
  Queue destination_;
  bool follows_input_;
  std::size_t output_count_ = 0;
  std::array<DType, 2> dtypes_{};
  Dims shape_;
};

}  // namespace argpeak::core
