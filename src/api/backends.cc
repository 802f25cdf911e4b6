// Lists and opens the devices of the back ends that this build has: the CPU, and any of OpenCL,
// CUDA and OpenGL. A Queue is a stream of work on one device, and a Driver (see device/driver.h) is
// the back end's object behind a Queue. Each device has a default queue, which is opened on first
// use and then shared.
#include <map>
#include <mutex>

#include "api/devices.h"
#include "argpeak/errors.h"
#include "core/choices.h"
#include "device/driver.h"
#include "gl/gl.h"
#include "gpu/cuda/cuda.h"
#include "gpu/opencl/opencl.h"

namespace argpeak {
namespace {

// The default driver of each device that has been opened, by the device's name. The map is never
// destroyed, because the system's GPU libraries may shut down before this library does.
auto& defaults() {
  static auto& all = *new std::map<std::string, std::shared_ptr<device::Driver>>;
  return all;
}
std::mutex defaults_mutex;

device::Platform platform_of(Backend backend) {
#if ARGPEAK_HAS_OPENCL
  if (backend == Backend::opencl)
    return {gpu::opencl::count, gpu::opencl::probe, gpu::opencl::open};
#endif
#if ARGPEAK_HAS_CUDA
  if (backend == Backend::cuda)
    return {gpu::cuda::count, [](int index) { gpu::cuda::wrap(nullptr, index); },
            [](int index) { return gpu::cuda::wrap(nullptr, index); }};
#endif
#if ARGPEAK_HAS_GL
  if (backend == Backend::gl) return {gl::count, gl::probe, gl::open};
#endif
  if (backend == Backend::cpu)
    return {[] { return 1; }, [](int) {}, [](int) { return std::shared_ptr<device::Driver>(); }};
  throw DeviceError("argpeak was built without its toolkit");
}

/// Checks that the device exists, and calls open(platform). Any DeviceError is thrown again with
/// the device's name added.
template <typename Open>
std::shared_ptr<device::Driver> opening(const Device& device, const Open& open) {
  try {
    const device::Platform platform = platform_of(device.backend());
    const int count = platform.count();
    if (device.index() < 0 || device.index() >= count)
      core::fail<DeviceError>("its back end has ", count, count == 1 ? " device" : " devices");
    return open(platform);
  } catch (const DeviceError& error) {
    core::fail<DeviceError>("device '", device.name(), "' is not usable: ", error.what());
  }
}

}  // namespace

std::vector<Device> devices() {
  std::vector<Device> usable;
  for (std::size_t i = 0; i < core::kNames<Backend>.size(); ++i) {
    const auto backend = static_cast<Backend>(i);
    int count = 1;
    for (int index = 0; index < count; ++index) {
      try {
        const device::Platform platform = platform_of(backend);
        count = platform.count();
        if (count == 0) break;
        platform.probe(index);
        usable.emplace_back(backend, index);
      } catch (const DeviceError&) {  // NOLINT(bugprone-empty-catch)
        // An unusable device is left out of the list. Making a Queue for it throws the reason.
      }
    }
  }
  return usable;
}

Queue::Queue(const Device& device) {
  if (device == Device()) return;
  driver_ = opening(device, [&](const device::Platform& platform) {
    const std::lock_guard lock(defaults_mutex);
    auto& driver = defaults()[device.name()];
    if (driver == nullptr || driver->is_lost()) driver = platform.open(device.index());
    return driver;
  });
}

void api::wait_for_default_queues() {
  // If the mutex is locked, this function gives up rather than block. In the child of a fork, the
  // mutex may be held by a thread that was not copied to the child, and would never be released.
  const std::unique_lock lock(defaults_mutex, std::try_to_lock);
  if (!lock) return;
  for (const auto& [name, driver] : defaults()) {
    try {
      if (driver != nullptr) driver->wait();
    } catch (const DeviceError&) {  // NOLINT(bugprone-empty-catch)
      // A driver that has failed runs no work, so there is nothing to wait for.
    }
  }
}

Queue Queue::opencl([[maybe_unused]] _cl_command_queue* queue) {
  return Queue(opening(Backend::opencl, [&](const device::Platform&) {
#if ARGPEAK_HAS_OPENCL
    return gpu::opencl::wrap(queue);
#else
    return nullptr;
#endif
  }));
}

Queue Queue::cuda([[maybe_unused]] CUstream_st* stream, int device) {
  return Queue(opening({Backend::cuda, device}, [&](const device::Platform&) {
#if ARGPEAK_HAS_CUDA
    return gpu::cuda::wrap(stream, device);
#else
    return nullptr;
#endif
  }));
}

Queue Queue::gl() {
  return Queue(opening(Backend::gl, [](const device::Platform&) {
#if ARGPEAK_HAS_GL
    return gl::wrap_current();
#else
    return nullptr;
#endif
  }));
}

}  // namespace argpeak
