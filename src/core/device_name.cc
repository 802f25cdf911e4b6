// Converts between a Device and its name, such as "cuda:1".
#include <charconv>

#include "argpeak/errors.h"
#include "core/choices.h"

namespace argpeak {

constexpr auto& kBackendNames = core::kNames<Backend>;

Device::Device(std::string_view name) : Device() {
  const std::string_view prefix = name.substr(0, name.find(':'));
  const auto* known = std::find(kBackendNames.begin(), kBackendNames.end(), prefix);
  bool is_valid = known != kBackendNames.end();
  if (prefix.size() < name.size()) {
    const char* end = name.data() + name.size();
    const auto parsed = std::from_chars(name.data() + prefix.size() + 1, end, index_);
    is_valid = is_valid && parsed.ec == std::errc() && parsed.ptr == end && index_ >= 0;
  }
  if (!is_valid) {
    core::fail<ValueError>(
        "device must be 'cpu', 'opencl', 'cuda' or 'gl', with an optional ':N', not '", name, "'");
  }
  backend_ = static_cast<Backend>(known - kBackendNames.begin());
}

std::string Device::name() const {
  if (*this == Device()) return "cpu";
  return core::message(kBackendNames.at(static_cast<std::size_t>(backend_)), ":", index_);
}

}  // namespace argpeak
