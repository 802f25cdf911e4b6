// The OpenCL back end. The class OpenCl allocates buffers and launches kernels on one command
// queue, while its base class, Launcher, chooses the kernels. This file also lists the devices of
// all the installed platforms, GPUs first, and opens them.
#include "gpu/opencl/opencl.h"

#include <algorithm>
#include <atomic>
#include <vector>

#include "device/backlog.h"
#include "gpu/opencl/programs.h"

namespace argpeak::gpu::opencl {
namespace {

std::vector<cl_device_id> find_devices() {
  constexpr cl_int kNoPlatforms = -1001;  // CL_PLATFORM_NOT_FOUND_KHR
  cl_uint count = 0;
  const cl_int status = api().clGetPlatformIDs(0, nullptr, &count);
  if (status == kNoPlatforms || (status == CL_SUCCESS && count == 0))
    throw DeviceError("no OpenCL platform is installed");
  check(status, "counting platforms");
  std::vector<cl_platform_id> platforms(count);
  check(api().clGetPlatformIDs(count, platforms.data(), nullptr), "listing platforms");

  std::vector<cl_device_id> devices;
  for (cl_platform_id platform : platforms) {
    // A platform without devices, or with a broken driver, must not hide the others.
    if (api().clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 0, nullptr, &count) != CL_SUCCESS ||
        count == 0)
      continue;
    devices.resize(devices.size() + count);
    check(api().clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, count,
                               &devices[devices.size() - count], nullptr),
          "listing devices");
  }
  std::vector<cl_device_id> gpus;
  std::vector<cl_device_id> others;
  for (cl_device_id device : devices) {
    const auto type = info<cl_device_type>(api().clGetDeviceInfo, device, CL_DEVICE_TYPE);
    ((type & CL_DEVICE_TYPE_GPU) != 0 ? gpus : others).push_back(device);
  }
  gpus.insert(gpus.end(), others.begin(), others.end());
  return gpus;
}

const std::vector<cl_device_id>& all_devices() {
  static const std::vector<cl_device_id> devices = find_devices();
  return devices;
}

class OpenCl final : public Launcher {
 public:
  explicit OpenCl(cl_command_queue queue)
      : queue_(queue),
        context_(info<cl_context>(api().clGetCommandQueueInfo, queue, CL_QUEUE_CONTEXT)),
        device_(info<cl_device_id>(api().clGetCommandQueueInfo, queue, CL_QUEUE_DEVICE)),
        programs_(Programs::of(context_, device_)) {
    const auto properties =
        info<cl_command_queue_properties>(api().clGetCommandQueueInfo, queue, CL_QUEUE_PROPERTIES);
    if ((properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) != 0) {
      throw ValueError("queue runs out of order; it must be an in-order queue");
    }
    check(api().clRetainCommandQueue(queue), "retaining a queue");
  }
  // NOLINTNEXTLINE(bugprone-exception-escape): the constructor has loaded the driver.
  ~OpenCl() override {
    if (marker_ != nullptr) release(loaded_api().clReleaseEvent, marker_.load());
    release(loaded_api().clReleaseCommandQueue, queue_);
  }
  OpenCl(const OpenCl&) = delete;
  OpenCl& operator=(const OpenCl&) = delete;

  Device device() const override {
    const auto& all = all_devices();
    return {Backend::opencl,
            static_cast<int>(std::find(all.begin(), all.end(), device_) - all.begin())};
  }
  std::string description() const override {
    return text_info(api().clGetDeviceInfo, device_, CL_DEVICE_NAME);
  }
  void* handle() const override { return queue_; }
  void wait() override { check(api().clFinish(queue_), "waiting for a queue"); }
  void lend(void* /*buffer*/, void* handle) override {
    if (handle != queue_) wait();
  }

  std::shared_ptr<void> allocate(std::int64_t bytes) override {
    return create(CL_MEM_READ_WRITE, bytes, nullptr);
  }

