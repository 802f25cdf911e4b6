// Devices, the queues that order work on them, and their memory.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "argpeak/export.h"

// What cl_command_queue and cudaStream_t point to, so that neither header is needed.
struct _cl_command_queue;
struct CUstream_st;  // NOLINT(readability-identifier-naming)

namespace argpeak {

namespace device {
class Driver;
}

enum class Backend : std::uint8_t { cpu, opencl, cuda, gl };

/// A device's name, whether or not it is present.
class ARGPEAK_API Device {
 public:
  Device(Backend backend = Backend::cpu, int index = 0) : backend_(backend), index_(index) {}
  /// "cpu", "opencl", "cuda" or "gl", with an optional ":N".
  Device(std::string_view name);
  Device(const char* name) : Device(std::string_view(name != nullptr ? name : "")) {}

  Backend backend() const { return backend_; }
  int index() const { return index_; }
  std::string name() const;
  bool operator==(const Device&) const = default;

 private:
  Backend backend_;
  int index_;
};

/// Those that are usable, the CPU first.
ARGPEAK_API std::vector<Device> devices();

/// Work on a queue runs in order, and calls return once it is enqueued. Copies are the same queue.
class ARGPEAK_API Queue {
 public:
  /// The host, where every call ends before it returns.
  Queue() = default;
  /// The device's default queue. Throws DeviceError, with the reason, if it is not usable.
  Queue(const Device& device);
  Queue(const char* device) : Queue(Device(device)) {}

  /// The caller's in-order queue, which is retained.
  static Queue opencl(_cl_command_queue* queue);
  /// The caller's stream in the device's primary context. It must outlive the tensors made on it.
  static Queue cuda(CUstream_st* stream, int device = 0);
  /// The OpenGL ES context that is current on this thread. It must outlive the queue and its
  /// tensors. Keep the queue: it holds the compiled shaders.
  static Queue gl();

  bool is_host() const { return driver_ == nullptr; }
  Device device() const;
  /// The device's own name for itself.
  std::string description() const;
  /// The cl_command_queue, the cudaStream_t or the EGLContext.
  void* handle() const;
  /// Returns when all work enqueued so far has ended.
  void wait() const;

  /// For the library's own use.
  device::Driver& driver() const { return *driver_; }

 private:
  explicit Queue(std::shared_ptr<device::Driver> driver) : driver_(std::move(driver)) {}

  std::shared_ptr<device::Driver> driver_;
};

/// A place in a device's memory, and the queue on which to work with it.
struct DeviceMemory {
  Queue queue;
  /// A cl_mem, a CUDA pointer, or on "gl" the buffer of a Tensor.
  void* buffer = nullptr;
  /// In bytes.
  std::int64_t offset = 0;
};

}  // namespace argpeak
