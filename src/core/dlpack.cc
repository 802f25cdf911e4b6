#include "argpeak/dlpack.h"

#include "argpeak/errors.h"
#include "core/dtype.h"
#include "core/message.h"

namespace argpeak::detail {
namespace {

/// DLDataTypeCode.
int type_code_of(DType dtype) {
  if (dtype == DType::boolean) return 6;
  if (dtype == DType::bfloat16) return 4;
  if (core::is_float(dtype)) return 2;
  return core::is_signed_integer(dtype) ? 0 : 1;
}

DType dtype_of(const DLPackFields& fields) {
  for (std::size_t i = 0; i < core::kDTypeCount && fields.lanes == 1; ++i) {
    const auto dtype = static_cast<DType>(i);
    if (type_code_of(dtype) == fields.type_code && size_of(dtype) * 8 == fields.bits) return dtype;
  }
  core::fail<TypeError>("the tensor has DLPack type code ", fields.type_code, " with ",
                        fields.lanes, " x ", fields.bits, " bits; the supported types are ",
                        core::kSupportedDTypes);
}

}  // namespace

MutableView view_of(const DLPackFields& fields) {
  constexpr int kPinnedHost = 3;
  if (fields.device_type != kDLPackCpu && fields.device_type != kPinnedHost) {
    core::fail<ValueError>("the tensor is on DLPack device type ", fields.device_type,
                           "; it must be in host memory");
  }
  const DType dtype = dtype_of(fields);
  Dims strides = fields.strides;
  for (std::int64_t& stride : strides) {
    if (__builtin_mul_overflow(stride, size_of(dtype), &stride)) {
      core::fail<ValueError>("strides ", fields.strides, " must be below 2^63 bytes");
    }
  }
  return {fields.data, dtype, fields.shape, strides};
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
  return {.data = const_cast<void*>(view.data()),
          .device_type = kDLPackCpu,
          .type_code = type_code_of(view.dtype()),
          .bits = static_cast<int>(width * 8),
          .lanes = 1,
          .shape = view.shape(),
          .strides = strides};
}

}  // namespace argpeak::detail
