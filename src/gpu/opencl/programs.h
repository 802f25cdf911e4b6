// The programs of one OpenCL context and device, each built when first needed.
#pragma once

#include <map>
#include <mutex>
#include <string>

#include "gpu/launcher.h"
#include "gpu/opencl/api.h"

namespace argpeak::gpu::opencl {

class Programs {
 public:
  /// Returns the programs for a context and device. They and the context are kept until the process
  /// ends, so that nothing is built twice.
  static Programs& of(cl_context context, cl_device_id device);

  struct Built {
    std::map<std::string, cl_kernel, std::less<>> kernels;
    int largest_group;
  };

  const Limits& limits() const { return limits_; }
  /// A kernel object stores its arguments, and all threads share it. So hold this mutex from find()
  /// until the kernel has been enqueued.
  std::mutex& mutex() { return mutex_; }
  const Built& find(const Program& program);

 private:
  Programs(cl_context context, cl_device_id device);
  cl_program build(const Program& wanted) const;

  cl_context context_;
  cl_device_id device_;
  Limits limits_{};
  std::mutex mutex_;
  std::map<int, Built> built_;
};

}  // namespace argpeak::gpu::opencl