  void check_range(const DeviceMemory& memory, std::int64_t begin, std::int64_t end) override {
    const auto size = info<std::size_t>(api().clGetMemObjectInfo, buffer_of(memory), CL_MEM_SIZE);
    if (info<cl_context>(api().clGetMemObjectInfo, buffer_of(memory), CL_MEM_CONTEXT) != context_) {
      throw ValueError("buffer belongs to another context than the queue");
    }
    device::check_within(memory, begin, end, static_cast<std::int64_t>(size));
  }

  void upload(const void* from, const DeviceMemory& to, std::int64_t bytes) override {
    check(api().clEnqueueWriteBuffer(queue_, buffer_of(to), CL_TRUE, to.offset, bytes, from, 0,
                                     nullptr, nullptr),
          "writing a buffer");
  }
  void download(const DeviceMemory& from, void* to, std::int64_t bytes) override {
    check(api().clEnqueueReadBuffer(queue_, buffer_of(from), CL_TRUE, from.offset, bytes, to, 0,
                                    nullptr, nullptr),
          "reading a buffer");
  }

  Limits own_limits() const override { return programs_.limits(); }

  /// Returns the alignment that kernels can rely on at `offset`. If the buffer wraps host memory,
  /// the driver may use that memory in place or make an aligned copy. The result must hold either
  /// way, so it divides both the host address, which is 0 for other buffers, and the offset.
  std::int64_t alignment(void* buffer, std::int64_t offset) override {
    const auto host = reinterpret_cast<std::intptr_t>(
        info<void*>(api().clGetMemObjectInfo, static_cast<cl_mem>(buffer), CL_MEM_HOST_PTR));
    return alignment_of(host | offset);
  }

  std::shared_ptr<void> buffer_with(const std::vector<std::int64_t>& integers) override {
    return create(CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, std::ssize(integers) * 8,
                  const_cast<std::int64_t*>(integers.data()));
  }

 private:
  static cl_mem buffer_of(const DeviceMemory& memory) { return static_cast<cl_mem>(memory.buffer); }

  std::shared_ptr<void> create(cl_mem_flags flags, std::int64_t bytes, void* contents) {
    const auto largest =
        info<cl_ulong>(api().clGetDeviceInfo, device_, CL_DEVICE_MAX_MEM_ALLOC_SIZE);
    if (static_cast<cl_ulong>(bytes) > largest) {
      core::fail<DeviceMemoryError>("device '", device().name(), "' cannot allocate ", bytes,
                                    " bytes: its largest buffer has ", largest);
    }
    keep_up();
    cl_int status = CL_SUCCESS;
    cl_mem buffer =
        api().clCreateBuffer(context_, flags, std::max<std::int64_t>(bytes, 1), contents, &status);
    check(status, "allocating a buffer");
    return {buffer, [backlog = backlog_, bytes](cl_mem unused) {
              backlog->note_dropped(bytes);
              release(loaded_api().clReleaseMemObject, unused);
            }};
  }

  /// Stops a caller that never waits from piling up launches and released buffers in the driver.
  /// Each time that Backlog says enough have piled up, this enqueues a marker and waits for the
  /// previous marker. Waiting for the new one would empty the queue and leave the device idle.
  void keep_up() {
    if (!backlog_->is_due()) return;
    cl_event marker = nullptr;
    check(api().clEnqueueMarkerWithWaitList(queue_, 0, nullptr, &marker), "marking a queue");
    cl_event earlier = marker_.exchange(marker);
    if (earlier == nullptr) return;
    const cl_int status = api().clWaitForEvents(1, &earlier);
    release(api().clReleaseEvent, earlier);
    check(status, "waiting for earlier work");
  }

  int largest_group(const Program& program) override {
    const std::lock_guard lock(programs_.mutex());
    return programs_.find(program).largest_group;
  }

