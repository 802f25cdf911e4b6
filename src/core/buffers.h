// The memory that a plan's loops run over.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "core/layout.h"

namespace argpeak::core {

/// A view without its shape and strides. An empty or absent one has no memory.
struct Buffer {
  Buffer() = default;
  Buffer(const View& view) : dtype(view.dtype()), width(size_of(dtype)) {
    if (view.size() == 0) return;
    handle = view.data() != nullptr ? const_cast<void*>(view.data()) : view.memory().buffer;
    offset = view.memory().offset;
    extent = extent_of(view);
  }

  /// On the host: the element whose coordinates are all 0, and the end of the last one in memory.
  std::byte* data() const { return static_cast<std::byte*>(handle); }
  const std::byte* end() const { return data() + extent.end; }

  /// On a device, as in DeviceMemory.
  void* handle = nullptr;
  std::int64_t offset = 0;
  Extent extent{};
  DType dtype{};
  /// 0 if absent.
  std::int64_t width = 0;
};

struct Mask : Buffer {
  /// On the host.
  bool allows(std::int64_t at) const { return (data()[at] != std::byte{}) != hides; }

  /// True means that the element does not compete.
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
