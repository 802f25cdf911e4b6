// Reads and makes PyTorch's CPU tensors through the table of C functions that PyTorch offers under
// the DLPack protocol, which is quicker than its Python methods. A tensor is "plain", and may be
// read this way, if it needs no special handling: it does not require grad, is not being traced,
// and so on. argpeak's Python code supplies those tests through accept_tensors().

#include "tensors.h"

#include <algorithm>
#include <vector>

#include "api/dlpack_abi.h"
#include "argpeak/dlpack.h"
#include "core/dlpack_devices.h"
#include "errors.h"

namespace argpeak::python {
namespace {

/// Mirrors the memory layout of DLPack's struct DLPackExchangeAPI, version 1, which is the table of
/// C functions. The functions that this file does not call are declared as untyped pointers.
struct ExchangeTable {
  std::uint32_t major;
  std::uint32_t minor;
  const void* previous;
  const void* allocate;
  const void* export_managed;
  int (*import_managed)(DLManagedTensorVersioned* tensor, void** object);
  int (*describe)(void* object, DLTensor* tensor);
};

/// One test of whether a tensor is plain: the Python callable `function` must return `answer`. It
/// is called with the tensor if `takes_tensor`, and otherwise without arguments. The references to
/// both objects are kept until the process ends.
struct Question {
  PyObject* function;
  bool takes_tensor;
  PyObject* answer;
};

PyObject* tensor_type = nullptr;
const ExchangeTable* table = nullptr;
auto& questions() {
  static auto& list = *new std::vector<Question>;
  return list;
}

bool has_plain_answer(const Question& question, nb::handle tensor) {
  PyObject* argument = tensor.ptr();
  return checked(PyObject_Vectorcall(question.function, &argument, question.takes_tensor, nullptr))
      .equal(nb::handle(question.answer));
}

/// Tells whether all the tensor's elements lie within its storage. PyTorch lets a storage shrink
/// under its tensors, as sharded training does to free memory.
bool fits_its_storage(nb::handle tensor, const DLTensor& described) {
  static PyObject* const get_storage = PyUnicode_InternFromString("untyped_storage");
  static PyObject* const get_bytes = PyUnicode_InternFromString("nbytes");
  static PyObject* const get_offset = PyUnicode_InternFromString("storage_offset");
  const auto ask = [](nb::handle object, PyObject* method) {
    return checked(PyObject_CallMethodObjArgs(object.ptr(), method, nullptr));
  };
  if (described.strides == nullptr && described.ndim > 0) return false;
  auto last = nb::cast<std::int64_t>(ask(tensor, get_offset));
  for (int axis = 0; axis < described.ndim; ++axis)
    last += (described.shape[axis] - 1) * described.strides[axis];
  const auto bytes = nb::cast<std::int64_t>(ask(ask(tensor, get_storage), get_bytes));
  return last < bytes / std::max(described.dtype.bits / 8, 1);
}

}  // namespace

void accept_tensors(nb::handle type, const nb::list& about_tensor, const nb::list& about_process) {
  constexpr const char* kName = "dlpack_exchange_api";
  const nb::object capsule = nb::getattr(type, "__dlpack_c_exchange_api__", nb::none());
  if (table != nullptr || PyCapsule_IsValid(capsule.ptr(), kName) == 0) return;
  const auto* found = static_cast<const ExchangeTable*>(PyCapsule_GetPointer(capsule.ptr(), kName));
  if (found->major != 1 || found->describe == nullptr) return;
  for (const nb::list* list : {&about_process, &about_tensor}) {
    for (const nb::handle pair : *list) {
      questions().push_back({nb::object(pair[0]).release().ptr(), list == &about_tensor,
                             nb::object(pair[1]).release().ptr()});
    }
  }
  table = found;
  tensor_type = type.inc_ref().ptr();
}

bool is_tensor(nb::handle object) { return object.type().ptr() == tensor_type; }

bool is_plain_tensor(nb::handle object) {
  if (!is_tensor(object)) return false;
  DLTensor described{};
  if (table->describe(object.ptr(), &described) != 0) {
    clear_conversion_error();
    return false;
  }
  return described.device.device_type == detail::kDLPackCpu && described.data != nullptr &&
         std::all_of(
             questions().begin(), questions().end(),
             [&](const Question& question) { return has_plain_answer(question, object); }) &&
         fits_its_storage(object, described);
}

MutableView view_of_tensor(nb::handle tensor) {
  DLTensor described{};
  if (table->describe(tensor.ptr(), &described) != 0) throw nb::python_error();
  return from_dlpack(described);
}

nb::object tensor_over(const Tensor& tensor) {
  void* object = nullptr;
  if (table->import_managed(to_dlpack<DLManagedTensorVersioned>(tensor), &object) != 0)
    throw nb::python_error();
  return nb::steal(static_cast<PyObject*>(object));
}

}  // namespace argpeak::python
