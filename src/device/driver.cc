// The errors that all GPU back ends share, and the Queue methods that forward to the queue's Driver
// (see driver.h). The CPU's queue has no Driver, so each method answers for it directly.
#include "device/driver.h"

#include "argpeak/errors.h"
#include "core/message.h"

namespace argpeak {

void device::check_within(const DeviceMemory& memory, std::int64_t begin, std::int64_t end,
                          std::int64_t size) {
  if (memory.offset < -begin || core::Wide{memory.offset} + end > size) {
    core::fail<ValueError>("the view reaches bytes ", begin, " to ", end, " from offset ",
                           memory.offset, ", but its buffer has ", size);
  }
}

void device::fail_for_lack_of(const char* operation, const Device& device) {
  core::fail<DeviceError>("device '", device.name(), "' lacks ", operation,
                          ": run it on the CPU, after to_host() if the data is on the device");
}

Device Queue::device() const { return is_host() ? Device() : driver_->device(); }
std::string Queue::description() const {
  return is_host() ? "this processor" : driver_->description();
}
void* Queue::handle() const { return is_host() ? nullptr : driver_->handle(); }

void Queue::wait() const {
  if (!is_host()) driver_->wait();
}

}  // namespace argpeak
