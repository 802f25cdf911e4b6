#include "gpu/opencl/programs.h"

#include <array>
#include <memory>

#include "kernel_sources.h"

namespace argpeak::gpu::opencl {

Programs& Programs::of(cl_context context, cl_device_id device) {
  static auto& all = *new std::map<std::pair<cl_context, cl_device_id>, std::unique_ptr<Programs>>;
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  auto& programs = all[{context, device}];
  if (programs == nullptr) programs.reset(new Programs(context, device));
  return *programs;
}

Programs::Programs(cl_context context, cl_device_id device) : context_(context), device_(device) {
  const auto query = api().clGetDeviceInfo;
  const std::size_t largest =
      std::min({info<std::size_t>(query, device, CL_DEVICE_MAX_WORK_GROUP_SIZE),
                list_info<std::size_t>(query, device, CL_DEVICE_MAX_WORK_ITEM_SIZES)[0],
                static_cast<std::size_t>(info<cl_ulong>(query, device, CL_DEVICE_LOCAL_MEM_SIZE) /
                                         (2 * kWinnerBytes))});
  while (most_items_ > 1 && static_cast<std::size_t>(most_items_) > largest) most_items_ /= 2;

  const std::int64_t units = info<cl_uint>(query, device, CL_DEVICE_MAX_COMPUTE_UNITS);
  const bool is_cpu = (info<cl_device_type>(query, device, CL_DEVICE_TYPE) &
                       (CL_DEVICE_TYPE_CPU | CL_DEVICE_TYPE_GPU)) == CL_DEVICE_TYPE_CPU;
  // A CPU needs only a few small groups for each core. A GPU hides latency behind thousands of
  // items.
  constexpr int kCpuGroup = 16;
  limits_ = {.group_size = is_cpu ? std::min(kCpuGroup, most_items_) : most_items_,
             // The global size must fit a 32-bit device.
             .most_groups = (std::int64_t{1} << 31) / kMostItems,
             .busy_items = units * (is_cpu ? 4 * kCpuGroup : 2048),
             .runs_items_in_turn = is_cpu,
             .has_float64 = text_info(query, device, CL_DEVICE_EXTENSIONS).find("cl_khr_fp64") !=
                            std::string::npos};
  check(api().clRetainContext(context), "retaining a context");
}

cl_program Programs::build(const Kernel& kernel) const {
  const std::string settings = core::message(
      "#define WIDTH ", kernel.width, "\n#define SIDES ", kernel.sides, "\n#define MOST_ITEMS ",
      most_items_, "\n#define HAS_DOUBLE ", int{limits_.has_float64}, "\n");
  std::array sources{settings.c_str(),       source::dialect,
                     source::formula_fields, source::parameters,
                     source::elements,       kernel.sides == 0 ? source::pool : source::reduce};
  cl_int status = CL_SUCCESS;
  const auto drop = [](cl_program unused) { release(loaded_api().clReleaseProgram, unused); };
  std::unique_ptr<_cl_program, decltype(drop)> program(
      api().clCreateProgramWithSource(context_, sources.size(), sources.data(), nullptr, &status),
      drop);
  check(status, "creating a program");
  status = api().clBuildProgram(program.get(), 1, &device_, "-cl-std=CL1.2 -w", nullptr, nullptr);
  if (status == CL_BUILD_PROGRAM_FAILURE) {
    core::fail<DeviceError>(
        "OpenCL could not build the kernel ", kernel.name, ":\n",
        text_info(api().clGetProgramBuildInfo, program.get(), device_, CL_PROGRAM_BUILD_LOG));
  }
  check(status, "building a program");
  return program.release();
}

const Programs::Built& Programs::find(const Kernel& kernel) {
  Built& built = kernels_[{kernel.name, kernel.width, kernel.sides}];
  if (built.kernel == nullptr) {
    cl_program& program = programs_[{kernel.width, kernel.sides}];
    if (program == nullptr) program = build(kernel);
    cl_int status = CL_SUCCESS;
    built.kernel = api().clCreateKernel(program, kernel.name, &status);
    check(status, "creating a kernel");
  }
  if (built.largest_group == 0) {
    const auto largest = info<std::size_t>(api().clGetKernelWorkGroupInfo, built.kernel, device_,
                                           CL_KERNEL_WORK_GROUP_SIZE);
    built.largest_group = static_cast<int>(std::min<std::size_t>(largest, most_items_));
  }
  return built;
}

}  // namespace argpeak::gpu::opencl
