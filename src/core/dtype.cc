// The names of the element types, and the error for a type that argpeak does not support.
#include "core/dtype.h"

#include "argpeak/errors.h"
#include "core/message.h"

namespace argpeak {

std::string_view name_of(DType dtype) { return detail::info_of(dtype).name; }

void core::fail_unsupported(const std::string& found, bool is_complex) {
  std::string names;
  for (const detail::TypeInfo& type : kTypes)
    names += message(names.empty() ? "" : ", ", type.name);
  fail<TypeError>(
      found, "; the supported types are ", names,
      is_complex ? ". A complex number has no order: pass its abs() or its real part" : "");
}

}  // namespace argpeak
