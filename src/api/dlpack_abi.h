// Copies of the structs of DLPack, the standard by which array libraries share tensors. They have
// the same memory layout as the originals, so that argpeak and its Python module build without
// DLPack's header.
#pragma once

#include <cstdint>

// Defining this macro stops argpeak/c.h from including DLPack's real header.
#define DLPACK_MAJOR_VERSION 1  // NOLINT(modernize-macro-to-enum)

struct DLTensor {
  void* data;
  struct {
    std::int32_t device_type;
    std::int32_t device_id;
  } device;
  std::int32_t ndim;
  struct {
    std::uint8_t code;
    std::uint8_t bits;
    std::uint16_t lanes;
  } dtype;
  std::int64_t* shape;
  std::int64_t* strides;
  std::uint64_t byte_offset;
};

struct DLManagedTensor {
  DLTensor dl_tensor;
  void* manager_ctx;
  void (*deleter)(DLManagedTensor*);
};

struct DLManagedTensorVersioned {
  static constexpr std::uint64_t kReadOnly = 1;
  static constexpr std::uint64_t kIsCopied = 2;
  struct {
    std::uint32_t major;
    std::uint32_t minor;
  } version;
  void* manager_ctx;
  void (*deleter)(DLManagedTensorVersioned*);
  std::uint64_t flags;
  DLTensor dl_tensor;
};
