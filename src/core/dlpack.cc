// Converts between a View and the fields of a DLTensor, the struct by which array libraries share
// tensors under the DLPack standard. The templates in argpeak/dlpack.h call these functions.
#include "argpeak/dlpack.h"

#include "argpeak/errors.h"
#include "core/dlpack_devices.h"
#include "core/dtype.h"
#include "core/message.h"

namespace argpeak::detail {
namespace {

Queue queue_for(const DLPackFields& fields, const Queue& given) {
  if (fields.device_type == kDLPackCpu || fields.device_type == kDLPackPinnedHost) return {};
  if (fields.device_type == kDLPackCuda || fields.device_type == kDLPackCudaManaged) {
    const Device device(Backend::cuda, fields.device_id);
    if (given.is_host()) return device;
    if (given.device() == device) return given;
  }
  if (fields.device_type == kDLPackOpenCl && given.device().backend() == Backend::opencl)
    return given;
  core::fail<ValueError>(
      "the tensor is on DLPack device type ", fields.device_type, ", number ", fields.device_id,
      "; it must be in host memory, or on the CUDA or OpenCL device of the queue");
}

DType dtype_of(const DLPackFields& fields) {
  for (std::size_t i = 0; i < kTypes.size() && fields.lanes == 1; ++i) {
    if (kTypes[i].dlpack_code == fields.type_code && kTypes[i].width * 8 == fields.bits)
      return static_cast<DType>(i);
  }
  constexpr int kComplex = 5;
  core::fail_unsupported(core::message("the tensor has DLPack type code ", fields.type_code,
                                       " with ", fields.lanes, " x ", fields.bits, " bits"),
                         fields.type_code == kComplex);
}

}  // namespace

MutableView view_of(const DLPackFields& fields, const Queue& queue) {
  const DeviceMemory memory{queue_for(fields, queue), fields.data, fields.byte_offset};
  const DType dtype = dtype_of(fields);
  Dims strides = fields.strides;
  for (std::int64_t& stride : strides) {
    // DLPack counts strides in elements, and a View counts them in bytes, so each is multiplied by
    // the element size. CuPy exports a negative stride wrongly: it divides the bytes by the element
    // size as unsigned, which gives a huge positive number. Multiplying that number as unsigned
    // restores the bits of the negative stride. So a product is accepted if it fits either uint64
    // or int64.
    std::uint64_t wrapped = 0;
    const bool fits = !__builtin_mul_overflow(stride, size_of(dtype), &wrapped);
    if (!fits && __builtin_mul_overflow(stride, size_of(dtype), &stride))
      core::fail<ValueError>("strides ", fields.strides, " must be below 2^63 bytes");
    if (fits) stride = static_cast<std::int64_t>(wrapped);
  }
  return {memory, dtype, fields.shape, strides};
}

DLPackFields fields_of(const View& view) {
  const std::int64_t width = size_of(view.dtype());
  Dims strides = view.strides();
  for (std::int64_t& stride : strides) {
    if (stride % width != 0) {
      core::fail<ValueError>("strides ", view.strides(), " must be multiples of ", width,
                             " bytes for DLPack");
    }
    stride /= width;
  }
  const DeviceMemory& memory = view.memory();
  const Device device = memory.queue.device();
  if (device.backend() == Backend::gl)
    throw ValueError("DLPack cannot describe a view on 'gl'; use to_host() or to_texture()");
  return {.data = memory.queue.is_host() ? const_cast<void*>(view.data()) : memory.buffer,
          .byte_offset = memory.offset,
          .device_type = memory.queue.is_host()              ? kDLPackCpu
                         : device.backend() == Backend::cuda ? kDLPackCuda
                                                             : kDLPackOpenCl,
          .device_id = device.index(),
          .type_code = info_of(view.dtype()).dlpack_code,
          .bits = static_cast<int>(width * 8),
          .lanes = 1,
          .shape = view.shape(),
          .strides = strides};
}

}  // namespace argpeak::detail
