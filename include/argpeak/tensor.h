// The array types of the API. A View describes an input in memory that it need not own, a
// MutableView describes an output in the same way, and a Tensor allocates and owns its memory. "The
// host" means the CPU and its memory, and "a device" a GPU (see device.h).
#pragma once

#include <cstdint>
#include <memory>

#include "argpeak/device.h"
#include "argpeak/dims.h"
#include "argpeak/dtype.h"
#include "argpeak/export.h"

namespace argpeak {

/// Describes an array that a call reads, without copying it. Its elements need not be aligned.
/// Strides are in bytes and may be negative or zero; leaving them out means C order. The
/// constructors throw ValueError for a negative length, or a size of 2^63 bytes or more. A view
/// that is made from a Tensor keeps the tensor's memory alive.
class ARGPEAK_API View {
 public:
  View(const void* data, DType dtype, const Dims& shape, const Dims& strides = {});

  template <Element T>
  View(const T* data, const Dims& shape, const Dims& strides = {})
      : View(data, dtype_of<T>(), shape, strides) {}

  /// Views an array on a device. Calls that read it are enqueued on the memory's queue.
  View(const DeviceMemory& memory, DType dtype, const Dims& shape, const Dims& strides = {});

  /// There is deliberately no move constructor. A view that had been moved from would still point
  /// at the memory, but would no longer keep it alive.
  View(const View&) = default;
  View& operator=(const View&) = default;

  /// Gives the queue, buffer and offset of a view on a device. For a view of host memory, the
  /// queue's is_host() is true, and data() gives the address.
  const DeviceMemory& memory() const { return memory_; }

  /// Gives the address of the element whose coordinates are all 0, or null for a view on a device.
  const void* data() const { return data_; }

  /// Gives that address as a pointer to T. Throws unless the view is on the host and holds Ts.
  template <Element T>
  const T* data() const {
    require_dtype(dtype_of<T>());
    return static_cast<const T*>(data_);
  }

  DType dtype() const { return dtype_; }
  const Dims& shape() const { return shape_; }
  const Dims& strides() const { return strides_; }
  std::size_t rank() const { return shape_.size(); }
  /// The number of elements.
  std::int64_t size() const { return size_; }

 private:
  friend class Tensor;

  View(DType dtype, const Dims& shape, const Dims& strides);
  void require_dtype(DType wanted) const;

  const void* data_ = nullptr;
  DeviceMemory memory_;
  std::shared_ptr<void> owned_;
  DType dtype_;
  std::int64_t size_;
  Dims shape_;
  Dims strides_;
};

/// A view that results can be written through.
class ARGPEAK_API MutableView : public View {
 public:
  MutableView(void* data, DType dtype, const Dims& shape, const Dims& strides = {})
      : View(data, dtype, shape, strides) {}

  template <Element T>
  MutableView(T* data, const Dims& shape, const Dims& strides = {}) : View(data, shape, strides) {}

  MutableView(const DeviceMemory& memory, DType dtype, const Dims& shape, const Dims& strides = {})
      : View(memory, dtype, shape, strides) {}

  void* data() const { return const_cast<void*>(View::data()); }

  template <Element T>
  T* data() const {
    return const_cast<T*>(View::data<T>());
  }
};

/// A view that owns its memory. Copies share it, and the last one frees it.
class ARGPEAK_API Tensor : public MutableView {
 public:
  /// Allocates uninitialised elements, aligned to 64 bytes. Strides may put the axes in any memory
  /// order, but must leave no gaps.
  Tensor(DType dtype, const Dims& shape, const Dims& strides = {});
  Tensor(const Queue& queue, DType dtype, const Dims& shape, const Dims& strides = {});

 private:
  Tensor(std::shared_ptr<void> owned, const Queue& queue, DType dtype, const Dims& shape,
         const Dims& strides);
};

/// These copy an array to the queue's device, or to the host, and return when the copy is complete.
/// The copy has no gaps, and has its axes in the same memory order as x.
ARGPEAK_API Tensor to_device(const View& x, const Queue& queue);
ARGPEAK_API Tensor to_host(const View& x);

struct ValuesAndIndices {
  Tensor values;
  Tensor indices;
};

}  // namespace argpeak
