// The back ends that this build has, and their queues.
#include "argpeak/device.h"

#include <map>
#include <mutex>

#include "argpeak/errors.h"
#include "core/choices.h"
#include "device/driver.h"
#include "gl/gl.h"
#include "gpu/cuda/cuda.h"
#include "gpu/opencl/opencl.h"

namespace argpeak {
namespace {

device::Platform platform_of(Backend backend) {
#if ARGPEAK_HAS_OPENCL
  if (backend == Backend::opencl) return {gpu::opencl::count, gpu::opencl::open};
#endif
#if ARGPEAK_HAS_CUDA
  if (backend == Backend::cuda)
    return {gpu::cuda::count, [](int index) { return gpu::cuda::wrap(nullptr, index); }};
#endif
#if ARGPEAK_HAS_GL
  if (backend == Backend::gl) return {gl::count, gl::open};
#endif
  if (backend == Backend::cpu)
    return {[] { return 1; }, [](int) { return std::shared_ptr<device::Driver>(); }};
  throw DeviceError("argpeak was built without its toolkit");
}

/// Names the device in any DeviceError from `open`.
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
        count = platform_of(backend).count();
        usable.push_back(Queue(Device(backend, index)).device());
      } catch (const DeviceError&) {  // NOLINT(bugprone-empty-catch): Queue(device) tells why.
      }
    }
  }
  return usable;
}

Queue::Queue(const Device& device) {
  if (device == Device()) return;
  driver_ = opening(device, [&](const device::Platform& platform) {
    // Never destroyed, because drivers may shut down before this library does.
    static auto& defaults = *new std::map<std::string, std::shared_ptr<device::Driver>>;
    static std::mutex mutex;
    const std::lock_guard lock(mutex);
    auto& driver = defaults[device.name()];
    if (driver == nullptr || driver->is_lost()) driver = platform.open(device.index());
    return driver;
  });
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
