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

/// A job that is split to fill a device needs no more scratch memory than this.
inline constexpr std::int64_t kScratchBytes = std::int64_t{1} << 20;

/// Throws DeviceError, which says that the device cannot run the operation.
[[noreturn]] void fail_for_lack_of(const char* operation, const Device& device);

class Driver {
 public:
  virtual ~Driver() = default;

  virtual Device device() const = 0;
  virtual std::string description() const = 0;
  virtual void* handle() const = 0;
  /// Then the device's default queue is opened anew.
  virtual bool is_lost() const { return false; }
  virtual void wait() = 0;
  /// Lets another queue of the device, given by its handle, use a buffer from allocate(): its later
  /// work waits for this one's, and the buffer is not reused before that work has ended.
  virtual void lend(void* buffer, void* handle) = 0;

  /// The pointer is a DeviceMemory's buffer. It may be dropped while work on it is still enqueued.
  virtual std::shared_ptr<void> allocate(std::int64_t bytes) = 0;
  /// kScratchBytes of the caller's memory, for a queue that serves one call.
  virtual void borrow_scratch(void* /*buffer*/) {}
  /// Throws ValueError if the back end can tell that these bytes are not its to use.
  virtual void check_range(const DeviceMemory& memory, std::int64_t begin, std::int64_t end) = 0;
  /// The host's memory is done with when these return.
  virtual void upload(const void* from, const DeviceMemory& to, std::int64_t bytes) = 0;
  virtual void download(const DeviceMemory& from, void* to, std::int64_t bytes) = 0;

  /// All buffers are on this queue. A back end refuses the operations that it does not override.
  virtual void run(const core::ReducePlan& plan) = 0;
  virtual void run(const core::PoolPlan& plan) = 0;
  virtual void run(const core::UnpoolPlan& /*plan*/) { lacks("unpooling and the backward pass"); }
  virtual void run(const core::TopKPlan& /*plan*/) { lacks("topk"); }
  virtual void run(const core::SetPlan& /*plan*/) { lacks("over"); }
  virtual void run(const core::ResizePlan& /*plan*/) { lacks("argmax_resized"); }

  [[noreturn]] void lacks(const char* operation) const { fail_for_lack_of(operation, device()); }
};

/// For check_range(), with a buffer of `size` bytes.
void check_within(const DeviceMemory& memory, std::int64_t begin, std::int64_t end,
                  std::int64_t size);

/// A back end's devices. Each function throws DeviceError with the reason why it cannot work.
struct Platform {
  int (*count)();
  /// Finds out if the device is usable, without making a context.
  void (*probe)(int index);
  std::shared_ptr<Driver> (*open)(int index);
};

}  // namespace argpeak::device
