#include "gpu/cuda/cuda.h"

#include "gpu/cuda/context.h"

namespace argpeak::gpu::cuda {
namespace {

CUdeviceptr address_of(const DeviceMemory& memory) {
  return reinterpret_cast<CUdeviceptr>(memory.buffer) + static_cast<CUdeviceptr>(memory.offset);
}

class Cuda final : public Launcher {
 public:
  Cuda(CUstream stream, int index)
      : stream_(stream != nullptr ? stream : CU_STREAM_LEGACY),
        index_(index),
        context_(Context::of(index)) {}

  Device device() const override { return {Backend::cuda, index_}; }
  std::string description() const override { return context_.name(); }
  void* handle() const override { return stream_; }

  void wait() override {
    const Context::Current current(context_);
    synchronize();
  }

  void lend(void* buffer, void* handle) override {
    if (handle == stream_) return;
    context_.note_lent(buffer);
    const Context::Current current(context_);
    CUevent event = nullptr;
    check(api().cuEventCreate(&event, CU_EVENT_DISABLE_TIMING), "creating an event");
    CUresult status = api().cuEventRecord(event, stream_);
    if (status == CUDA_SUCCESS)
      status = api().cuStreamWaitEvent(static_cast<CUstream>(handle), event, 0);
    // The driver keeps the event until the wait is over.
    check(api().cuEventDestroy(event), "destroying an event");
    check(status, "ordering two streams");
  }

  std::shared_ptr<void> allocate(std::int64_t bytes) override {
    const Context::Current current(context_);
    context_.free_leftovers();
    CUdeviceptr address = 0;
    check(api().cuMemAllocFromPoolAsync(&address, std::max<std::int64_t>(bytes, 1), context_.pool(),
                                        stream_),
          "allocating a tensor");
    return {
        reinterpret_cast<void*>(address),  // NOLINT(performance-no-int-to-ptr)
        [&context = context_, stream = stream_](void* buffer) { context.free(buffer, stream); }};
  }

  /// As on the host, a pointer's extent is the caller's word.
  void check_range(const DeviceMemory& /*memory*/, std::int64_t /*begin*/,
                   std::int64_t /*end*/) override {}

  void upload(const void* from, const DeviceMemory& to, std::int64_t bytes) override {
    const Context::Current current(context_);
    check(api().cuMemcpyHtoDAsync(address_of(to), from, bytes, stream_), "copying to the device");
    synchronize();
  }

  void download(const DeviceMemory& from, void* to, std::int64_t bytes) override {
    const Context::Current current(context_);
    check(api().cuMemcpyDtoHAsync(to, address_of(from), bytes, stream_), "copying from the device");
    synchronize();
  }

  Limits own_limits() const override { return context_.limits(); }

  std::int64_t low_bits(void* buffer) override {
    return reinterpret_cast<std::intptr_t>(buffer) & (kWideBytes - 1);
  }

  void borrow_scratch(void* buffer) override { lent_scratch_ = buffer; }

  /// A graph would keep memory of ours for as long as it lives, and nothing tells how long that is.
  std::shared_ptr<void> scratch(std::int64_t bytes) override {
    if (lent_scratch_ != nullptr && bytes <= kScratchBytes)
      return {std::shared_ptr<void>(), lent_scratch_};
    const Context::Current current(context_);
    CUstreamCaptureStatus capture{};
    check(api().cuStreamIsCapturing(stream_, &capture), "asking about a stream");
    return capture == CU_STREAM_CAPTURE_STATUS_NONE && context_.has_pools() ? allocate(bytes)
                                                                            : nullptr;
  }

 private:
  void synchronize() { check(api().cuStreamSynchronize(stream_), "waiting for a stream"); }

  /// A multiprocessor has the registers for so many items of any kernel.
  int largest_group(const Program& /*program*/) override { return kMostItems; }

  void launch(const Kernel& kernel, std::int64_t groups, int group_size,
              std::span<const std::byte> parameters, const Handles& buffers) override {
    const Context::Current current(context_);
    Handles pointers = buffers;
    std::array<void*, std::tuple_size_v<Handles> + 1> arguments{
        const_cast<std::byte*>(parameters.data())};
    for (std::size_t i = 0; i < pointers.size(); ++i) arguments[i + 1] = &pointers[i];
    check(api().cuLaunchKernel(context_.function(kernel), static_cast<unsigned>(groups), 1, 1,
                               group_size, 1, 1, 0, stream_, arguments.data(), nullptr),
          "launching a kernel");
  }

  CUstream stream_;
  int index_;
  void* lent_scratch_ = nullptr;
  Context& context_;
};

}  // namespace

int count() {
  const Api& driver = api();
  static const int devices = [&] {
    check(driver.cuInit(0), "starting");
    int found = 0;
    check(driver.cuDeviceGetCount(&found), "counting devices");
    return found;
  }();
  return devices;
}

std::shared_ptr<device::Driver> wrap(CUstream_st* stream, int index) {
  return std::make_shared<Cuda>(stream, index);
}

}  // namespace argpeak::gpu::cuda
