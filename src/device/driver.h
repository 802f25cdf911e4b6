// The interface that each GPU back end (OpenCL, CUDA and OpenGL) implements. A Driver is the object
// behind a public Queue, which is a stream of work on one device. It allocates and copies device
// memory, and runs plans, which describe a call as loops over memory (see core/loops.h). Failures
// throw DeviceError.
#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "argpeak/device.h"
#include "core/pool_plan.h"
#include "core/reduce_plan.h"
#include "core/resize_plan.h"
#include "core/select_plan.h"
#include "core/set_plan.h"

namespace argpeak::device {

/// A job with few results may be split into parts, so that all of the device's cores have work.
/// This is the most temporary device memory that such a job needs for its partial results.
inline constexpr std::int64_t kScratchBytes = std::int64_t{1} << 20;

/// Throws DeviceError, which says that the device cannot run the operation.
[[noreturn]] void fail_for_lack_of(const char* operation, const Device& device);

class Driver {
 public:
  virtual ~Driver() = default;

  virtual Device device() const = 0;
  virtual std::string description() const = 0;
  virtual void* handle() const = 0;
  /// Whether the GPU context behind this driver has been lost, so that the driver can do no more
  /// work. If this driver serves the device's default queue, the next Queue(device) opens a new
  /// one.
  virtual bool is_lost() const { return false; }
  virtual void wait() = 0;
  /// Prepares a buffer from allocate() for use on another queue of the same device, whose native
  /// handle is `handle`. The other queue's later work will wait for the work already on this queue.
  /// Once the buffer is released, its memory is not reused until the other queue's work has ended.
  virtual void lend(void* buffer, void* handle) = 0;

  /// Allocates device memory. The result's get() is the value to store in DeviceMemory::buffer. The
  /// caller may release the shared_ptr while work that uses the memory is still enqueued.
  virtual std::shared_ptr<void> allocate(std::int64_t bytes) = 0;
  /// Gives the driver kScratchBytes of the caller's device memory, to use instead of allocating. It
  /// is for a queue that serves a single call.
  virtual void borrow_scratch(void* /*buffer*/) {}
  /// Throws ValueError if the back end can tell that a view's bytes lie outside its buffer, or that
  /// the buffer is not one of its own. `begin` and `end` count from the memory's offset.
  virtual void check_range(const DeviceMemory& memory, std::int64_t begin, std::int64_t end) = 0;
  /// upload() copies from host memory to the device, and download() from the device to host memory.
  /// Both have finished with the host's memory when they return, so the caller may read or free it
  /// at once.
  virtual void upload(const void* from, const DeviceMemory& to, std::int64_t bytes) = 0;
  virtual void download(const DeviceMemory& from, void* to, std::int64_t bytes) = 0;

  /// Each overload enqueues one operation, all of whose buffers must be on this queue. Every back
  /// end has reductions and pooling. The other overloads throw DeviceError unless a back end
  /// overrides them.
  virtual void run(const core::ReducePlan& plan) = 0;
  virtual void run(const core::PoolPlan& plan) = 0;
  virtual void run(const core::UnpoolPlan& /*plan*/) { lacks("unpooling and the backward pass"); }
  virtual void run(const core::TopKPlan& /*plan*/) { lacks("topk"); }
  virtual void run(const core::SetPlan& /*plan*/) { lacks("over"); }
  virtual void run(const core::ResizePlan& /*plan*/) { lacks("argmax_resized"); }

  [[noreturn]] void lacks(const char* operation) const { fail_for_lack_of(operation, device()); }
};

/// Throws ValueError unless the bytes from memory.offset + begin up to memory.offset + end lie in a
/// buffer of `size` bytes. Back ends that know a buffer's size implement check_range() with this.
void check_within(const DeviceMemory& memory, std::int64_t begin, std::int64_t end,
                  std::int64_t size);

/// The functions that count, test and open one back end's devices. On failure, each throws
/// DeviceError with the reason.
struct Platform {
  int (*count)();
  /// Throws if device number `index` is not usable. Unlike open(), it does not create a GPU
  /// context, which would be costly.
  void (*probe)(int index);
  std::shared_ptr<Driver> (*open)(int index);
};

}  // namespace argpeak::device
