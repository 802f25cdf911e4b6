// The arrays of one call: its input, its one or two outputs, and its optional `where` mask. Every
// plan, which is a call described as loops over memory (see loops.h), derives from Buffers. "The
// host" means the CPU's memory, and "a device" a GPU's.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "core/layout.h"

namespace argpeak::core {

/// The memory and element type of a view, without its shape and strides, which the plan's loops
/// replace. `handle` is null for an empty view, and for an array that the call does not have.
struct Buffer {
  Buffer() = default;
  Buffer(const View& view) : dtype(view.dtype()), width(size_of(dtype)) {
    if (view.size() == 0) return;
    handle = view.data() != nullptr ? const_cast<void*>(view.data()) : view.memory().buffer;
    offset = view.memory().offset;
    extent = extent_of(view);
  }

  /// For memory on the host: data() is the address of the element whose coordinates are all 0, and
  /// end() is one byte past the element with the highest address.
  std::byte* data() const { return static_cast<std::byte*>(handle); }
  const std::byte* end() const { return data() + extent.end; }

  /// For an array on a device, `handle` is the device's buffer, such as a cl_mem, and `offset` is
  /// the array's byte offset in that buffer. For an array on the host, `handle` is the address that
  /// data() returns.
  void* handle = nullptr;
  std::int64_t offset = 0;
  Extent extent{};
  DType dtype{};
  /// The size of an element in bytes, or 0 if the call does not have this array.
  std::int64_t width = 0;
};

/// The caller's `where` array, whose bools say which elements of the input compete.
struct Mask : Buffer {
  /// Reads the bool at the byte offset `at` in the mask, and returns whether the matching input
  /// element competes. The mask must be on the host.
  bool allows(std::int64_t at) const { return (data()[at] != std::byte{}) != hides; }

  /// Reverses the meaning of the bools, so that true hides an element, as in NumPy's masked arrays.
  bool hides = false;
};

struct Buffers {
  Buffers(const View& x, const View& first, const View* second)
      : input(x), outputs{first, second != nullptr ? Buffer(*second) : Buffer()} {}

  std::size_t output_count() const { return outputs[1].width != 0 ? 2 : 1; }

  Buffer input;
  std::array<Buffer, 2> outputs;
  Mask mask;
};

}  // namespace argpeak::core
