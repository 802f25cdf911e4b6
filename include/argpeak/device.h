// Names the devices on which calls can run (the CPU and GPUs), the queues that order the work on a
// device, and places in a device's memory. "The host" means the CPU and its memory.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "argpeak/export.h"

// OpenCL's cl_command_queue and CUDA's cudaStream_t are pointers to these structs. Declaring the
// structs here lets this file use both types without including OpenCL's or CUDA's header.
struct _cl_command_queue;
struct CUstream_st;  // NOLINT(readability-identifier-naming)

namespace argpeak {

namespace device {
class Driver;
}

enum class Backend : std::uint8_t { cpu, opencl, cuda, gl };

/// Names a device, such as "cuda:1". The device need not be present.
class ARGPEAK_API Device {
 public:
  Device(Backend backend = Backend::cpu, int index = 0) : backend_(backend), index_(index) {}
  /// Parses a name: "cpu", "opencl", "cuda" or "gl", optionally followed by ":N" for device number
  /// N.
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

/// Lists the devices that can be used, with the CPU first.
ARGPEAK_API std::vector<Device> devices();

/// A stream of work on one device. The work runs in order, and a call returns as soon as its work
/// is enqueued. A copy of a Queue refers to the same queue.
class ARGPEAK_API Queue {
 public:
  /// Makes the host's queue, on which every call finishes before it returns.
  Queue() = default;
  /// Gives the device's default queue. Throws DeviceError, with the reason, if the device is not
  /// usable.
  Queue(const Device& device);
  Queue(const char* device) : Queue(Device(device)) {}

  /// Wraps your own OpenCL queue, which must be in-order. The Queue keeps a reference to it.
  static Queue opencl(_cl_command_queue* queue);
  /// Wraps your own CUDA stream, which must be in the device's primary context. The stream must
  /// outlive the tensors that are made on it.
  static Queue cuda(CUstream_st* stream, int device = 0);
  /// Wraps the OpenGL ES context that is current on this thread. The context must outlive the queue
  /// and its tensors. Keep the queue rather than make it again, because it holds the compiled
  /// shaders.
  static Queue gl();

  bool is_host() const { return driver_ == nullptr; }
  Device device() const;
  /// Gives the name that the device's driver reports, such as the GPU's model.
  std::string description() const;
  /// Gives the native object behind this queue: a cl_command_queue, a cudaStream_t or an
  /// EGLContext. It is null for the host's queue.
  void* handle() const;
  /// Returns when all work enqueued so far has ended.
  void wait() const;

  /// Gives the internal object that runs this queue's work. Only the library itself should call
  /// this, and never on the host's queue.
  device::Driver& driver() const { return *driver_; }

 private:
  explicit Queue(std::shared_ptr<device::Driver> driver) : driver_(std::move(driver)) {}

  std::shared_ptr<device::Driver> driver_;
};

/// A place in a device's memory, and the queue on which to work with it.
struct DeviceMemory {
  Queue queue;
  /// The memory's handle: a cl_mem for OpenCL, or a device pointer for CUDA. For OpenGL it must be
  /// taken from an existing Tensor, as `tensor.memory().buffer`.
  void* buffer = nullptr;
  /// The distance from the start of the buffer, in bytes.
  std::int64_t offset = 0;
};

}  // namespace argpeak
