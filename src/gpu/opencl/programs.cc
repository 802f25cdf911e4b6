// Compiles the OpenCL kernels when they are first needed, and works out from the device's
// properties how to size their launches. An item is one OpenCL work-item, or thread, and a group is
// a work-group, whose items share local memory.
#include "gpu/opencl/programs.h"

#include <array>
#include <memory>

#include "kernel_source.h"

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
  // The device's local memory limits how many items a group can have. A kernel needs at most
  // kFixedBytes for each group, for top-k's histogram, plus kItemBytes for each item.
  constexpr std::size_t kFixedBytes = 1100;
  constexpr std::size_t kItemBytes = 70;
  const auto local_bytes =
      static_cast<std::size_t>(info<cl_ulong>(query, device, CL_DEVICE_LOCAL_MEM_SIZE));
  const std::size_t largest = std::min(
      {info<std::size_t>(query, device, CL_DEVICE_MAX_WORK_GROUP_SIZE),
       list_info<std::size_t>(query, device, CL_DEVICE_MAX_WORK_ITEM_SIZES)[0],
       (std::max(local_bytes, kFixedBytes) - kFixedBytes) / kItemBytes, std::size_t{kMostItems}});
  const int most_items = 1 << floor_log2(static_cast<std::int64_t>(largest));

  const std::int64_t units = info<cl_uint>(query, device, CL_DEVICE_MAX_COMPUTE_UNITS);
  const bool is_cpu = (info<cl_device_type>(query, device, CL_DEVICE_TYPE) &
                       (CL_DEVICE_TYPE_CPU | CL_DEVICE_TYPE_GPU)) == CL_DEVICE_TYPE_CPU;
  // `busy_items` is how many items keep the device busy. A CPU needs only a few small groups for
  // each core. A GPU needs thousands of items for each compute unit, so that some can run while the
  // others wait for memory.
  constexpr int kCpuGroup = 16;
  constexpr int kCpuGroupsPerCore = 4;
  constexpr int kGpuItemsPerUnit = 2048;
  limits_ = {.group_size = is_cpu ? std::min(kCpuGroup, most_items) : most_items,
             // This keeps a launch within 2^31 items, since a device's size_t may have 32 bits.
             .most_groups = (std::int64_t{1} << 31) / kMostItems,
             .busy_items = units * (is_cpu ? kCpuGroupsPerCore * kCpuGroup : kGpuItemsPerUnit),
             .runs_items_in_turn = is_cpu,
             .has_float64 = text_info(query, device, CL_DEVICE_EXTENSIONS).find("cl_khr_fp64") !=
                            std::string::npos,
             .most_items = most_items};
  check(api().clRetainContext(context), "retaining a context");
}

cl_program Programs::build(const Program& wanted) const {
  const std::string settings =
      core::message("#define FAMILY ", wanted.family, "\n#define WIDTH ", wanted.width,
                    "\n#define INT_BITS ", wanted.bits, "\n#define MOST_ITEMS ", limits_.most_items,
                    "\n#define HAS_DOUBLE ", int{limits_.has_float64}, "\n");
  std::array sources{settings.c_str(), kKernelSource};
  cl_int status = CL_SUCCESS;
  const auto drop = [](cl_program unused) { release(loaded_api().clReleaseProgram, unused); };
  std::unique_ptr<_cl_program, decltype(drop)> program(
      api().clCreateProgramWithSource(context_, sources.size(), sources.data(), nullptr, &status),
      drop);
  check(status, "creating a program");
  status = api().clBuildProgram(program.get(), 1, &device_, "-cl-std=CL1.2 -w", nullptr, nullptr);
  if (status == CL_BUILD_PROGRAM_FAILURE) {
    core::fail<DeviceError>(
        "OpenCL could not build the kernels:\n",
        text_info(api().clGetProgramBuildInfo, program.get(), device_, CL_PROGRAM_BUILD_LOG));
  }
  check(status, "building a program");
  return program.release();
}

const Programs::Built& Programs::find(const Program& program) {
  if (const auto known = built_.find(program.number()); known != built_.end()) return known->second;
  cl_program compiled = build(program);
  cl_uint count = 0;
  check(api().clCreateKernelsInProgram(compiled, 0, nullptr, &count), "counting kernels");
  std::vector<cl_kernel> kernels(count);
  check(api().clCreateKernelsInProgram(compiled, count, kernels.data(), nullptr),
        "creating kernels");
  std::size_t largest = kMostItems;
  Built built{};
  for (cl_kernel kernel : kernels) {
    built.kernels[text_info(api().clGetKernelInfo, kernel, CL_KERNEL_FUNCTION_NAME)] = kernel;
    largest = std::min(largest, info<std::size_t>(api().clGetKernelWorkGroupInfo, kernel, device_,
                                                  CL_KERNEL_WORK_GROUP_SIZE));
  }
  built.largest_group = static_cast<int>(largest);
  return built_[program.number()] = built;
}

}  // namespace argpeak::gpu::opencl
