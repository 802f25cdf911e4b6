// The constructors of a View of host memory, which check the shape and the strides.
// device/tensor.cc has the constructor for a device's memory.
#include <algorithm>

#include "argpeak/errors.h"
#include "argpeak/tensor.h"
#include "core/dtype.h"
#include "core/layout.h"
#include "core/message.h"

namespace argpeak {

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

View::View(DType dtype, const Dims& shape, const Dims& strides)
    : dtype_(dtype),
      size_(core::count_elements(shape, size_of(dtype))),
      shape_(shape),
      strides_(strides.empty() ? shape : strides) {
  if (static_cast<std::size_t>(dtype) >= core::kTypes.size())
    core::fail_unsupported(core::message("dtype is ", static_cast<int>(dtype)));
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

}  // namespace argpeak
