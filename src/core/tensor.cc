#include "argpeak/tensor.h"

#include <algorithm>
#include <new>
#include <utility>

#include "argpeak/errors.h"
#include "core/dtype.h"
#include "core/layout.h"
#include "core/message.h"
#include "device/driver.h"

namespace argpeak {
namespace {

std::shared_ptr<void> allocate(const Queue& queue, DType dtype, const Dims& shape) {
  constexpr std::size_t kAlignment = 64;
  const std::int64_t bytes = core::count_elements(shape, size_of(dtype)) * size_of(dtype);
  if (!queue.is_host()) return queue.driver().allocate(bytes);
  if (std::cmp_greater(bytes, PTRDIFF_MAX - kAlignment)) throw std::bad_alloc();
  // Aligned by hand: glibc reuses a freed block for the next result of its size, but often not
  // for an aligned request, and fresh pages cost more than the reduction.
  std::size_t room = static_cast<std::size_t>(bytes) + kAlignment;
  void* start = ::operator new(room);
  const std::shared_ptr<void> block(start, [](void* memory) { ::operator delete(memory); });
  return {block, std::align(kAlignment, static_cast<std::size_t>(bytes), start, room)};
}

}  // namespace

void detail::throw_rank_too_high() {
  core::fail<ValueError>("too many axes: at most ", kMaxRank, " are allowed");
}

View::View(const void* data, DType dtype, const Dims& shape, const Dims& strides)
    : View(dtype, shape, strides) {
  if (data == nullptr && size_ != 0) {
    core::fail<ValueError>("data is null, which only an empty view allows; shape is ", shape);
  }
  data_ = data;
}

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

View::View(DType dtype, const Dims& shape, const Dims& strides)
    : dtype_(dtype),
      size_(core::count_elements(shape, size_of(dtype))),
      shape_(shape),
      strides_(strides.empty() ? shape : strides) {
  if (static_cast<std::size_t>(dtype) >= core::kDTypeCount) {
    core::fail<TypeError>("dtype ", static_cast<int>(dtype), " is not one of ",
                          core::kSupportedDTypes);
  }
  if (strides_.size() != rank()) {
    core::fail<ValueError>("strides ", strides, " need one entry for each axis of shape ", shape);
  }
  if (strides.empty()) {
    std::int64_t stride = size_of(dtype);
    for (std::size_t axis = rank(); axis-- > 0;) {
      strides_[axis] = stride;
      stride *= std::max<std::int64_t>(shape[axis], 1);
    }
  } else if (size_ != 0) {
    core::extent_of(*this);
  }
}

void View::require_dtype(DType wanted) const {
  if (!memory_.queue.is_host()) {
    core::fail<ValueError>("the view is on device '", memory_.queue.device().name(),
                           "'; use to_host() to read it");
  }
  if (wanted != dtype_) core::fail<TypeError>("the view holds ", dtype_, ", not ", wanted);
}

Tensor::Tensor(DType dtype, const Dims& shape, const Dims& strides)
    : Tensor(Queue(), dtype, shape, strides) {}

Tensor::Tensor(const Queue& queue, DType dtype, const Dims& shape, const Dims& strides)
    : Tensor(allocate(queue, dtype, shape), queue, dtype, shape, strides) {}

Tensor::Tensor(std::shared_ptr<void> owned, const Queue& queue, DType dtype, const Dims& shape,
               const Dims& strides)
    : MutableView(DeviceMemory{queue, owned.get()}, dtype, shape, strides),
      owned_(std::move(owned)) {
  if (strides.empty() || size() == 0) return;
  if (!core::is_dense(*this)) {
    core::fail<ValueError>("strides ", strides, " must be positive and dense for shape ", shape);
  }
}

}  // namespace argpeak
