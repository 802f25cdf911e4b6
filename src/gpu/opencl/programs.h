// A cache of the compiled kernels for one OpenCL context and device. A program is the kernels of
// one family, such as pooling, for one width of element and of offset (see Program in
// gpu/launcher.h). Each program is compiled when it is first needed.
#pragma once

#include <map>
#include <mutex>
#include <string>

#include "gpu/launcher.h"
#include "gpu/opencl/api.h"

namespace argpeak::gpu::opencl {

class Programs {
 public:
  /// Returns the cache for a context and device. The cache and a reference to the context are kept
  /// until the process ends, so that no program is compiled twice.
  static Programs& of(cl_context context, cl_device_id device);

  struct Built {
    std::map<std::string, cl_kernel, std::less<>> kernels;
    int largest_group;
  };

  const Limits& limits() const { return limits_; }
  /// A cl_kernel stores the arguments that are set on it, and all threads share the same cl_kernel.
  /// So a caller must hold this mutex from its call of find() until it has enqueued the kernel.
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
