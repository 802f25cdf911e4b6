// Reads and makes the Python capsules through which array libraries share memory under the DLPack
// protocol. A capsule holds a DLManagedTensor or, from DLPack 1.0 on, a DLManagedTensorVersioned.

#include "dlpack.h"

#include <concepts>

#include "api/dlpack_abi.h"
#include "argpeak/dlpack.h"
#include "argpeak/errors.h"
#include "core/message.h"

namespace argpeak::python {
namespace {

template <typename Contents>
constexpr const char* kCapsuleName =
    std::same_as<Contents, DLManagedTensor> ? "dltensor" : "dltensor_versioned";

/// Gives the struct inside a capsule, or null if the capsule's name is not the one for `Contents`.
/// That includes a capsule whose tensor a library has taken over, since DLPack has that library
/// rename it.
template <typename Contents>
Contents* contents_of(PyObject* capsule) {
  if (PyCapsule_IsValid(capsule, kCapsuleName<Contents>) == 0) return nullptr;
  return static_cast<Contents*>(PyCapsule_GetPointer(capsule, kCapsuleName<Contents>));
}

template <typename Contents>
nb::object export_as(const Tensor& tensor) {
  auto* managed = to_dlpack<Contents>(tensor);
  PyObject* capsule = PyCapsule_New(managed, kCapsuleName<Contents>, [](PyObject* self) {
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
  if (const auto* managed = contents_of<DLManagedTensor>(capsule.ptr())) {
    return from_dlpack(managed->dl_tensor, queue);
  }
  const auto* managed = contents_of<DLManagedTensorVersioned>(capsule.ptr());
  if (managed == nullptr || managed->version.major != 1) {
    core::fail<TypeError>(name, " did not export a tensor of DLPack version 0 or 1");
  }
  if (to_write && (managed->flags & DLManagedTensorVersioned::kReadOnly) != 0) {
    core::fail<ValueError>(name, " is read-only; it must be writable");
  }
  if (to_write && (managed->flags & DLManagedTensorVersioned::kIsCopied) != 0)
    core::fail<ValueError>(name, " exported a copy of itself, in which the results would be lost");
  return from_dlpack(managed->dl_tensor, queue);
}

nb::object capsule_of(const Tensor& tensor, bool versioned) {
  return versioned ? export_as<DLManagedTensorVersioned>(tensor)
                   : export_as<DLManagedTensor>(tensor);
}

}  // namespace argpeak::python