  void launch(const Kernel& kernel, std::int64_t groups, int group_size,
              std::span<const std::byte> parameters, const Handles& buffers) override {
    const Api& cl = api();
    backlog_->note_launch();
    keep_up();
    const std::lock_guard lock(programs_.mutex());
    cl_kernel built = programs_.find(kernel.program).kernels.find(kernel.name)->second;
    check(cl.clSetKernelArg(built, 0, parameters.size(), parameters.data()), "passing parameters");
    for (cl_uint i = 0; i < buffers.size(); ++i)
      check(cl.clSetKernelArg(built, i + 1, sizeof(void*), &buffers[i]), "passing a buffer");
    const auto local = static_cast<std::size_t>(group_size);
    const std::size_t global = local * static_cast<std::size_t>(groups);
    check(
        cl.clEnqueueNDRangeKernel(queue_, built, 1, nullptr, &global, &local, 0, nullptr, nullptr),
        "launching a kernel");
    check(cl.clFlush(queue_), "flushing a queue");
  }

  cl_command_queue queue_;
  cl_context context_;
  cl_device_id device_;
  Programs& programs_;
  /// Counts the launches and released bytes since the last marker of keep_up(). The buffers'
  /// deleters share it, because a buffer may outlive this object.
  std::shared_ptr<device::Backlog> backlog_ = std::make_shared<device::Backlog>();
  std::atomic<cl_event> marker_{nullptr};
};

}  // namespace

int count() {
  // api() throws in a child process after fork(). The cached list of devices alone would not.
  api();
  return static_cast<int>(all_devices().size());
}

void probe(int index) {
  for (const cl_device_info property : {CL_DEVICE_AVAILABLE, CL_DEVICE_COMPILER_AVAILABLE}) {
    if (info<cl_bool>(api().clGetDeviceInfo, all_devices()[index], property) == CL_FALSE)
      throw DeviceError("it is not available, or has no compiler");
  }
  const auto text = [&](cl_device_info property) {
    return text_info(api().clGetDeviceInfo, all_devices()[index], property);
  };
  check_language(text(CL_DEVICE_OPENCL_C_VERSION), text(CL_DEVICE_PROFILE),
                 text(CL_DEVICE_EXTENSIONS));
}

void check_language(const std::string& version, const std::string& profile,
                    const std::string& extensions) {
  if (version.starts_with("OpenCL C 1.0") || version.starts_with("OpenCL C 1.1"))
    core::fail<DeviceError>("it has ", version, ", and the kernels need OpenCL C 1.2");
  if (profile != "FULL_PROFILE" && extensions.find("cles_khr_int64") == std::string::npos)
    throw DeviceError("it lacks 64-bit integers, which the kernels need");
}

std::shared_ptr<device::Driver> open(int index) {
  probe(index);
  cl_device_id device = all_devices()[index];
  const auto platform = info<cl_platform_id>(api().clGetDeviceInfo, device, CL_DEVICE_PLATFORM);
  const std::array<cl_context_properties, 3> properties{
      CL_CONTEXT_PLATFORM, reinterpret_cast<cl_context_properties>(platform), 0};
  cl_int status = CL_SUCCESS;
  cl_context context =
      api().clCreateContext(properties.data(), 1, &device, nullptr, nullptr, &status);
  check(status, "creating a context");
  const std::shared_ptr<void> own_context(
      context, [](cl_context unused) { release(loaded_api().clReleaseContext, unused); });
  cl_command_queue queue = api().clCreateCommandQueue(context, device, 0, &status);
  check(status, "creating a queue");
  const std::shared_ptr<void> own_queue(
      queue, [](cl_command_queue unused) { release(loaded_api().clReleaseCommandQueue, unused); });
  return wrap(queue);
}

std::shared_ptr<device::Driver> wrap(_cl_command_queue* queue) {
  return std::make_shared<OpenCl>(queue);
}

}  // namespace argpeak::gpu::opencl
