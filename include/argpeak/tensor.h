// Views of the caller's memory, and tensors that own theirs.
#pragma once

#include <cstdint>
#include <memory>

#include "argpeak/device.h"
#include "argpeak/dims.h"
#include "argpeak/dtype.h"
#include "argpeak/export.h"

namespace argpeak {

/// Read-only elements at any address. Strides are in bytes and may be negative or zero; leaving
/// them out means C order. Throws ValueError for a negative length or a size past 64 bits.
/// A view made from a tensor keeps its memory alive.
class ARGPEAK_API View {
 public:
  View(const void* data, DType dtype, const Dims& shape, const Dims& strides = {});

  template <Element T>
  View(const T* data, const Dims& shape, const Dims& strides = {})
      : View(data, dtype_of<T>(), shape, strides) {}

  /// Elements on a device. Operations on them are enqueued on the memory's queue.
  View(const DeviceMemory& memory, DType dtype, const Dims& shape, const Dims& strides = {});

  /// A move copies too, so that no view is left pointing at memory that it does not keep.
  View(const View&) = default;
  View& operator=(const View&) = default;

  /// Where the element whose coordinates are all 0 lies. Its queue is the host's for host memory.
  const DeviceMemory& memory() const { return memory_; }

  /// That element on the host, or null.
  const void* data() const { return data_; }

  /// The same, typed. Throws unless the view is on the host and T is its type.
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
  /// Uninitialised elements, aligned to 64 bytes. Strides may permute the axes, but leave no gaps.
  Tensor(DType dtype, const Dims& shape, const Dims& strides = {});
  Tensor(const Queue& queue, DType dtype, const Dims& shape, const Dims& strides = {});

 private:
  Tensor(std::shared_ptr<void> owned, const Queue& queue, DType dtype, const Dims& shape,
         const Dims& strides);
};

/// A dense copy on the queue's device, in x's memory format. Both wait for the copy to end.
ARGPEAK_API Tensor to_device(const View& x, const Queue& queue);
ARGPEAK_API Tensor to_host(const View& x);

struct ValuesAndIndices {
  Tensor values;
  Tensor indices;
};

}  // namespace argpeak
