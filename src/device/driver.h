// What a back end other than the CPU provides behind a Queue. Failures throw DeviceError.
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

/// The most scratch memory that a job needs when it is split into parts to keep a device busy.
inline constexpr std::int64_t kScratchBytes = std::int64_t{1} << 20;

/// Throws DeviceError, which says that the device cannot run the operation.
[[noreturn]] void fail_for_lack_of(const char* operation, const Device& device);

class Driver {
 public:
  virtual ~Driver() = default;

  virtual Device device() const = 0;
  virtual std::string description() const = 0;
  virtual void* handle() const = 0;
  /// Whether the device's context has been lost. If so, its default queue is replaced by a new one.
  virtual bool is_lost() const { return false; }
  virtual void wait() = 0;
  /// Prepares a buffer from allocate() for use on another queue of this device, which is given by
  /// its handle. That queue's later work will wait for this one's, and the buffer is not reused
  /// until that work has ended.
  virtual void lend(void* buffer, void* handle) = 0;

  /// Allocates device memory. The pointer is what DeviceMemory::buffer holds. It is safe to release
  /// it while work that uses it is still enqueued.
  virtual std::shared_ptr<void> allocate(std::int64_t bytes) = 0;
  /// Gives the driver kScratchBytes of the caller's device memory, to use instead of allocating. It
  /// is for a queue that serves a single call.
  virtual void borrow_scratch(void* /*buffer*/) {}
  /// Throws ValueError if the back end can tell that a view's bytes lie outside its buffer, or that
  /// the buffer is not one of its own. `begin` and `end` count from the memory's offset.
  virtual void check_range(const DeviceMemory& memory, std::int64_t begin, std::int64_t end) = 0;
  /// These copy from and to the host. When they return, they no longer use the host's memory.
  virtual void upload(const void* from, const DeviceMemory& to, std::int64_t bytes) = 0;
  virtual void download(const DeviceMemory& from, void* to, std::int64_t bytes) = 0;

  /// These enqueue an operation, all of whose buffers must be on this queue. A back end refuses the
  /// operations that it does not override.
  virtual void run(const core::ReducePlan& plan) = 0;
  virtual void run(const core::PoolPlan& plan) = 0;
  virtual void run(const core::UnpoolPlan& /*plan*/) { lacks("unpooling and the backward pass"); }
  virtual void run(const core::TopKPlan& /*plan*/) { lacks("topk"); }
  virtual void run(const core::SetPlan& /*plan*/) { lacks("over"); }
  virtual void run(const core::ResizePlan& /*plan*/) { lacks("argmax_resized"); }

  [[noreturn]] void lacks(const char* operation) const { fail_for_lack_of(operation, device()); }
};

/// Makes check_range()'s test for a buffer that is known to have `size` bytes.
void check_within(const DeviceMemory& memory, std::int64_t begin, std::int64_t end,
                  std::int64_t size);

/// Lists and opens a back end's devices. A function that cannot do so throws DeviceError with the
/// reason.
struct Platform {
  int (*count)();
  /// Throws if the device is not usable. It does not create a context, which would be costly.
  void (*probe)(int index);
  std::shared_ptr<Driver> (*open)(int index);
};

}  // namespace argpeak::device
