// The constructors of View and Tensor that take a queue, which says whether the memory is on the
// host or on a GPU. A View refers to existing memory, and a Tensor allocates and owns its memory.
#include "argpeak/tensor.h"

#include <new>
#include <utility>

#include "argpeak/errors.h"
#include "core/layout.h"
#include "core/message.h"
#include "device/driver.h"
#include "system/system.h"

namespace argpeak {
namespace {

std::shared_ptr<void> allocate(const Queue& queue, DType dtype, const Dims& shape) {
  const std::int64_t bytes = core::count_elements(shape, size_of(dtype)) * size_of(dtype);
  if (!queue.is_host()) return queue.driver().allocate(bytes);
  if (std::cmp_greater(bytes, PTRDIFF_MAX)) throw std::bad_alloc();
  return system::allocate_block(static_cast<std::size_t>(bytes));
}

}  // namespace

View::View(const DeviceMemory& memory, DType dtype, const Dims& shape, const Dims& strides)
    : View(memory.buffer, dtype, shape, strides) {
  if (memory.queue.is_host()) {
    data_ = static_cast<const char*>(data_) + memory.offset;
    return;
  }
  data_ = nullptr;
  memory_ = memory;
  if (size_ == 0) return;
  const core::Extent extent = core::extent_of(*this);
  memory.queue.driver().check_range(memory, extent.begin, extent.end);
}

Tensor::Tensor(DType dtype, const Dims& shape, const Dims& strides)
    : Tensor(Queue(), dtype, shape, strides) {}

Tensor::Tensor(const Queue& queue, DType dtype, const Dims& shape, const Dims& strides)
    : Tensor(allocate(queue, dtype, shape), queue, dtype, shape, strides) {}

Tensor::Tensor(std::shared_ptr<void> owned, const Queue& queue, DType dtype, const Dims& shape,
               const Dims& strides)
    : MutableView(DeviceMemory{queue, owned.get()}, dtype, shape, strides) {
  owned_ = std::move(owned);
  if (strides.empty() || size() == 0) return;
  if (!core::is_dense(*this)) {
    core::fail<ValueError>("strides ", strides, " must be positive and dense for shape ", shape);
  }
}

}  // namespace argpeak
