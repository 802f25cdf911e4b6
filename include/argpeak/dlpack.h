// Converts views to and from DLPack, the standard by which array libraries share tensors without
// copying. DLPack's struct types are template parameters here, so that any version of the caller's
// own <dlpack/dlpack.h> works, and argpeak does not need that header.
#pragma once

#include <cstdint>

#include "argpeak/export.h"
#include "argpeak/tensor.h"

namespace argpeak {
namespace detail {

/// A copy of a DLTensor's fields. The strides count elements, not bytes, and an empty list of
/// strides means C order.
struct DLPackFields {
  void* data;
  std::int64_t byte_offset;
  int device_type;
  int device_id;
  int type_code;
  int bits;
  int lanes;
  Dims shape;
  Dims strides;
};

ARGPEAK_API MutableView view_of(const DLPackFields& fields, const Queue& queue);
ARGPEAK_API DLPackFields fields_of(const View& view);

}  // namespace detail

/// Makes a view of a DLTensor's memory, which the caller must keep alive. For CUDA memory, calls on
/// the view run on `queue`, or on the device's default stream if `queue` is left out. For OpenCL
/// memory, `queue` must be given. Throws TypeError for an element type that argpeak lacks, and
/// ValueError for memory on a device that it cannot use.
template <typename DLTensor>
MutableView from_dlpack(const DLTensor& tensor, const Queue& queue = {}) {
  detail::DLPackFields fields{tensor.data,
                              static_cast<std::int64_t>(tensor.byte_offset),
                              static_cast<int>(tensor.device.device_type),
                              tensor.device.device_id,
                              tensor.dtype.code,
                              tensor.dtype.bits,
                              tensor.dtype.lanes,
                              {},
                              {}};
  for (int axis = 0; axis < tensor.ndim; ++axis) {
    fields.shape.push_back(tensor.shape[axis]);
    if (tensor.strides != nullptr) fields.strides.push_back(tensor.strides[axis]);
  }
  return detail::view_of(fields, queue);
}

/// Exports a view as a DLManagedTensor, which the receiver frees by calling its deleter. If the
/// view is of a Tensor, the memory stays alive until then. A DLManagedTensorVersioned is flagged
/// read-only unless the view is mutable. Throws ValueError for strides that are not whole elements.
template <typename DLManagedTensor, std::derived_from<View> Source>
DLManagedTensor* to_dlpack(const Source& view) {
  struct Exported {
    Source source;
    detail::DLPackFields fields;
    DLManagedTensor managed;
  };
  auto* exported = new Exported{view, detail::fields_of(view), {}};
  detail::DLPackFields& fields = exported->fields;
  DLManagedTensor& managed = exported->managed;
  if constexpr (requires { managed.version.major; }) managed.version.major = 1;
  [[maybe_unused]] constexpr int kReadOnly = 1;
  if constexpr (requires { managed.flags; })
    managed.flags = std::derived_from<Source, MutableView> ? 0 : kReadOnly;
  managed.manager_ctx = exported;
  managed.deleter = [](DLManagedTensor* self) { delete static_cast<Exported*>(self->manager_ctx); };

  auto& tensor = managed.dl_tensor;
  tensor.data = fields.data;
  tensor.device.device_type = static_cast<decltype(tensor.device.device_type)>(fields.device_type);
  tensor.byte_offset = static_cast<std::uint64_t>(fields.byte_offset);
  tensor.device.device_id = fields.device_id;
  tensor.ndim = static_cast<int>(fields.shape.size());
  tensor.dtype.code = static_cast<std::uint8_t>(fields.type_code);
  tensor.dtype.bits = static_cast<std::uint8_t>(fields.bits);
  tensor.dtype.lanes = 1;
  tensor.shape = fields.shape.data();
  tensor.strides = fields.strides.data();
  return &managed;
}

}  // namespace argpeak
