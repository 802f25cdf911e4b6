#include "dlpack.h"

#include <nanobind/ndarray.h>

#include <cstdint>

#include "argpeak/dlpack.h"
#include "argpeak/errors.h"
#include "core/message.h"

namespace argpeak::python {
namespace {

// The two structs of DLPack's ABI that nanobind does not publish.
struct Managed {
  static constexpr const char* kName = "dltensor";
  nb::dlpack::dltensor dl_tensor;
  void* manager_ctx;
  void (*deleter)(Managed*);
};

struct ManagedVersioned {
  static constexpr const char* kName = "dltensor_versioned";
  static constexpr std::uint64_t kReadOnly = 1;
  struct {
    std::uint32_t major;
    std::uint32_t minor;
  } version;
  void* manager_ctx;
  void (*deleter)(ManagedVersioned*);
  std::uint64_t flags;
  nb::dlpack::dltensor dl_tensor;
};

/// Null for a capsule of another kind, or one that a consumer has renamed.
template <typename Contents>
Contents* contents_of(PyObject* capsule) {
  if (PyCapsule_IsValid(capsule, Contents::kName) == 0) return nullptr;
  return static_cast<Contents*>(PyCapsule_GetPointer(capsule, Contents::kName));
}

template <typename Contents>
nb::object export_as(const Tensor& tensor) {
  auto* managed = to_dlpack<Contents>(tensor);
  PyObject* capsule = PyCapsule_New(managed, Contents::kName, [](PyObject* self) {
    if (auto* unused = contents_of<Contents>(self)) unused->deleter(unused);
  });
  if (capsule == nullptr) {
    managed->deleter(managed);
    throw nb::python_error();
  }
  return nb::steal(capsule);
}

}  // namespace

MutableView view_of_capsule(const char* name, nb::handle capsule, bool to_write,
                            const Queue& queue) {
  if (const auto* managed = contents_of<Managed>(capsule.ptr())) {
    return from_dlpack(managed->dl_tensor, queue);
  }
  const auto* managed = contents_of<ManagedVersioned>(capsule.ptr());
  if (managed == nullptr || managed->version.major != 1) {
    core::fail<TypeError>(name, " did not export a tensor of DLPack version 0 or 1");
  }
  if (to_write && (managed->flags & ManagedVersioned::kReadOnly) != 0) {
    core::fail<ValueError>(name, " is read-only; it must be writable");
  }
  return from_dlpack(managed->dl_tensor, queue);
}

nb::object capsule_of(const Tensor& tensor, bool versioned) {
  return versioned ? export_as<ManagedVersioned>(tensor) : export_as<Managed>(tensor);
}

}  // namespace argpeak::python
